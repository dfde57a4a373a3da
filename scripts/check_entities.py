"""Replays gpt-4o-mini's recorded entity extractions, whose graded counts are known.

The replies are those of stephenleo/llm-structured-output-benchmarks, to 100 texts of
Gretel's synthetic PII finance set.

Usage: check_entities.py FOLDER
"""

import json
import shutil
import sqlite3
import sys
from collections import defaultdict, deque
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from harness import (
    ROOT,
    Answer,
    Script,
    chat_reply,
    parse_lines,
    repeval,
    require,
    scratch_folder,
    serve,
    simulated_model,
    write_suite,
)

REPEATS = 10
VERIFIERS = ROOT / "docs" / "examples" / "published"


class Counts(NamedTuple):
    right: int
    wanted: int
    given: int


KNOWN = {
    "as-sets": Counts(right=2588, wanted=3460, given=3122),
    "strict": Counts(right=2588, wanted=3460, given=3966),
}


def replay(tasks: list[Any], replies: list[Any]) -> Script:
    """Gives each of a task's recorded replies once."""
    ids = {task["input"]["text"].strip(): task["id"] for task in tasks}
    left: defaultdict[str, deque[Any]] = defaultdict(deque)
    for reply in replies:
        left[reply["id"]].append(reply["output"])

    def answer(_path: str, request: Any) -> Answer:
        task = ids[request["messages"][-1]["content"].strip()]
        return Answer(chat_reply(json.dumps(left[task].popleft())))

    return answer


def run(data: Path, folder: Path) -> None:
    schema = json.loads((data / "schema.json").read_text())
    tasks = parse_lines((data / "tasks.jsonl").read_text())
    replies = parse_lines((data / "replies.jsonl").read_text())
    shutil.copy(VERIFIERS / "entities.toml", folder / "verifier.toml")
    with serve(replay(tasks, replies)) as address:
        manifest = "verifier = 'verifier.toml'\n" + simulated_model(address, REPEATS)
        write_suite(folder, manifest, schema, tasks)
        repeval(folder, "run", ".", "--out", "run.db")


def stored_counts(folder: Path, scoring: str) -> Counts:
    query = (
        "SELECT sum(values_right), sum(values_wanted), sum(values_given) "
        "FROM scores WHERE scoring = ?"
    )
    with closing(sqlite3.connect(folder / "run.db")) as run_file:
        return Counts(*run_file.execute(query, [scoring]).fetchone())


def require_known_counts(folder: Path) -> dict[str, Counts]:
    """Of `run.db`, however it got its replies: as it is, and after a strict rescore."""
    strict = VERIFIERS / "entities-strict.toml"
    repeval(folder, "rescore", "run.db", "--verifier", str(strict))
    found = {scoring: stored_counts(folder, scoring) for scoring in KNOWN}
    require(found == KNOWN, f"the counts are {found}, not {KNOWN}")
    return found


def main() -> None:
    with scratch_folder() as folder:
        run(Path(sys.argv[1]), folder)
        for scoring, found in require_known_counts(folder).items():
            print(
                f"{scoring}: {found.right} right, {found.wanted} wanted and "
                f"{found.given} given, so recall {found.right / found.wanted:.3f} and "
                f"precision {found.right / found.given:.3f}"
            )


if __name__ == "__main__":
    main()
