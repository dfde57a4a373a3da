"""Writes what a caller has in memory as files, which is how the program takes it."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from repeval._errors import InputError
from repeval._options import File


@runtime_checkable
class Frame(Protocol):
    """A pandas DataFrame."""

    def to_json(self, *arguments: Any, **options: Any) -> Any: ...


Records = File | Iterable[Mapping[str, Any]] | Frame
#: A JSON Schema, its file, or a Pydantic class.
Schema = File | Mapping[str, Any] | type

# The most that pandas writes.
FLOAT_DIGITS = 15


def records_file(records: Records, path: Path) -> Path:
    """Their own file if they have one, and else `path`."""
    if isinstance(records, (str, os.PathLike)):
        return Path(records)
    if isinstance(records, Frame):
        records.to_json(
            path,
            orient="records",
            lines=True,
            date_format="iso",
            double_precision=FLOAT_DIGITS,
        )
        return path
    with path.open("w") as file:
        for record in records:
            file.write(json.dumps(record, default=as_json) + "\n")
    return path


def schema_file(schema: Schema | None, path: Path) -> Path | None:
    """Its own file if it has one, and else `path`."""
    if schema is None:
        return None
    if isinstance(schema, (str, os.PathLike)):
        return Path(schema)
    if hasattr(schema, "model_json_schema"):
        schema = schema.model_json_schema(mode="serialization")
    if not isinstance(schema, Mapping):
        raise InputError(
            f"the schema {schema!r} is no Pydantic class, dict or path; "
            "for another type, pass pydantic.TypeAdapter(TYPE).json_schema()"
        )
    path.write_text(json.dumps(schema, default=as_json))
    return path


def as_json(value: Any) -> Any:
    """A value that the `json` module does not know, as one that it does."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise InputError(f"{value!r} is no JSON; pass text, numbers, lists and dicts")
