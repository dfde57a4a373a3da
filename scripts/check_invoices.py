"""Runs `check` on two recorded files of SmolLM2-360M's invoices, of known counts.

Usage: check_invoices.py FOLDER
"""

import json
import sys
from pathlib import Path

from harness import repeval, require

VALID_BY_MODE = {"prompt-only": 17, "json_schema": 30}
TRUNCATED_LINES = [31, 32, 33]


def check(folder: Path, mode: str, valid: int) -> None:
    outputs = f"outputs-smollm2-360m-{mode}.jsonl"
    arguments = ["check", outputs, "--schema", "contract.json", "--json"]
    report = json.loads(repeval(folder, *arguments, codes=(1,)).stdout)
    cut_off = [
        cause["lines"] for cause in report["causes"] if cause["cause"] == "truncated"
    ]
    require(
        report["passed"] == valid and cut_off == [TRUNCATED_LINES],
        f"{mode}: {report['passed']} valid, {cut_off} cut off",
    )
    print(f"{mode}: {valid} of {report['total']} valid, and the last three truncated")


def main() -> None:
    for mode, valid in VALID_BY_MODE.items():
        check(Path(sys.argv[1]), mode, valid)


if __name__ == "__main__":
    main()
