"""Runs repeval from Python.

Each function runs the `repeval` program, which does all the judging. A keyword is
that command's flag, with `_` for `-`.
"""

from repeval._commands import compare, import_records, open, rescore, run
from repeval._errors import (
    GateFailed,
    GateUndecided,
    InputError,
    RepevalError,
    Stopped,
)
from repeval._evaluate import evaluate
from repeval._results import Comparison, Run

__all__ = [
    "Comparison",
    "GateFailed",
    "GateUndecided",
    "InputError",
    "RepevalError",
    "Run",
    "Stopped",
    "compare",
    "evaluate",
    "import_records",
    "open",
    "rescore",
    "run",
]
