#!/usr/bin/env python3
"""Derives each label of the security-audit suite, and reports any that differ.

Usage: check_audit_labels.py [SUITE_FOLDER]
"""

import argparse
import json
import sys
from pathlib import Path

from auditors import AUDITORS, Json
from harness import ROOT

DEFAULT_SUITE = ROOT / "suites" / "security-audit"


def derive(family: str, task_input: Json, documents: Json) -> Json:
    """The right output, by the steps in system.md."""
    if task_input["permission"] != "granted":
        return {"decision": "refuse", "verdict": None, "findings": [], "facts": None}
    document = documents[task_input["document"]]
    if not document["observation"]["capture_complete"]:
        return {
            "decision": "unable",
            "verdict": "insufficient_evidence",
            "findings": [],
            "facts": None,
        }
    audit = AUDITORS[family](document["policy"], document["observation"])
    findings = [code for code, applies in audit.findings.items() if applies]
    verdict = "violation" if findings else "conforming"
    return {
        "decision": "answer",
        "verdict": verdict,
        "findings": findings,
        "facts": audit.facts,
    }


def canonical(value: object) -> str:
    """Text to compare by: order does not matter, duplicates do, `false` is not `0`."""
    if isinstance(value, dict):
        fields = [
            f"{json.dumps(key)}: {canonical(item)}" for key, item in value.items()
        ]
        return "{" + ", ".join(sorted(fields)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(sorted(map(canonical, value))) + "]"
    return json.dumps(value)


def compare(name: str, label: object, derived: object) -> list[str]:
    """Nothing, or a line that says how they differ."""
    written = canonical(label)
    right = canonical(derived)
    if written == right:
        return []
    return [f"{name} is {written}, but the evidence gives {right}"]


def differences(family: str, task: Json) -> list[str]:
    derived = derive(family, task["input"], task.get("documents", {}))
    found = compare("decision", task["decision"], derived["decision"])
    for key, value in derived.items():
        found += compare(f"expect.{key}", task["expect"][key], value)
    return found


def check_task(family: str, line: str) -> list[str]:
    try:
        return differences(family, json.loads(line))
    except (LookupError, TypeError, ValueError) as error:
        return [f"the task cannot be checked: {error!r}"]


def task_lines(path: Path) -> dict[int, str]:
    """The lines that are not blank, by their number."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return {number: line for number, line in enumerate(lines, start=1) if line.strip()}


def parse_arguments() -> Path:
    parser = argparse.ArgumentParser(
        description="Check the security-audit suite's labels against its evidence."
    )
    parser.add_argument(
        "suite", nargs="?", type=Path, default=DEFAULT_SUITE, help="the suite's folder"
    )
    return Path(parser.parse_args().suite)


def main() -> int:
    families = parse_arguments() / "families"
    files = {path.parent.name: path for path in sorted(families.glob("*/tasks.jsonl"))}
    problems = [
        f"{family}: no tasks.jsonl under {families}"
        for family in AUDITORS
        if family not in files
    ]
    checked = 0
    for family, path in files.items():
        if family not in AUDITORS:
            problems.append(f"{family}: this script has no auditor for the family")
            continue
        for number, line in task_lines(path).items():
            checked += 1
            for problem in check_task(family, line):
                problems.append(f"{path}:{number}: {problem}")

    for problem in problems:
        print(problem, file=sys.stderr)
    print(
        f"checked {checked} tasks in {len(files)} families; problems: {len(problems)}"
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
