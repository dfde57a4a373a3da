"""Opens repeval's outputs with DuckDB, pdfLaTeX, an XML parser and Chromium.

Usage: check_reports.py [FOLDER], which also saves screenshots of the recorded run's
HTML report there.
"""

import json
import math
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from http import HTTPStatus
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import duckdb
from playwright.sync_api import Page, expect, sync_playwright

from harness import (
    ROOT,
    Answer,
    chat_reply,
    repeval,
    require,
    rows,
    scratch_folder,
    serve,
    serve_as_vllm,
    simulated_model,
    write_suite,
)

# It would break HTML, LaTeX or a terminal if a renderer did not escape it.
HOSTILE = (
    "</script></td><b>x</b><img src=x onerror=document.title='run'> "
    "\\end{document} $_#%&^~ 日本 \x1b[2J"
)
# A browser's own JSON parser would round it.
LARGE_NUMBER = 12345678901234567890123

TASKS = 1200
REPEATS = 3
TRIALS = TASKS * REPEATS
# Every so many tasks, one gets a wrong reply. One other task is rejected.
WRONG_EVERY = 10
REJECTED_TASK = 7
WRONG_TRIALS = TRIALS // WRONG_EVERY
REJECTED_TRIALS = REPEATS

SCAN_WIDTH = 560

# 9 input tokens at $1 a million, and 3 output tokens at $2.
USD_A_REPLY = 0.000015

TABLES = [
    "rates",
    "causes",
    "fields",
    "cost",
    "trials",
    "calls",
    "metrics",
    "repeats",
    "ranks",
    "confusion",
    "classes",
]

PAPER = r"""\documentclass{article}
\usepackage{booktabs}
\begin{document}
\input{table}
\end{document}
"""


def answer(_path: str, body: Any) -> Answer:
    task = int(body["messages"][0]["content"])
    if task == REJECTED_TASK:
        return Answer({"error": {"message": HOSTILE}}, HTTPStatus.BAD_REQUEST)
    output: dict[str, Any] = {"team": "billing"}
    if task % WRONG_EVERY == 0:
        output = {"team": "sales", HOSTILE: LARGE_NUMBER}
    usage = {"prompt_tokens": 9, "completion_tokens": 3}
    return Answer(chat_reply(json.dumps(output)) | {"usage": usage})


def make_run(folder: Path) -> None:
    schema = {
        "type": "object",
        "properties": {"team": {"enum": ["billing", "sales"]}},
        "additionalProperties": False,
    }
    tasks = [
        {"id": f"t{number}", "input": {"text": number}, "expect": {"team": "billing"}}
        for number in range(TASKS)
    ]
    with serve(answer) as address:
        write_suite(folder, simulated_model(address, REPEATS), schema, tasks)
        repeval(folder, "run", ".", "--out", "run.db", "--concurrency", "4")


def read_parquet(path: Path) -> list[dict[str, Any]]:
    relation = duckdb.read_parquet(str(path))
    kinds = dict(zip(relation.columns, map(str, relation.types), strict=True))
    json_columns = [name for name, kind in kinds.items() if kind == "JSON"]
    records = []
    for values in relation.fetchall():
        record = dict(zip(relation.columns, values, strict=True))
        for name in json_columns:
            if record[name] is not None:
                record[name] = json.loads(record[name])
        records.append(record)
    return records


def take_typed_twins(record: dict[str, Any]) -> None:
    """Checks Parquet's own columns against their texts, and removes them."""
    for name in [name for name in record if name.endswith(("_number", "_utc"))]:
        text = record[name.rsplit("_", 1)[0]]
        exact: float | datetime | None = None
        if text is not None and name.endswith("_number"):
            exact = float(text)
        elif text is not None:
            exact = datetime.fromisoformat(text).replace(tzinfo=None)
        typed = record.pop(name)
        require(typed == exact, f"{name} is {typed!r}, beside {text!r}")


def check_parquet(folder: Path) -> None:
    for table in TABLES:
        file = f"{table}.parquet"
        repeval(folder, "export", "run.db", "--table", table, "-o", file)
        records = read_parquet(folder / file)
        for record in records:
            take_typed_twins(record)
        require(
            records and records == rows(folder, "run.db", table),
            f"DuckDB reads {table} differently from its JSONL",
        )
    print("DuckDB reads each Parquet table as its JSONL")


def check_parquet_sums(folder: Path) -> None:
    calls = duckdb.read_parquet(str(folder / "calls.parquet"))
    sums = "sum(cost_usd_number), max(started_at_utc) - min(started_at_utc)"
    [(dollars, period)] = calls.aggregate(sums).fetchall()
    expected = (TRIALS - REJECTED_TRIALS) * USD_A_REPLY
    require(math.isclose(dollars, expected), f"the calls sum to ${dollars}")
    require(period > timedelta(0), f"the calls span {period}")
    print("DuckDB sums money and subtracts times")


def check_latex(folder: Path) -> None:
    sides = ["example.db:condition=prompt", "example.db:condition=schema"]
    repeval(folder, "report", "run.db", "-o", "report.tex")
    repeval(folder, "report", "example.db", "--gate", "success>=0", "-o", "ranks.tex")
    repeval(folder, "compare", *sides, "-o", "compare.tex")
    pivot = ["--pivot", "condition", "--metric", "structure", "--gate", "success>=0"]
    repeval(folder, "report", "example.db", *pivot, "-o", "table.tex")
    (folder / "paper.tex").write_text(PAPER)
    for name in ["report.tex", "ranks.tex", "compare.tex", "paper.tex"]:
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name],
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        last_words = done.stdout[-2000:]
        require(done.returncode == 0, f"{name} does not compile:\n{last_words}")
    print("The LaTeX compiles, and a pivoted table does so within a paper")


def check_junit(folder: Path) -> None:
    xml = repeval(folder, "report", "run.db", "--format", "junit").stdout
    root = ElementTree.fromstring(xml)
    expected = {"testcase": TRIALS, "failure": WRONG_TRIALS, "error": REJECTED_TRIALS}
    counts = {tag: len(root.findall(f".//{tag}")) for tag in expected}
    require(counts == expected, f"JUnit has {counts}")
    print("The JUnit XML parses")


def open_report(page: Page, run: Path) -> None:
    report = run.with_suffix(".html")
    repeval(run.parent, "report", run.name, "-o", report.name)
    page.goto(report.as_uri())


def check_page(page: Page, folder: Path) -> None:
    open_report(page, folder / "run.db")
    expect(page.locator("#left-out")).to_contain_text("conversations of 3000 trials")
    expect(page.locator("#grid")).to_contain_text(f"worst 300 of {TASKS} tasks")
    check_keyboard_path_to_a_reply(page)
    check_filters(page)
    print("The HTML report leads from a failing cell to the raw reply")


def check_keyboard_path_to_a_reply(page: Page) -> None:
    page.get_by_role("button", name="prompt_only, structure").focus()
    page.keyboard.press("Enter")
    failed = WRONG_TRIALS + REJECTED_TRIALS
    expect(page.locator("#status")).to_contain_text(f"{failed} of {TRIALS} trials")

    page.locator("#trials td button").first.focus()
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    faults = dialog.locator("pre .bad")
    expect(faults.first).to_contain_text('"team": "sales",← wrong_value')
    expect(faults.last).to_contain_text(f"{LARGE_NUMBER}← extra_field")

    dialog.get_by_text("Raw response").click()
    expect(dialog.locator("details pre")).to_contain_text("</script></td><b>x</b>")
    has_markup = page.locator("img, pre b").count() > 0 or page.title() == "run"
    require(not has_markup, "a reply became markup")
    page.keyboard.press("Escape")


def check_filters(page: Page) -> None:
    status = page.locator("#status")
    page.locator("#causes").get_by_role("button", name="request_rejected").click()
    expect(page.locator("#trials tbody tr")).to_have_count(REJECTED_TRIALS)
    page.locator("#grid").get_by_role("button", name="t20, ").click()
    expect(status).to_contain_text(f"{REPEATS} of {TRIALS} trials, of t20")
    page.get_by_label("Search").fill("ONERROR")
    expect(status).to_contain_text(f"{WRONG_TRIALS} of")


def check_image(page: Page, folder: Path) -> None:
    suite = str(ROOT / "suites" / "invoices")
    with serve_as_vllm(folder, "{}"):
        repeval(folder, "run", suite, "--model", "vllm/simulated", "--out", "images.db")
    open_report(page, folder / "images.db")
    page.locator("#grid").get_by_role("button", name="scan, ").first.click()
    page.locator("#trials td button").first.click()
    image = page.get_by_role("img", name="documents/scan.png")
    expect(image).to_have_js_property("naturalWidth", SCAN_WIDTH)
    print("The HTML report shows an image beside its answer")


def take_screenshots(page: Page, folder: Path, target: Path) -> None:
    open_report(page, folder / "example.db")
    page.screenshot(path=target / "report.png")
    page.get_by_role("button", name="Light or dark").click()
    page.screenshot(path=target / "dark.png", full_page=True)
    page.get_by_role("button", name="prompt, success").click()
    page.locator("#trials td button").first.click()
    page.screenshot(path=target / "trial.png")


def check_in_browser(folder: Path, screenshots: Path | None) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(
            viewport={"width": 1240, "height": 900}, offline=True
        )
        page = context.new_page()
        errors: list[str] = []
        page.on("pageerror", lambda error: errors.append(error.message))

        check_page(page, folder)
        check_image(page, folder)
        if screenshots:
            page.screenshot(path=screenshots / "image.png")
            take_screenshots(page, folder, screenshots)
        require(not errors, f"the page's script failed: {errors}")


def main() -> None:
    screenshots = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    with scratch_folder() as folder:
        shutil.copy(ROOT / "runs" / "example.db", folder)
        make_run(folder)
        check_parquet(folder)
        check_parquet_sums(folder)
        check_latex(folder)
        check_junit(folder)
        check_in_browser(folder, screenshots)


if __name__ == "__main__":
    main()
