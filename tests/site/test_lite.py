"""A student does a lab in the browser."""

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from book.tools.layout import LANGUAGES, SOLVED, notebook_path, page_names
from hmmref.exercises import check

FILE_MENU = {"en": "File", "zh": "文件"}
EXECUTE = """async code => {
  const messages = [];
  const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session;
  const request = kernel.requestExecute({code});
  request.onIOPub = message => messages.push(message.content);
  await request.done;
  return messages;
}"""


def wait_for_kernel(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def run_cell(cell, code=None):
    """Run a cell from the keyboard, after typing `code` over it, and wait until it has run."""
    prompt, editor = cell.locator(".jp-InputPrompt"), cell.locator(".cm-content")
    before = prompt.inner_text()
    if code:
        editor.fill(code)
    editor.press("Shift+Enter")
    expect(prompt).not_to_have_text(before)
    expect(prompt).not_to_contain_text("*")


def verdict(code):
    """What the checker says of the same code outside the browser."""
    names = {"np": np, "check": check}
    exec(code, names)
    return names["report"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_wrong_and_a_right_solution(page, site, language):
    solved = nbformat.read(notebook_path(f"{SOLVED}03-evaluation", language), as_version=4)
    sources = [cell.source for cell in solved.cells if cell.cell_type == "code"]
    position, right = next(pair for pair in enumerate(sources) if "def forward" in pair[1])
    wrong = right.replace("A[:, j]", "A[j, :]")
    assert wrong != right

    page.goto(f"{site}/{language}/03-evaluation.html")
    page.click("a.run-lab")
    wait_for_kernel(page)
    expect(page.locator(".lm-MenuBar-itemLabel").first).to_have_text(FILE_MENU[language])
    cells = page.locator(".jp-CodeCell")
    for index in range(position):
        run_cell(cells.nth(index))
    expect(page.locator(".hmm-stepper .hs-live").first).to_be_visible()

    endless = right.replace("for t in range(1, T):", "t = 1\n    while t < T:")
    assert verdict(endless).mistake == "unfinished"
    run_cell(cells.nth(position), endless)
    opening = verdict(endless).message.splitlines()[0]
    expect(cells.nth(position).locator(".hmm-report")).to_contain_text(opening)

    for code, passes in [(wrong, False), (right, True)]:
        expected = verdict(code)
        assert expected.passed == passes
        assert passes or "transpose" in expected.mistake
        run_cell(cells.nth(position), code)
        expect(cells.nth(position).locator(".hmm-report")).to_have_text(expected.message)
    assert f"{site}/pyodide/pyodide.asm.wasm" in page.requested


def reports(outputs):
    shown = [output["data"] for output in outputs if "data" in output]
    return [data["text/plain"] for data in shown if "hmm-report" in data.get("text/html", "")]


def test_every_solved_lab_passes_in_the_browser(page, site):
    """One kernel serves them all, as starting it takes longer than any lab."""
    page.goto(f"{site}/en/lite/notebooks/index.html?path=solved/03-evaluation.ipynb")
    wait_for_kernel(page)
    for name in [name for name in page_names() if name.startswith(SOLVED)]:
        cells = nbformat.read(notebook_path(name, "en"), as_version=4).cells
        code = [cell for cell in cells if cell.cell_type == "code"]
        sources = ["%reset -f", *(cell.source for cell in code)]
        outputs = [output for source in sources for output in page.evaluate(EXECUTE, source)]
        assert [output for output in outputs if "traceback" in output] == [], name
        assert [output for output in outputs if output.get("name") == "stderr"] == [], name
        stored = reports(output for cell in code for output in cell.outputs)
        assert stored
        assert reports(outputs) == stored, name
