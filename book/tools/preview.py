"""Build one page alone, and photograph it in slices that can be read."""

from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Page

from .browser import DESKTOP_WIDTH, PHONE_WIDTH, chromium, sideways_scrolling, visit
from .site import build_editions

SLICE_HEIGHT = 1600
FOLD_CODE = "document.querySelectorAll('details.hide').forEach(box => box.open = false)"
STILL = """html { scroll-behavior: auto !important }
.bd-header-article { position: static !important } #pst-back-to-top { display: none !important }"""


def preview_page(
    name: str, languages: Sequence[str], folder: Path, dark: bool, phone: bool
) -> list[str]:
    """Write `folder/LANGUAGE-NN.png`, and return the page's faults."""
    problems = build_editions(languages, folder / "work", folder / "html", only=name)
    with chromium() as browser:
        for language in languages:
            path = folder / "html" / language / f"{name}.html"
            if not path.exists():
                continue
            page = browser.new_page(color_scheme="dark" if dark else "light")
            found = visit(page, path.as_uri())
            for width in (PHONE_WIDTH, DESKTOP_WIDTH):
                found += sideways_scrolling(page, width)
            _photograph(page, PHONE_WIDTH if phone else DESKTOP_WIDTH, folder / language)
            problems += [f"{language}: {problem}" for problem in found]
    return problems


def _photograph(page: Page, width: int, stem: Path) -> None:
    page.evaluate(FOLD_CODE)
    page.add_style_tag(content=STILL)
    page.set_viewport_size({"width": width, "height": SLICE_HEIGHT})
    height = page.evaluate("document.documentElement.scrollHeight")
    for number, top in enumerate(range(0, height, SLICE_HEIGHT), 1):
        page.evaluate("top => scrollTo(0, top)", top)
        page.screenshot(path=f"{stem}-{number:02}.png", animations="disabled")
