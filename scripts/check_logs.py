"""Imports the logs of three other harnesses, and requires their own figures.

    python scripts/check_logs.py TOOLS [FOLDER]

TOOLS is where `scripts/install-peers` put Inspect, promptfoo and lm-evaluation-harness.
With FOLDER, the logs that the tests need are kept there, with those figures. That is
how `docs/examples/logs` is made.
"""

import json
import math
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness import repeval, require, scratch_folder, write_lines
from peer_runs import Peers

INSPECT = [
    "sums.strong.eval",
    "sums.weak.json",
    "tools.strong.eval",
    "tools.strong.json",
    "cached.strong.first.eval",
    "cached.strong.eval",
    "cancelled.strong.eval",
]
OLD_INSPECT = "sums.strong.deflate.eval"
# These add little to the others, or name folders of the machine that made them.
NOT_KEPT = {
    "tools.strong.json",
    "cached.strong.first.eval",
    "cancelled.strong.eval",
    "promptfoo.jsonl",
}
# The scorers of `peers/inspect_tasks.py` that give all of the credit or none.
ALL_OR_NOTHING = {"match", "includes", "style.brief", "undecided"}
# Its number among the methods of a zip archive.
ZSTD = 93


class Figure(NamedTuple):
    """A program's number for its own log, and its place in a row of our JSON report."""

    log: str
    scorer: str | None
    model: str
    condition: str
    pointer: str
    value: float


def inspect_figures(folder: Path, log: str) -> Iterator[Figure]:
    header = json.loads((folder / f"{log}.header").read_text())
    model = header["eval"]["model"]

    def figure(pointer: str, value: float, scorer: str | None = None) -> Figure:
        return Figure(log, scorer, model, "imported", pointer, value)

    results = header["results"]
    yield figure("/success_among_replies/n", results["completed_samples"])
    for score in results["scores"]:
        name = ".".join(dict.fromkeys([score["scorer"], score["name"]]))
        mean = next(iter(score["metrics"].values()))["value"]
        yield figure(f"/metrics/{name.replace('.', '_')}/value", mean)
        if name in ALL_OR_NOTHING:
            scored = score["scored_samples"] * header["eval"]["config"]["epochs"]
            yield figure("/rates/success/passed", mean * scored, name)
    if usage := header["stats"]["model_usage"].get(model):
        yield figure("/input_tokens", usage["total_tokens"] - usage["output_tokens"])
        yield figure("/output_tokens", usage["output_tokens"])


def promptfoo_figures(folder: Path, log: str) -> Iterator[Figure]:
    summary = json.loads((folder / log).with_suffix(".json").read_text())
    for column in summary["results"]["prompts"]:
        own = column["metrics"]
        judged = own["testPassCount"] + own["testFailCount"]
        values = {
            "/rates/success/passed": own["testPassCount"],
            "/rates/success/n": judged + own["testErrorCount"],
            "/success_among_replies/n": judged,
            "/metrics/score/value": own["score"] / judged,
        }
        if own["testCacheHitCount"] == 0:
            values["/input_tokens"] = own["tokenUsage"]["prompt"]
            values["/output_tokens"] = own["tokenUsage"]["completion"]
        if own["cost"] and own["testCacheHitCount"] == 0:
            values["/cost/known_usd"] = own["cost"]

        cell = column["provider"], column["label"]
        for name, total in own["namedScores"].items():
            values[f"/metrics/{name}/value"] = total / own["namedScoresCount"][name]
            yield Figure(log, name, *cell, "/rates/success/passed", total)
        for pointer, value in values.items():
            yield Figure(log, None, *cell, pointer, value)


def lm_eval_figures(folder: Path) -> Iterator[Figure]:
    for path in sorted(folder.glob("*/results_*.json")):
        own = json.loads(path.read_text())
        cell = own["model_name"], "imported"
        time = path.stem.removeprefix("results_")
        for task, results in own["results"].items():
            log = f"{path.parent.name}/samples_{task}_{time}.jsonl"
            for name, value in results.items():
                if "," in name and "_stderr," not in name:
                    score = name.removesuffix(",none").replace(",", "_")
                    yield Figure(log, name, *cell, "/rates/success/rate", value)
                    yield Figure(log, None, *cell, f"/metrics/{score}/value", value)


def run_peers(peers: Peers) -> list[Figure]:
    peers.inspect(*INSPECT)
    peers.old_inspect(OLD_INSPECT)
    one_cell = ["--filter-providers", "strong", "--filter-prompts", "plain"]
    peers.promptfoo(
        ["--repeat", "2", "-o", "promptfoo.json", "-o", "promptfoo.jsonl"],
        one_cell,
        [*one_cell, "-o", "promptfoo-cached.json", "-o", "promptfoo-cached.jsonl"],
    )
    peers.lm_eval_generation()
    peers.lm_eval_choices()

    figures = list(lm_eval_figures(peers.folder))
    require(figures, "lm-evaluation-harness gave no figure")
    for log in [*INSPECT, OLD_INSPECT]:
        figures += inspect_figures(peers.folder, log)
    for log in ["promptfoo.json", "promptfoo.jsonl", "promptfoo-cached.jsonl"]:
        figures += promptfoo_figures(peers.folder, log)
    return figures


def check_compression(log: Path, method: int) -> None:
    methods = {part.compress_type for part in zipfile.ZipFile(log).infolist()}
    require(methods == {method}, f"{log.name} is packed by the methods {methods}")


def check(folder: Path, figures: list[Figure]) -> None:
    reports: dict[tuple[str, str | None], Any] = {}
    for figure in figures:
        key = figure.log, figure.scorer
        if key not in reports:
            run = f"run-{len(reports)}.db"
            scorer = ["--scorer", figure.scorer] if figure.scorer else []
            repeval(folder, "import", figure.log, "--out", run, *scorer)
            report = repeval(folder, "report", run, "--format", "json")
            reports[key] = json.loads(report.stdout)

        by_cell = {
            (row["model"], row["condition"]): row for row in reports[key]["rows"]
        }
        ours = by_cell[figure.model, figure.condition]
        for name in figure.pointer.split("/")[1:]:
            ours = ours[name]
        require(math.isclose(float(ours), figure.value), f"{ours} is not {figure}")


def keep(folder: Path, figures: list[Figure], destination: Path) -> None:
    kept = [figure for figure in figures if figure.log not in NOT_KEPT]
    for log in {figure.log for figure in kept}:
        (destination / log).parent.mkdir(parents=True, exist_ok=True)
        content = (folder / log).read_bytes()
        # promptfoo notes the folder that it ran in.
        (destination / log).write_bytes(content.replace(bytes(folder), b"."))
    write_lines(destination / "figures.jsonl", (figure._asdict() for figure in kept))


def main() -> None:
    with scratch_folder() as folder:
        figures = run_peers(Peers(Path(sys.argv[1]).resolve(), folder))
        check_compression(folder / INSPECT[0], ZSTD)
        check_compression(folder / OLD_INSPECT, zipfile.ZIP_DEFLATED)
        check(folder, figures)
        if len(sys.argv) > 2:
            keep(folder, figures, Path(sys.argv[2]))
    logs = len({figure.log for figure in figures})
    print(f"{len(figures)} figures of {logs} logs are the same after the import.")


if __name__ == "__main__":
    main()
