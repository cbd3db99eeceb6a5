"""Run a drafted notebook, and check each quoted number where the reader meets it."""

import re
from copy import deepcopy
from tempfile import TemporaryDirectory

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from .edition import NUMBERS_ID, is_solution, printed_values, quoted_statements
from .layout import SourceError

CELL_SECONDS = 600
KERNEL_ARGUMENTS = [
    "--InlineBackend.figure_formats=retina",
    "--HistoryManager.enabled=False",
    "--log-level=ERROR",
]


def execute(drafted: NotebookNode) -> NotebookNode:
    """A copy of the draft with its outputs, which is the same on every run."""
    notebook = deepcopy(drafted)
    cells, probes = _with_probes(notebook.cells)
    _run(NotebookNode(notebook, cells=cells, metadata=deepcopy(notebook.metadata)))
    final = printed_values(notebook.cells[-1]) if notebook.cells[-1].id == NUMBERS_ID else {}
    for probe in probes:
        for statement, value in printed_values(probe).items():
            if value != final[statement]:
                raise SourceError(
                    f"line {probe.metadata.line}: {statement} gives {value} here but "
                    f"{final[statement]} at the end of the page; use a name that is not reassigned"
                )
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, 1):
        for node in (cell, *cell.outputs):
            if "execution_count" in node:
                node.execution_count = count
    return notebook


def _with_probes(cells: list[NotebookNode]) -> tuple[list[NotebookNode], list[NotebookNode]]:
    """The cells to run, and the extra ones among them that print the quotes in place."""
    run: list[NotebookNode] = []
    probes: list[NotebookNode] = []
    for cell in cells:
        # A solution may quote what its own code computes, so that code goes before its probe.
        if is_solution(cell) and probes and run[-1] is probes[-1]:
            run.insert(-1, cell)
        else:
            run.append(cell)
        if statements := quoted_statements(cell):
            probes.append(new_code_cell("\n".join(statements)))
            probes[-1].metadata.line = cell.metadata.line
            run.append(probes[-1])
    return run, probes


def _run(notebook: NotebookNode) -> None:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if not code:
        return
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=KERNEL_ARGUMENTS,
    )
    # An empty folder, as a reader has after downloading the notebook.
    with TemporaryDirectory() as folder:
        try:
            client.execute(cwd=folder)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            failed = [cell for cell in code if cell.execution_count] or code
            message = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip()
            raise SourceError(f"{_place(failed[-1])}: {message}") from None
    for cell in code:
        for output in cell.outputs:
            if output.get("name") == "stderr":
                raise SourceError(f"{_place(cell)}: the cell wrote to stderr:\n{output.text}")


def _place(cell: NotebookNode) -> str:
    return f"line {cell.metadata.line}" if "line" in cell.metadata else "the quoted numbers"
