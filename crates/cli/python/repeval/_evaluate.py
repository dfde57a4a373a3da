"""Tests a function without a manifest, by having the program write one."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from repeval._commands import RUNS, made_by
from repeval._errors import InputError
from repeval._files import Records, Schema, records_file, schema_file
from repeval._program import execute, warn_of
from repeval._results import Run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from repeval._options import RunOptions

#: Each suite is kept, since `resume` finds the function through its folder.
SUITES = RUNS / ".suites"


def evaluate(
    function: Callable[..., object],
    tasks: Records,
    *,
    schema: Schema | None = None,
    map: Mapping[str, str] | None = None,
    **options: Unpack[RunOptions],
) -> Run:
    """Calls `function` on each task, in other processes, and scores what it returns.

    `tasks` is a file, dicts or a DataFrame. `map` names their columns, as in
    `{"expect.team": "Queue"}`. Without `schema`, the function's return type gives it.
    """
    __tracebackhide__ = True
    name = importable_name(function)
    # The workers must find whatever this process could import.
    variables = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    SUITES.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=SUITES))
    suite = folder / function.__name__
    suite.mkdir()
    try:
        init_options = {
            "function": name,
            "python": sys.executable,
            "tasks": tasks_in(suite, tasks),
            "schema": schema_file(schema, folder / "schema.json"),
            "map": map,
        }
        made = execute("init", [suite], init_options, variables=variables, echoes=False)
        warn_of(made.check().messages)
    except BaseException:
        shutil.rmtree(folder)
        raise
    given = {**options, "allow_commands": True}
    return made_by(execute("run", [suite], given, variables=variables), options)


def importable_name(function: Callable[..., object]) -> str:
    module = getattr(function, "__module__", "__main__")
    name = getattr(function, "__qualname__", "<unnamed>")
    is_bound = not isinstance(getattr(function, "__self__", object), type)
    if module == "__main__" or "<" in name or is_bound:
        raise InputError(
            f"another process cannot import {function!r}; define it at the top level "
            "of a module, such as app.py, and import it from there"
        )
    return f"{module}:{name}"


def tasks_in(suite: Path, tasks: Records) -> Path:
    """A file of the caller's is copied, so that no note is left beside it."""
    path = records_file(tasks, suite / "tasks.jsonl")
    if path.parent == suite or not path.is_file():
        return path
    return Path(shutil.copy(path, suite))
