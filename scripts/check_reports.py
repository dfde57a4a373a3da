"""Opens repeval's outputs with DuckDB, pdfLaTeX and an XML parser."""

import json
import math
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import duckdb

from harness import ROOT, repeval, require, rows, scratch_folder
from page_runs import REJECTED_TRIALS, TRIALS, WRONG_TRIALS, make_run_of_many_tasks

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


def main() -> None:
    with scratch_folder() as folder:
        shutil.copy(ROOT / "runs" / "example.db", folder)
        make_run_of_many_tasks(folder)
        check_parquet(folder)
        check_parquet_sums(folder)
        check_latex(folder)
        check_junit(folder)


if __name__ == "__main__":
    main()
