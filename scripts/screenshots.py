"""Photographs the pages on a desktop and a phone, light and dark.

Usage: screenshots.py FOLDER. `report.png` there is the picture in the README.
"""

import shutil
import sys
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, ViewportSize, sync_playwright

from harness import ROOT, scratch_folder
from page_runs import LONG_NAME, write_page, write_pages_of_cells

SCREENS: dict[str, ViewportSize] = {
    "desktop": {"width": 1280, "height": 900},
    "phone": {"width": 390, "height": 844},
}
THEMES: list[Literal["light", "dark"]] = ["light", "dark"]


def photograph(browser: Browser, pages: dict[str, str], target: Path) -> None:
    for screen, viewport in SCREENS.items():
        for theme in THEMES:
            page = browser.new_page(viewport=viewport, color_scheme=theme)
            for name, address in pages.items():
                page.goto(address)
                path = target / f"{name}-{screen}-{theme}.png"
                page.screenshot(path=path, full_page=True)

            page.goto(pages["cells-5"])
            page.locator("#grid").get_by_role("link", name=LONG_NAME).nth(1).click()
            page.screenshot(path=target / f"repeats-{screen}-{theme}.png")
            page.locator("#trials a").first.click()
            page.screenshot(path=target / f"trial-{screen}-{theme}.png")
            page.close()


def main() -> None:
    target = Path(sys.argv[1])
    with scratch_folder() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        photograph(browser, write_pages_of_cells(folder), target)

        page = browser.new_page(viewport={"width": 1240, "height": 760})
        example = str(ROOT / "runs" / "example.db")
        page.goto(write_page(folder, "example", "report", example))
        page.screenshot(path=target / "report.png")


if __name__ == "__main__":
    main()
