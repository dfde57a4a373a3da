"""An exception for each exit code."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repeval._results import Run


class RepevalError(Exception):
    """The program did not exit with 0. The message is its own."""

    #: The run, if the command got as far as making one. What it holds is kept.
    run: Run | None = None


class InputError(RepevalError):
    """A file or an option is wrong."""


class Stopped(RepevalError):
    """The run stopped early, as for its budget, and can be resumed."""


class GateFailed(RepevalError, AssertionError):
    """A gate does not hold. To a test runner, it is a failed assertion."""


class GateUndecided(GateFailed):
    """The data neither rules a loss out nor shows one."""


BY_EXIT_CODE: dict[int, type[RepevalError]] = {
    1: GateFailed,
    2: InputError,
    3: Stopped,
    5: GateUndecided,
}
