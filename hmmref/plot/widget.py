"""The shell of a stepping figure: a picture, buttons, a slider and one note for each step.

The markup is the finished picture, so it reads without scripts. One inline handler on the root
does the rest: a part marked ``data-from="k"`` has the class ``off`` before step k, and a part
marked ``data-at="k"`` has the class ``on`` at step k. Scripts inserted by ``innerHTML`` never
run, so a 1 ms animation is what tells the handler to rewind to the first step. It is on the last
live element, so that it cannot fire while the browser is still parsing the others.

An untrusted notebook loses styles and SVG as well. The live part is therefore hidden inline and
revealed by the style sheet, which also hides a plain substitute.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from hmmref.plot.language import say

NO_MATHJAX = "tex2jax_ignore mathjax_ignore"
# In dark mode the book's theme puts HTML outputs on a light panel. Ours follow the page instead.
OWN_THEME = (
    ".text_html:has(>.hmm-stepper,>.hmm-source)"
    "{background:none!important;color:inherit!important;padding:0!important}"
)


@dataclass(frozen=True, repr=False)
class Stepper:
    """A figure that a notebook or web page shows with buttons; ``html`` is self-contained."""

    html: str
    n_steps: int

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"<Stepper with {self.n_steps} steps>"


def asset(name: str) -> str:
    text = (files("hmmref.plot") / name).read_text(encoding="utf-8")
    return " ".join(text.split())


def stack(layers: Sequence[str], kind: str, focus: Sequence[float] = ()) -> str:
    """One layer a step, all in the same grid cell, so that the height never changes."""
    parts = []
    for step, layer in enumerate(layers, 1):
        shown = ' class="on"' if step == len(layers) else ""
        centre = f' data-focus="{focus[step - 1]:.3f}"' if focus else ""
        parts.append(f'<div data-at="{step}"{centre}{shown}>{layer}</div>')
    return f'<div class="hs-stack {kind}">{"".join(parts)}</div>'


def assemble(
    picture: str, notes: Sequence[str], still: str, css: str = "", focus: Sequence[float] = ()
) -> Stepper:
    """Put the controls between ``picture`` and ``notes``; ``still`` is the plain substitute.

    ``focus`` gives, for each step, the fraction of a wide picture's width to scroll to.
    """
    count = len(notes)
    relay = "this.onclick(event)"
    script = escape(asset("widget.js"), quote=False)
    html = (
        f'<div class="hmm-stepper {NO_MATHJAX}" onclick="{script}" '
        f'oninput="{relay}" onanimationstart="{relay}" '
        # JupyterLab would take the slider's arrow keys for its own shortcuts.
        'onkeydown="if (/^Arrow/.test(event.key)) event.stopPropagation()">'
        f"<style>{OWN_THEME}{asset('widget.css')}{css}</style>"
        f'<div class="hs-live" style="display:none">{picture}<div class="hs-bar">'
        f'<button type="button" value="-1">{say("previous")}</button>'
        f'<button type="button" class="hs-next" value="1">{say("next")}</button>'
        f'<input type="range" min="1" max="{count}" value="{count}" aria-label="{say("step")}">'
        f'<span class="hs-count">{count}/{count}</span></div>{stack(notes, "hs-notes", focus)}'
        '<div class="hs-spoken" aria-live="polite"></div></div>'
        f'<div class="hs-still">{still}<p><em>{say("untrusted")}</em></p></div></div>'
    )
    return Stepper(html, count)
