"""Every built-in word and sentence of the figures, in English and Chinese."""

from collections.abc import Callable

LANGUAGES = ("en", "zh")

Phrases = dict[str, tuple[str, str]]
Say = Callable[..., str]

PHRASES = {
    "time": ("time step $t$", "时刻 $t$"),
    "observed": ("observed", "观测"),
    "hidden": ("hidden", "隐状态"),
    "probability": ("probability", "概率"),
    "path": ("path", "路径"),
    "start": ("start", "开始"),
    "end": ("end", "结束"),
    "impossible": ("probability 0", "概率为 0"),
    "updates": ("updates", "迭代次数"),
    "log_likelihood": ("log-likelihood", "对数似然"),
    "previous": ("Previous", "上一步"),
    "next": ("Next", "下一步"),
    "step": ("Step", "步骤"),
    "untrusted": (
        "Run this cell to step through the figure.",
        "运行这个单元格，即可逐步查看。",
    ),
    "forward": ("Trellis of the forward algorithm", "前向算法的网格图"),
    "backward": ("Trellis of the backward algorithm", "后向算法的网格图"),
    "viterbi": ("Trellis of the Viterbi algorithm", "维特比算法的网格图"),
    "log_viterbi": ("Trellis of the Viterbi algorithm, in logs", "对数维特比算法的网格图"),
    "first": ("Start in {state}, then emit {symbol}.", "从 {state} 出发，再发射 {symbol}。"),
    "sum": (
        "Add up every way into {state}, then emit {symbol}.",
        "把到达 {state} 的各条来路加起来，再发射 {symbol}。",
    ),
    "max": (
        "The best way into {state} comes from {winner}. Keep it, then emit {symbol}.",
        "到达 {state} 的最优来路是 {winner}。只留下这一条，再发射 {symbol}。",
    ),
    "dead": (
        "No path can be in {state} at this step.",
        "这一时刻，没有任何路径能处在 {state}。",
    ),
    "missing": (
        " This observation is missing, so its emission probability counts as 1.",
        "这个观测缺失，所以发射概率按 1 计。",
    ),
    "last": (
        "Nothing is left to observe after the last step, and seeing nothing more is certain.",
        "最后一个时刻之后没有观测需要解释，所以概率是 1。",
    ),
    "last_end": (
        "After the last step, all that is left is to end from {state}.",
        "最后一个时刻之后，只剩下从 {state} 结束这一件事。",
    ),
    "onward": (
        "Add up every way on from {state}: move, emit {symbol}, then explain the rest.",
        "把从 {state} 出发的各条去路加起来：先转移，再发射 {symbol}，再解释余下的观测。",
    ),
    "forward_total": (
        "Every path ends in some state, so add up the last column.",
        "每条路径总要停在某个状态，所以把最后一列加起来。",
    ),
    "backward_total": (
        "Every path starts in some state: start, emit {symbol}, then explain the rest.",
        "每条路径总要从某个状态出发：先选初始状态，发射 {symbol}，再解释余下的观测。",
    ),
    "best_last": (
        "The table is full. The best path ends in {state}.",
        "表已填满。最优路径的终点是 {state}。",
    ),
    "back": (
        "Follow the back-pointer: the best way into {state} came from {winner}.",
        "沿指针回溯：到达 {state} 的最优来路是 {winner}。",
    ),
    "done": (" The path is complete.", "整条路径就找到了。"),
}


def translator(phrases: Phrases, language: str) -> Say:
    """A function from a phrase's key, and what fills its blanks, to the sentence."""
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    half = LANGUAGES.index(language)
    return lambda key, /, *values, **fields: phrases[key][half].format(*values, **fields)


_chosen = translator(PHRASES, "en")


def choose(language: str) -> None:
    global _chosen
    _chosen = translator(PHRASES, language)


def say(key: str, **fields: str) -> str:
    """The phrase ``key`` in the chosen language, with its blanks filled."""
    return _chosen(key, **fields)
