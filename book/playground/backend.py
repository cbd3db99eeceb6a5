"""Read the playground's form, and draw what hmmref makes of it. The page's worker calls `answer`.

A form holds text as it was typed: `states`, `symbols`, the tables `pi` (one row), `A` and `B`,
and `obs`, with the `language`, the `algorithm`, and whether to `rescale` the rows first.
"""

import json
import re
from fractions import Fraction
from html import escape
from typing import Any
from unicodedata import normalize

from hmmref import HMM, Categorical, ImpossibleSequence, Underflow, plot
from hmmref.checks import SUM_TOLERANCE
from hmmref.plot.labels import color, number
from hmmref.plot.language import translator
from hmmref.plot.stepping import MAX_STEPS

Form = dict[str, Any]

MISSING = "?"
SEPARATOR = r"[\s,;、]+"
DECIMAL = r"(?:[0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})(?:[eE][-+]?[0-9]{1,2})?"
NUMBER = re.compile(rf"([-+]?{DECIMAL}) *(?:/ *({DECIMAL})|(%))?")
MARKS = str.maketrans("。,⁄−", "../-")

PHRASES = {
    "states": ("State {}", "第 {} 个状态"),
    "symbols": ("Symbol {}", "第 {} 个符号"),
    "pi cell": ("π, state “{}”", "π 的“{}”一格"),
    "row": ("{}, row “{}”", "{} 的“{}”行"),
    "cell": ("{}, row “{}”, column “{}”", "{} 的“{}”行、“{}”列"),
    "step": ("Observation {}", "第 {} 个观测"),
    "obs": ("Observations", "观测序列"),
    "fault": ("{}: {}", "{}：{}"),
    "unnamed": ("it needs a name.", "还没有名字。"),
    "twice": ("the name “{}” is taken.", "名字“{}”已经用过了。"),
    "separator": (
        "a symbol cannot be “?”, or contain a space, comma or semicolon.",
        "符号不能是“?”，也不能含有空格、逗号、顿号或分号。",
    ),
    "empty": ("the cell is empty. Write 0 for “never”.", "这一格是空的。不可能发生就填 0。"),
    "number": (
        "“{}” is not a number. Write it like 0.25, 1/4 or 25%.",
        "“{}”不是数。可以写成 0.25、1/4 或 25%。",
    ),
    "negative": ("a probability cannot be negative.", "概率不能是负数。"),
    "zeros": ("every entry is 0, so it cannot be rescaled.", "全都是 0，无法归一化。"),
    "sum": (
        "the sum is {}, not 1. Change an entry, or press “Rescale rows”.",
        "总和是 {}，不是 1。请修改其中的数，或者按“各行归一化”。",
    ),
    "length": ("give from 1 to {} symbols, not {}.", "需要 1 到 {} 个符号，现在有 {} 个。"),
    "unknown": ("“{}” is not one of the symbols ({}).", "“{}”不在符号表（{}）里。"),
    "impossible": (
        "no path can produce the sequence as far as this “{}”, so P(O) = 0.",
        "到这个“{}”为止的序列，没有任何路径能够产生，所以 P(O) = 0。",
    ),
    "underflow": (
        "the products underflow, as in chapter 6. Use fewer observations, or Viterbi in logs.",
        "连乘发生了下溢（见第 6 章）。请缩短序列，或改用对数维特比算法。",
    ),
    "posteriors": ("The best path and the posteriors", "最优路径与后验概率"),
    "legend": (
        "Each bar is γ, the probability of a state given all the observations. "
        "The framed cells are the best path.",
        "色柱的高度是 γ，即已知全部观测时处于该状态的概率。加框的格子连成最优路径。",
    ),
    "path": ("Best path: {}", "最优路径：{}"),
}


class Fault(Exception):
    """A mistake in the form. The ids of the `fields` at fault begin with this prefix."""

    def __init__(self, fields: str, place: str, cause: str) -> None:
        self.fields, self.place, self.cause = fields, place, cause


def answer(request: str) -> str:
    """JSON in and out: `stepper`, `summary` and the `tables`, or else `error` and `fields`."""
    playground = Playground(json.loads(request))
    try:
        return json.dumps(playground.draw())
    except Fault as fault:
        error = playground.say("fault", fault.place, fault.cause)
        return json.dumps({"error": error, "fields": fault.fields} | playground.rescaled)


class Playground:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.say = translator(PHRASES, form["language"])
        self.rescaled: dict[str, list[list[str]]] = {}

    def draw(self) -> dict[str, Any]:
        states, symbols = self.names("states"), self.names("symbols")
        (pi,) = self.table("pi", states, states)
        A, B = self.table("A", states, states), self.table("B", states, symbols)
        model = HMM(pi, A, Categorical(B, symbols=symbols), states=states)
        obs = self.observations(symbols)
        plot.set_language(self.form["language"])
        try:
            summary = self.summary(model, obs)
            stepper = plot.stepper(model, obs, self.form["algorithm"]).html
        except ImpossibleSequence as error:
            step = error.step or 0
            cause = self.say("impossible", obs[step])
            raise Fault("obs", self.say("step", step + 1), cause) from None
        except Underflow:
            raise Fault("obs", self.say("obs"), self.say("underflow")) from None
        return {"stepper": stepper, "summary": summary} | self.rescaled

    def names(self, kind: str) -> list[str]:
        names = [_plain(name) for name in self.form[kind]]
        for index, name in enumerate(names):
            if not name:
                cause = self.say("unnamed")
            elif name in names[:index]:
                cause = self.say("twice", name)
            elif kind == "symbols" and (name == MISSING or re.search(SEPARATOR, name)):
                cause = self.say("separator")
            else:
                continue
            raise Fault(f"{kind}-{index}-", self.say(kind, index + 1), cause)
        return names

    def table(self, name: str, states: list[str], columns: list[str]) -> list[list[float]]:
        rows = []
        for i, texts in enumerate(self.form[name]):
            row = []
            for j, text in enumerate(texts):
                if name == "pi":
                    place = self.say("pi cell", columns[j])
                else:
                    place = self.say("cell", name, states[i], columns[j])
                row.append(self.probability(text, f"{name}-{i}-{j}-", place))
            total = sum(row, Fraction(0))
            if abs(float(total) - 1) >= SUM_TOLERANCE:
                if not (self.form["rescale"] and total):
                    place = "π" if name == "pi" else self.say("row", name, states[i])
                    key = "zeros" if self.form["rescale"] else "sum"
                    raise Fault(f"{name}-{i}-", place, self.say(key, number(float(total), 7)))
                row = [p / total for p in row]
                self.rescaled.setdefault(name, self.form[name])[i] = [_written(p) for p in row]
            rows.append([float(p) for p in row])
        return rows

    def probability(self, text: str, field: str, place: str) -> Fraction:
        text = _plain(text)
        parts = NUMBER.fullmatch(text.translate(MARKS))
        divisor = Fraction(parts[2] or (100 if parts[3] else 1)) if parts else 0
        if not (parts and divisor):
            raise Fault(field, place, self.say("number" if text else "empty", text))
        if (value := Fraction(parts[1]) / divisor) < 0:
            raise Fault(field, place, self.say("negative"))
        return value

    def observations(self, symbols: list[str]) -> list[str | None]:
        words = [word for word in re.split(SEPARATOR, _plain(self.form["obs"])) if word]
        if all(len(symbol) == 1 for symbol in symbols):  # then they need no separator
            words = list("".join(words))
        if not 1 <= len(words) <= MAX_STEPS:
            raise Fault("obs", self.say("obs"), self.say("length", MAX_STEPS, len(words)))
        for step, word in enumerate(words, 1):
            if word not in (*symbols, MISSING):
                cause = self.say("unknown", word, " ".join(symbols))
                raise Fault("obs", self.say("step", step), cause)
        return [None if word == MISSING else word for word in words]

    def summary(self, model: HMM, obs: list[str | None]) -> str:
        best, gamma = model.viterbi(obs), model.smooth(obs)
        header = "".join(
            f'<th scope="col"><small>t = {t}</small>{escape(symbol or MISSING)}</th>'
            for t, symbol in enumerate(obs, 1)
        )
        rows = "".join(
            f'<tr style="--c:{color(j)}"><th scope="row">{escape(str(state))}</th>'
            + "".join(_bar(p, on_path) for p, on_path in zip(gamma[:, j], best.path == j))
            + "</tr>"
            for j, state in enumerate(model.states or ())
        )
        title = self.say("posteriors")
        path = self.say("path", " → ".join(f"<b>{escape(label)}</b>" for label in best.labels))
        return (
            f'<h3>{title}</h3><div class="pg-scroll" tabindex="0" role="group" '
            f'aria-label="{title}"><table class="pg-bars"><tr><td></td>{header}</tr>{rows}</table>'
            f'</div><p class="pg-hint">{self.say("legend")}</p><p class="pg-path">{path}</p>'
            f'<p class="pg-scores"><span>log P(O) = {number(model.log_likelihood(obs), 6)}</span> '
            f"<span>log P(O, Q*) = {number(best.log_probability, 6)}</span></p>"
        )


def _plain(text: str) -> str:
    """Full-width letters, digits and signs become the ordinary ones."""
    return normalize("NFKC", text).strip()


def _written(p: Fraction) -> str:
    return str(p) if p.denominator < 10_000 else f"{float(p):.9g}"


def _bar(p: float, on_path: bool) -> str:
    frame = ' class="pg-best"' if on_path else ""
    return f'<td{frame} style="--p:{p:.1%}">{p:.2f}</td>'
