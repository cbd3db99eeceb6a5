"""A lab has one source and two copies: the student's, with blanks, and the solved one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from .code import fill_blanks
from .layout import SOLVED, WORDS, SourceError
from .markdown import classify
from .quotes import find_quotes
from .source import Code, Prose, located


def copy_of_lab(name: str, blocks: Sequence[Prose | Code]) -> list[Prose | Code]:
    """The blocks of the copy called `name`."""
    solved = name.startswith(SOLVED)
    number = int(PurePosixPath(name).name.partition("-")[0])
    copy: list[Prose | Code] = []
    for block in blocks:
        with located(f"line {block.line}"):
            if isinstance(block, Code):
                copy.append(replace(block, text=fill_blanks(block.text, solved)))
                continue
            for text in block.text.values():
                if any(find_quotes(text)) or "open" in (line.kind for line in classify(text)):
                    raise SourceError("a lab is plain Markdown: it has no directive and no @{...}")
                if any("$" in hint for hint in re.findall("(?s)<details>.*?</details>", text)):
                    raise SourceError("JupyterLab typesets no maths in <details>: use plain text")
        if not copy:
            heading = WORDS["solved lab title" if solved else "lab title"]
            titled = {
                language: text.replace("# ", f"# {heading[language].format(number)}", 1)
                for language, text in block.text.items()
            }
            block = replace(block, text=titled)
        copy.append(block)
    return copy
