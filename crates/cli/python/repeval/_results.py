"""A run and a comparison. Each asks the program anew for whatever it shows."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from repeval._program import execute

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack

    from repeval._options import (
        File,
        RescoreOptions,
        ResumeOptions,
        Table,
        ViewOptions,
    )


@dataclass(frozen=True)
class Run:
    """A run file, read under one scoring. `None` stands for the frozen one."""

    path: Path
    scoring: str | None = None

    def table(
        self, name: Table = "trials", **options: Unpack[ViewOptions]
    ) -> list[dict[str, Any]]:
        """The rows of `repeval export`. Money is a decimal string."""
        lines = self._read("export", table=name, format="jsonl", **options)
        # `splitlines` would also split at characters that JSON allows in a string.
        return [json.loads(line) for line in lines.split("\n") if line]

    def to_pandas(
        self, name: Table = "trials", **options: Unpack[ViewOptions]
    ) -> pandas.DataFrame:
        """That table, with money as floats, and a column `tags.NAME` for each tag."""
        import pandas

        rows = self.table(name, **options)
        for row in rows:
            tags = row.get("tags", {}) | row.get("cell_tags", {})
            row.update({f"tags.{tag}": value for tag, value in tags.items()})
        frame = pandas.DataFrame(rows)
        for column in frame.columns:
            if column.endswith("_usd"):
                frame[column] = frame[column].astype(float)
        return frame

    def report(self, **options: Unpack[ViewOptions]) -> dict[str, Any]:
        """Every figure of the report, as in its JSON."""
        return dict(json.loads(self._read("report", format="json", **options)))

    def save(self, path: File, **options: Unpack[ViewOptions]) -> None:
        """Writes the report, in the format that the path's ending names."""
        self._read("report", output=path, **options)

    def gate(self, gate: str, *more: str, allow_errors: bool = False) -> None:
        """Raises `GateFailed` unless every gate holds, such as "success>=0.9"."""
        __tracebackhide__ = True
        self._read("report", gate=[gate, *more], allow_errors=allow_errors)

    def resume(self, **options: Unpack[ResumeOptions]) -> Run:
        """Finishes the run."""
        execute("resume", [self.path], options).check(self)
        return self

    def rescore(self, **options: Unpack[RescoreOptions]) -> Run:
        """Judges the stored replies again. Returns the run under the new scoring."""
        execute("rescore", [self.path], {"scoring": self.scoring, **options}).check()
        newest = Run(self.path, "latest").report()["scoring"]["name"]
        return Run(self.path, newest)

    def where(self, choices: Mapping[str, str] | None = None, /, **more: str) -> str:
        """A part of the run, as a side for `compare`: `where(condition="schema")`."""
        chosen = {**(choices or {}), **more}
        if self.scoring is not None:
            chosen.setdefault("scoring", self.scoring)
        narrowing = ",".join(f"{key}={value}" for key, value in chosen.items())
        return f"{self.path}:{narrowing}" if chosen else str(self.path)

    def __str__(self) -> str:
        return self._read("report")

    def _repr_html_(self) -> str:
        return framed(self._read("report", format="html"))

    def _read(self, command: str, **options: object) -> str:
        __tracebackhide__ = True
        outcome = execute(command, [self.path], {"scoring": self.scoring, **options})
        return outcome.check(self).stdout


@dataclass(frozen=True)
class Comparison:
    """What `repeval compare` found."""

    #: The answer in one sentence.
    answer: str
    #: Every figure, as in its JSON.
    figures: dict[str, Any] = field(repr=False)
    _sides: list[str] = field(repr=False)
    _options: Mapping[str, object] = field(repr=False)

    def save(self, path: File) -> None:
        """Writes it, in the format that the path's ending names."""
        self._read(output=path)

    def __str__(self) -> str:
        return self._read()

    def _repr_html_(self) -> str:
        return framed(self._read(format="html"))

    def _read(self, **options: object) -> str:
        given = {**self._options, **options}
        return execute("compare", self._sides, given, echoes=False).check().stdout


def framed(page: str) -> str:
    """The frame keeps the page's styles and script from the notebook."""
    return (
        '<iframe title="repeval" sandbox="allow-scripts"'
        ' style="width: 100%; height: 48em; border: 0"'
        f' srcdoc="{html.escape(page)}"></iframe>'
    )
