"""Starts the `repeval` program, and passes its messages on."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from repeval._errors import BY_EXIT_CODE, RepevalError

if TYPE_CHECKING:
    from repeval._results import Run

INTERRUPTED = 130
WARNING = "warning: "


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    stdout: str
    messages: list[str]

    def check(self, run: Run | None = None) -> Outcome:
        """Raises the exception for its exit code, unless that is 0."""
        __tracebackhide__ = True
        if self.exit_code == 0:
            return self
        if self.exit_code == INTERRUPTED:
            raise KeyboardInterrupt
        kind = BY_EXIT_CODE.get(self.exit_code, RepevalError)
        error = kind(self.explanation())
        error.run = run
        raise error

    def explanation(self) -> str:
        """The messages from the first that says what went wrong."""
        for index, line in enumerate(self.messages):
            if line.startswith(("error: ", "Gate ")):
                return "".join(self.messages[index:]).removeprefix("error: ").strip()
        said = "".join(self.messages).strip()
        return said or f"repeval exited with {self.exit_code}"


def execute(
    command: str,
    operands: Iterable[object],
    options: Mapping[str, object],
    *,
    variables: Mapping[str, str] | None = None,
    echoes: bool = True,
) -> Outcome:
    """`variables` are added to the environment."""
    arguments = [binary(), command, *flags(options), "--", *map(str, operands)]
    # A file cannot fill up, as a second pipe could while the first is being read.
    with tempfile.TemporaryFile() as stdout:
        with subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, **(variables or {})},
            encoding="utf-8",
            errors="replace",
        ) as process:
            messages = follow(process, echoes)
        if echoes:
            warn_of(messages)
        stdout.seek(0)
        return Outcome(process.returncode, stdout.read().decode(), messages)


def warn_of(messages: list[str]) -> None:
    """A test runner hides what is printed, but lists warnings."""
    for message in messages:
        if message.startswith(WARNING):
            warnings.warn(message.removeprefix(WARNING).strip(), stacklevel=4)


@functools.cache
def binary() -> str:
    """The one that was installed with this package, which need not be on the PATH."""
    for file in importlib.metadata.files("repeval") or []:
        if file.name in ("repeval", "repeval.exe"):
            return str(file.locate())
    raise RepevalError("the package lacks its program; install it again")


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, (list, tuple)):
            yield from (f"{flag}={item}" for item in value)
        else:
            yield f"{flag}={value}"


def follow(process: subprocess.Popen[str], echoes: bool) -> list[str]:
    """Its messages, until it ends."""
    messages: list[str] = []

    def read_on() -> None:
        for line in process.stderr or []:
            messages.append(line)
            if echoes and not line.startswith(WARNING):
                print(line, end="", file=sys.stderr, flush=True)

    try:
        try:
            read_on()
        except KeyboardInterrupt:
            # A terminal and a notebook interrupt the program too, which then stores
            # the replies that have been paid for.
            read_on()
            raise
    except BaseException:
        process.terminate()
        raise
    return messages
