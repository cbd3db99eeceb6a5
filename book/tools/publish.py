"""Make the full site from the built book: `python -m book.tools.publish`."""

from concurrent.futures import ThreadPoolExecutor
from shutil import copytree, ignore_patterns, rmtree

import click

from .extras import reveal
from .layout import BOOK, LANGUAGES, ROOT
from .lite import build_lite
from .pdf import build_pdf
from .runtime import build_runtime

BUILD = ROOT / "_build"


@click.command()
def main() -> None:
    """Add the labs in JupyterLite, the playground and the PDFs to a copy of the book."""
    html, site = BUILD / "html", BUILD / "site"
    if not (html / "index.html").exists():
        raise click.ClickException(f"{html} holds no book: run `make book` first")
    rmtree(site, ignore_errors=True)
    copytree(html, site)
    reveal(site)
    copytree(BOOK / "playground", site / "playground", ignore=ignore_patterns("__*"))
    build_runtime(site / "pyodide", BUILD / "downloads")

    def finish(language: str) -> None:
        build_lite(language, site / language / "lite")
        build_pdf(language, html / language, site / f"hmm-step-by-step-{language}.pdf")

    with ThreadPoolExecutor() as pool:
        list(pool.map(finish, LANGUAGES))
    click.echo(f"The site is in {site}")


if __name__ == "__main__":
    main()
