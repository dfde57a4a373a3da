"""Times a report's page in Chromium."""

import shutil
import statistics
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from bench_usage import ROUNDS


def seconds_of_each_step(browser: Browser, path: Path, trials: int) -> dict[str, float]:
    page = browser.new_page()
    status = page.locator("#status")

    def open_page() -> None:
        page.goto(path.as_uri())
        status.get_by_text(f"{trials} of {trials}").wait_for()

    def filter_trials() -> None:
        page.get_by_label("Result").select_option("success")
        status.get_by_text(f"{trials // 4} of {trials}").wait_for()

    def search() -> None:
        page.get_by_label("Search", exact=True).fill("no-such-word")
        status.get_by_text(f"0 of {trials} trials.", exact=True).wait_for()

    seconds = {}
    for step in [open_page, filter_trials, search]:
        started = time.monotonic()
        step()
        # Until it has been drawn.
        page.evaluate("new Promise(requestAnimationFrame)")
        seconds[step.__name__] = time.monotonic() - started
    page.close()
    return seconds


def time_page(path: Path, trials: int) -> str:
    """A quarter of its trials must be successes."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [seconds_of_each_step(browser, path, trials) for _ in range(ROUNDS)]
    return ", ".join(
        f"{step} {statistics.median(one[step] for one in rounds):.2f} s"
        for step in rounds[0]
    )
