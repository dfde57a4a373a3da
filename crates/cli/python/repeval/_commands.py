"""A function for each command that makes, opens or compares runs."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from repeval._errors import RepevalError
from repeval._files import Records, Schema, records_file, schema_file
from repeval._program import Outcome, execute
from repeval._results import Comparison, Run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from repeval._options import (
        CompareOptions,
        File,
        ImportOptions,
        RescoreOptions,
        RunOptions,
    )

#: Where the program keeps runs that are given no path.
RUNS = Path("runs")
NEW_RUN = re.compile(r"(?:Running|Imported) .* into (.*?)\.?$")


def run(suite: File, **options: Unpack[RunOptions]) -> Run:
    """Freezes a suite into a new run file, makes its calls and scores them."""
    __tracebackhide__ = True
    return made_by(execute("run", [suite], options), options)


def import_records(
    records: Records,
    *more_files: File,
    tasks: Records | None = None,
    schema: Schema | None = None,
    **options: Unpack[ImportOptions],
) -> Run:
    """Makes a run of replies that exist already: files, dicts or a DataFrame."""
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [records_file(records, folder / "records.jsonl"), *more_files]
        given = {**options, "schema": schema_file(schema, folder / "schema.json")}
        if tasks is not None:
            given["tasks"] = records_file(tasks, folder / "tasks.jsonl")
        return made_by(execute("import", files, given), options)


def open(run: File = "latest", *, scoring: str | None = None) -> Run:
    """A run by its path, by its name or its suite's under runs/, or the latest."""
    options = {"scoring": scoring, "format": "json"}
    report = json.loads(execute("report", [run], options).check().stdout)
    path = Path(run) if Path(run).is_file() else RUNS / f"{report['run']}.db"
    # `latest` would come to mean another scoring.
    name = None if scoring is None else report["scoring"]["name"]
    return Run(path.absolute(), name)


def rescore(run: Run | File, **options: Unpack[RescoreOptions]) -> Run:
    """Judges a run's stored replies again. Returns the run under the new scoring."""
    opened = run if isinstance(run, Run) else open(run)
    return opened.rescore(**options)


def compare(
    base: Run | File, new: Run | File, **options: Unpack[CompareOptions]
) -> Comparison:
    """Says whether `new` is better or worse. `Run.where` gives a part of a run."""
    __tracebackhide__ = True
    sides = [
        side.where() if isinstance(side, Run) else str(side) for side in (base, new)
    ]
    outcome = execute("compare", sides, {**options, "format": "json"}).check()
    figures = json.loads(outcome.stdout)
    return Comparison(figures["answer"], figures, sides, options)


def made_by(outcome: Outcome, options: Mapping[str, object]) -> Run:
    """The run that a command made. An exception carries it too."""
    __tracebackhide__ = True
    announced = [found[1] for found in map(NEW_RUN.match, outcome.messages) if found]
    # A file at `out` is an older one, unless the command has announced a run.
    path = (options.get("out") or announced[0]) if announced else None
    if path is None or not Path(str(path)).is_file():
        # It succeeds without a run where `failed_in` leaves no task.
        raise RepevalError(outcome.check().stdout.strip())
    made = Run(Path(str(path)).absolute())
    outcome.check(made)
    return made
