"""Link each chapter, its lab and the solved copy to the other two.

The links are not in the notebooks, which must also work on their own in JupyterLite.
"""

from pathlib import Path, PurePosixPath
from posixpath import relpath

from docutils import nodes
from sphinx.application import Sphinx

from .extras import site_only
from .layout import LABS, SOLVED, WORDS

FOLDERS = {"to chapter": "", "to lab": LABS, "to solved lab": SOLVED}


def add_links(app: Sphinx, tree: nodes.document) -> None:
    """Put the links under the title of a chapter that has a lab, and of each copy of the lab."""
    page, language = PurePosixPath(app.env.docname), app.config.book_edition
    title = tree.next_node(nodes.title)
    if not (title and language and Path(app.srcdir, f"{LABS}{page.name}.ipynb").exists()):
        return
    row = nodes.paragraph(classes=["lab-links"])
    for key, folder in FOLDERS.items():
        if folder + page.name != app.env.docname:
            uri = relpath(f"/{folder}{page.name}.html", f"/{page.parent}")
            row += nodes.reference("", WORDS[key][language], refuri=uri, internal=True)
    lite = "../" * len(page.parent.parts) + f"lite/notebooks/index.html?path={page.name}.ipynb"
    row += site_only(f'<a class="run-lab" href="{lite}">{WORDS["to browser"][language]}</a>')
    title.parent.insert(title.parent.index(title) + 1, row)
