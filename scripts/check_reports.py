"""Opens repeval's outputs with the programs that they are for: DuckDB, pdfLaTeX, an XML parser and Chromium.

Usage: check_reports.py [FOLDER], which also saves screenshots of the recorded run's HTML report there.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import duckdb
from playwright.sync_api import Page, expect, sync_playwright

from harness import ROOT, repeval, require, rows, serve, write_suite

HOSTILE = "</script></td><b>x</b><img src=x onerror=document.title='run'> \\end{document} $_#%&^~ 日本 \x1b[2J"
TASKS = 1200
REPEATS = 3


def answer(_path: str, body: Any) -> tuple[int, Any]:
    number = int(body["messages"][0]["content"])
    output = {"team": "sales", HOSTILE: 12345678901234567890123} if number % 10 == 0 else {"team": "billing"}
    if number == 7:
        return 400, {"error": {"message": HOSTILE}}
    usage = {"prompt_tokens": 9, "completion_tokens": 3}
    return 200, {"model": "simulated", "choices": [{"message": {"content": json.dumps(output)}}], "usage": usage}


def make_run(folder: Path) -> None:
    schema = {"type": "object", "properties": {"team": {"type": "string"}}, "additionalProperties": False}
    tasks = [{"id": f"t{number}", "input": {"text": number}, "expect": {"team": "billing"}} for number in range(TASKS)]
    with serve(answer) as address:
        route = f"provider = 'vllm'\nmodel = 'm'\nbase_url = '{address}'\nprice = {{ input = 1, output = 2 }}"
        write_suite(folder, f"repeats = {REPEATS}\n[models.simulated]\n{route}", schema, tasks)
        repeval(folder, "run", ".", "--out", "run.db", "--concurrency", "4")


def check_parquet(folder: Path) -> None:
    for table in ["rates", "causes", "fields", "cost", "trials", "calls"]:
        repeval(folder, "export", "run.db", "--table", table, "-o", f"{table}.parquet")
        relation = duckdb.read_parquet(str(folder / f"{table}.parquet"))
        kinds = [str(kind) for kind in relation.types]
        read = [
            {
                name: json.loads(value) if kind == "JSON" and value is not None else value
                for name, kind, value in zip(relation.columns, kinds, row, strict=True)
            }
            for row in relation.fetchall()
        ]
        require(read and read == rows(folder, "run.db", table), f"DuckDB reads {table} differently from its JSONL")
    print("DuckDB reads each Parquet table as its JSONL")


def check_latex_and_junit(folder: Path) -> None:
    repeval(folder, "report", "run.db", "-o", "report.tex")
    repeval(folder, "compare", "example.db:condition=prompt", "example.db:condition=schema", "-o", "compare.tex")
    for name in ["report.tex", "compare.tex"]:
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        require(done.returncode == 0, f"{name} does not compile:\n{done.stdout[-2000:]}")
    suites = ElementTree.fromstring(repeval(folder, "report", "run.db", "--format", "junit").stdout)
    counts = [len(suites.findall(f".//{tag}")) for tag in ["testcase", "failure", "error"]]
    require(counts == [TASKS * REPEATS, TASKS * REPEATS // 10, REPEATS], f"JUnit has {counts}")
    print("The LaTeX compiles, and the JUnit XML parses")


def check_page(page: Page, folder: Path) -> None:
    repeval(folder, "report", "run.db", "-o", "report.html")
    page.goto((folder / "report.html").as_uri())
    expect(page.locator("#left-out")).to_contain_text("conversations of 3000 trials")
    expect(page.locator("#grid")).to_contain_text(f"worst 300 of {TASKS} tasks")

    # From a failing rate to the raw reply, by keyboard alone.
    page.get_by_role("button", name="prompt_only, structure").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text(f"{TASKS * REPEATS // 10 + REPEATS} of {TASKS * REPEATS} trials")
    page.locator("#trials td button").first.focus()
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("pre .bad").first).to_contain_text('"team": "sales",← wrong_value')
    expect(dialog.locator("pre .bad").last).to_contain_text("12345678901234567890123← extra_field")
    dialog.get_by_text("Raw response").click()
    expect(dialog.locator("details pre")).to_contain_text("</script></td><b>x</b>")
    require(page.locator("img, pre b").count() == 0 and page.title() != "run", "a reply became markup")
    page.keyboard.press("Escape")

    page.locator("#causes").get_by_role("button", name="request_rejected").click()
    expect(page.locator("#trials tbody tr")).to_have_count(REPEATS)
    page.locator("#grid").get_by_role("button", name="t20, ").click()
    expect(page.locator("#status")).to_contain_text(f"{REPEATS} of {TASKS * REPEATS} trials, of t20")
    page.get_by_label("Search").fill("ONERROR")
    expect(page.locator("#status")).to_contain_text(f"{TASKS * REPEATS // 10} of")
    print("The HTML report leads from a failing cell to the raw reply")


def check_image(page: Page, folder: Path) -> None:
    with serve(
        lambda _path, _body: (200, {"model": "simulated", "choices": [{"message": {"content": "{}"}}]})
    ) as address:
        (folder / ".env").write_text(f"VLLM_BASE_URL={address}\n")
        repeval(folder, "run", str(ROOT / "suites" / "invoices"), "--model", "vllm/simulated", "--out", "images.db")
    repeval(folder, "report", "images.db", "-o", "images.html")
    page.goto((folder / "images.html").as_uri())
    page.locator("#grid").get_by_role("button", name="scan, ").first.click()
    page.locator("#trials td button").first.click()
    expect(page.get_by_role("img", name="documents/scan.png")).to_have_js_property("naturalWidth", 560)
    print("The HTML report shows an image beside its answer")


def take_screenshots(page: Page, folder: Path, target: Path) -> None:
    repeval(folder, "report", "example.db", "-o", "example.html")
    page.goto((folder / "example.html").as_uri())
    page.screenshot(path=target / "report.png")
    page.get_by_role("button", name="Light or dark").click()
    page.screenshot(path=target / "dark.png", full_page=True)
    page.get_by_role("button", name="prompt, success").click()
    page.locator("#trials td button").first.click()
    page.screenshot(path=target / "trial.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        shutil.copy(ROOT / "runs" / "example.db", folder)
        make_run(folder)
        check_parquet(folder)
        check_latex_and_junit(folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(viewport={"width": 1240, "height": 900}, offline=True).new_page()
        errors: list[str] = []
        page.on("pageerror", lambda error: errors.append(error.message))
        check_page(page, folder)
        check_image(page, folder)
        if len(sys.argv) > 1:
            page.screenshot(path=Path(sys.argv[1]) / "image.png")
            take_screenshots(page, folder, Path(sys.argv[1]))
        require(not errors, f"the page's script failed: {errors}")


if __name__ == "__main__":
    main()
