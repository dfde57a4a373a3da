"""Runs `check` on two recorded files of SmolLM2-360M's invoice outputs, whose counts are known.

Usage: check_invoices.py FOLDER
"""

import json
import sys
from pathlib import Path

from harness import repeval, require


def main() -> None:
    for mode, valid in [("prompt-only", 17), ("json_schema", 30)]:
        arguments = ["check", f"outputs-smollm2-360m-{mode}.jsonl", "--schema", "contract.json", "--json"]
        report = json.loads(repeval(Path(sys.argv[1]), *arguments, codes=(1,)).stdout)
        cut_off = [cause["lines"] for cause in report["causes"] if cause["cause"] == "truncated"]
        require(
            (report["passed"], cut_off) == (valid, [[31, 32, 33]]),
            f"{mode}: {report['passed']} valid, {cut_off} cut off",
        )
        print(f"{mode}: {valid} of {report['total']} valid, and the last three truncated")


if __name__ == "__main__":
    main()
