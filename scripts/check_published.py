"""Imports replies that others recorded and scored, and holds our figures to theirs.

It also requires that docs/design/published.md shows each table as it comes out.

Usage: check_published.py FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from check_entities import VERIFIERS, require_known_counts
from harness import ROOT, parse_lines, repeval, require, rows, scratch_folder

PAGE = ROOT / "docs" / "design" / "published.md"

SOB_PATHS = {
    "id": "metadata.record_id",
    "model": "metadata.model_id",
    "input": "input.question",
    "schema": "input.json_schema",
    "output": "output.candidate_response",
    "expect": "output.ground_truth",
}
LEAST_AGREEMENT_ON_VALIDITY = 0.998
LEAST_AGREEMENT_ON_ACCURACY = 0.98
# Where a reply has fewer of the label's paths, the authors scale its accuracy down.
COMPARABLE_PATH_F1 = 0.9

TAU_PATHS = {"id": "task_id", "repeat": "trial", "success": "reward"}
TAU_PASS_K = [0.420, 0.273, 0.220, 0.200]


class Result(NamedTuple):
    valid: int
    wholly_right: int
    field_accuracy: float


SOB_TABLE = {
    "gemma-4-31b-it": Result(208, 24, 0.675),
    "microsoft/phi-4": Result(183, 21, 0.556),
    "gpt-5.4": Result(193, 22, 0.552),
    "claude-sonnet-4-6": Result(186, 16, 0.467),
}


def import_run(folder: Path, paths: dict[str, str], *arguments: str | Path) -> None:
    mappings = [f"--map={key}={path}" for key, path in paths.items()]
    repeval(folder, "import", *map(str, arguments), *mappings, "--out", "run.db")


def with_interval(figure: Any) -> str:
    return f"{figure['value']:.3f} ({figure['low']:.3f}–{figure['high']:.3f})"


def show_row(*cells: object) -> None:
    line = f"| {' | '.join(map(str, cells))} |"
    print(line)
    require(line in PAGE.read_text(), f"{PAGE.name} lacks the row {line}")


def ranks(folder: Path, metric: str) -> dict[str, Any]:
    export = f"export run.db --table ranks --metric {metric} --format jsonl"
    ranked = parse_lines(repeval(folder, *export.split()).stdout)
    return {row["model"]: row for row in ranked}


def rank_range(row: Any) -> str:
    low, high = row["rank_low"], row["rank_high"]
    return str(low) if low == high else f"{low}–{high}"


def differs_only_in_spelling(trial: Any) -> bool:
    """As `100` does from `100.0`, which the authors count as wrong."""
    output, label = trial["output"], trial["expect"]
    written = [json.dumps(value, sort_keys=True) for value in (output, label)]
    return bool(output == label and written[0] != written[1])


def show_sob_table(folder: Path, trials: list[Any]) -> None:
    by_success = ranks(folder, "success")
    by_accuracy = ranks(folder, "field_accuracy")
    for model, published in SOB_TABLE.items():
        own = [trial for trial in trials if trial["model"] == model]
        right = [trial for trial in own if trial["success"]]
        found = Result(
            valid=sum(trial["structure"] == "pass" for trial in own),
            wholly_right=sum(not differs_only_in_spelling(trial) for trial in right),
            field_accuracy=round(by_accuracy[model]["value"], 3),
        )
        require(found == published, f"{model}: {found}, not {published}")
        show_row(
            model,
            found.valid,
            len(right),
            rank_range(by_success[model]),
            with_interval(by_accuracy[model]),
            rank_range(by_accuracy[model]),
        )


def show_agreement(name: str, agreements: list[bool], least: float) -> None:
    agreed = sum(agreements)
    require(agreed >= least * len(agreements), f"{name}: only {agreed} agree")
    show_row(name, f"{agreed} of {len(agreements)}")


def show_sob_agreement(trials: list[Any], verdicts: list[Any]) -> None:
    by_place = {(trial["model"], trial["task"]): trial for trial in trials}
    require(len(by_place) == len(verdicts), "a record has no verdict, or no trial")
    validity, accuracy, wholly_right = [], [], []
    for theirs in verdicts:
        ours = by_place[theirs["model_id"], theirs["record_id"]]
        validity.append((ours["structure"] == "pass") == theirs["schema_compliance"])
        if theirs["path_set_f1"] >= COMPARABLE_PATH_F1:
            gap = ours["field_accuracy"] - theirs["leaf_value_em"]
            accuracy.append(abs(gap) < 1e-9)
        wholly_right.append(ours["success"] == theirs["strict_json_em"])
        require(
            wholly_right[-1] or differs_only_in_spelling(ours),
            f"no known reason sets trial {ours['id']} apart from its authors' verdict",
        )
    show_agreement("validity", validity, LEAST_AGREEMENT_ON_VALIDITY)
    show_agreement("field accuracy", accuracy, LEAST_AGREEMENT_ON_ACCURACY)
    show_agreement("wholly right", wholly_right, LEAST_AGREEMENT_ON_VALIDITY)


def sob(data: Path, folder: Path) -> None:
    files = sorted((data / "sob").glob("*.jsonl"))
    import_run(folder, SOB_PATHS, *files, "--verifier", VERIFIERS / "sob.toml")
    trials = rows(folder, "run.db", "trials")
    show_sob_table(folder, trials)
    show_sob_agreement(trials, parse_lines((data / "sob-verdicts.jsonl").read_text()))


def entities(data: Path, folder: Path) -> None:
    data = data / "entities"
    import_run(
        folder,
        {},
        data / "replies.jsonl",
        f"--tasks={data / 'tasks.jsonl'}",
        f"--schema={data / 'schema.json'}",
        f"--verifier={VERIFIERS / 'entities.toml'}",
    )
    for scoring, counts in require_known_counts(folder).items():
        export = f"export run.db --table metrics --scoring {scoring} --format jsonl"
        exported = parse_lines(repeval(folder, *export.split()).stdout)
        metrics = {row["metric"]: with_interval(row) for row in exported}
        totals = [f"{count:,}" for count in counts]
        show_row(f"`{scoring}`", *totals, metrics["precision"], metrics["recall"])


def tau(data: Path, folder: Path) -> None:
    import_run(folder, TAU_PATHS, data / "tau" / "gpt-4o-airline.jsonl")
    figures = {
        (row["metric"], row["k"]): row for row in rows(folder, "run.db", "repeats")
    }
    for k, published in enumerate(TAU_PASS_K, start=1):
        pass_all, pass_any = figures["pass_all", k], figures["pass_any", k]
        require(round(pass_all["value"], 3) == published, f"pass^{k} is {pass_all}")
        show_row(
            k, f"{published:.3f}", with_interval(pass_all), with_interval(pass_any)
        )


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    for check in [sob, entities, tau]:
        print(check.__name__)
        with scratch_folder() as folder:
            check(data, folder)


if __name__ == "__main__":
    main()
