"""Calls the user's function for repeval. It needs only the standard library.

    serve MODULE:FUNCTION   answers each line of JSON on stdin with a line on stdout
    describe MODULE:NAME    prints a class's JSON Schema, or a function's and its input

It is given to the interpreter as text, so it is never a file on the user's machine.
"""

# Whatever the user's code raises is reported, so it is caught blindly.
# ruff: noqa: BLE001

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import importlib
import inspect
import json
import os
import sys
import traceback
import typing
from collections.abc import Mapping
from typing import Any, BinaryIO


def main() -> None:
    task, name = sys.argv[1:]
    del sys.argv[1:]
    requests, answers = take_streams()
    sys.path.insert(0, os.getcwd())
    try:
        subject = load(name)
        if task == "describe":
            send(answers, describe(subject))
            return
        function = Function(subject)
    except Exception as error:
        print_traceback(error)
        sys.exit(1)

    send(answers, {"ready": True})
    for line in requests:
        send(answers, function.answer(json.loads(line)))


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Moves stdin and stdout out of reach, also of C code and of child processes."""
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, answers


def send(answers: BinaryIO, value: object) -> None:
    answers.write(json.dumps(value).encode() + b"\n")
    answers.flush()


def load(name: str) -> Any:
    module, _, path = name.partition(":")
    found = importlib.import_module(module)
    for attribute in path.split("."):
        found = getattr(found, attribute)
    return found


def print_traceback(error: BaseException) -> None:
    """Leaves out the first frames, which are this program's and the importer's."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals["__name__"].startswith(
        ("__main__", "importlib")
    ):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


class Function:
    """The user's function, and how an input becomes its arguments."""

    def __init__(self, function: Any) -> None:
        if not callable(function):
            raise TypeError(f"{function!r} is not a function")
        self.function = function
        self.types = types_of(function)
        self.loop: Any = None
        try:
            parameters = dict(inspect.signature(function).parameters)
        except ValueError:
            # A function that is written in C may have no signature.
            only = inspect.Parameter("input", inspect.Parameter.POSITIONAL_ONLY)
            parameters = {only.name: only}
        self.takes_request = "request" in parameters and not is_record(
            self.types.get("request")
        )
        if self.takes_request:
            del parameters["request"]
        self.parameters = list(parameters.values())

    def answer(self, request: dict[str, Any]) -> dict[str, str]:
        try:
            result = self.call(request)
            if inspect.isawaitable(result):
                result = self.wait_for(result)
            return {"output": as_text(result)}
        # `sys.exit` in the function is a failure of this trial, like any other.
        except BaseException as error:
            print_traceback(error)
            words = " ".join(str(error).split())
            return {"error": f"{type(error).__name__}: {words}"[:900]}

    def call(self, request: dict[str, Any]) -> Any:
        given = request["input"]
        named = {"request": request} if self.takes_request else {}
        if not self.parameters:
            return self.function(**named)
        if self.wants_fields(given):
            for parameter in self.parameters:
                name = parameter.name
                if name in given:
                    named[name] = as_type(given[name], self.types.get(name))
            return self.function(**named)

        first = self.parameters[0]
        argument = as_type(given, self.types.get(first.name))
        if first.kind in (first.POSITIONAL_OR_KEYWORD, first.KEYWORD_ONLY) and named:
            # `request` may stand before it.
            return self.function(**{first.name: argument}, **named)
        return self.function(argument, **named)

    def wants_fields(self, given: object) -> bool:
        """Whether the input as a whole could not be its one argument."""
        if not isinstance(given, dict):
            return False
        first = self.parameters[0].name
        is_named = self.types.get(first) is str and first in given
        return is_named or len(required(self.parameters)) > 1

    def input_fields(self) -> list[inspect.Parameter]:
        """Empty where it takes the input whole, and does not say what is in it."""
        if not self.parameters:
            return []
        first = self.types.get(self.parameters[0].name)
        if first is str or len(required(self.parameters)) > 1:
            return self.parameters
        if isinstance(first, type) and is_record(first):
            return list(inspect.signature(first).parameters.values())
        return []

    def wait_for(self, awaitable: Any) -> Any:
        """All calls share one loop, since a client that was made in it needs it."""
        if self.loop is None:
            # This import is slow, and most functions do not need it.
            import asyncio

            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)
        return self.loop.run_until_complete(awaitable)


def required(parameters: list[inspect.Parameter]) -> list[str]:
    return [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def types_of(function: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function, include_extras=True)
    except Exception:
        # An annotation may name what is imported only for a type checker.
        return {}


def is_record(wanted: Any) -> bool:
    is_pydantic = hasattr(wanted, "model_validate") or hasattr(wanted, "parse_obj")
    return is_pydantic or dataclasses.is_dataclass(wanted)


def as_type(value: Any, wanted: Any) -> Any:
    """The value as the function's annotation wants it."""
    if hasattr(wanted, "model_validate"):
        return wanted.model_validate(value)
    if hasattr(wanted, "parse_obj"):
        return wanted.parse_obj(value)
    if isinstance(value, dict):
        if isinstance(wanted, type) and dataclasses.is_dataclass(wanted):
            return wanted(**value)
        if wanted is str and len(value) == 1:
            return next(iter(value.values()))
    return value


def as_text(result: object) -> str:
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    if isinstance(result, str) and not isinstance(result, enum.Enum):
        return result
    return json.dumps(result, default=as_json, ensure_ascii=False)


def as_json(value: Any) -> Any:
    """A value that the `json` module does not know, as one that it does."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if hasattr(value, "parse_obj"):
        return json.loads(value.json(by_alias=True))
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: getattr(value, field.name) for field in fields}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike) or type(value).__name__ == "UUID":
        return str(value)
    raise TypeError(f"the function returned a {type(value).__name__}, which is no JSON")


def describe(subject: Any) -> dict[str, Any]:
    if isinstance(subject, type):
        return {"schema": schema_of(subject)}
    function = Function(subject)
    fields = function.input_fields()
    return {
        "schema": schema_of(function.types.get("return")),
        "takes": [field.name for field in fields],
        "needs": required(fields),
    }


def schema_of(described: Any) -> Any:
    """Null without a type, or without Pydantic."""
    if hasattr(described, "model_json_schema"):
        return described.model_json_schema(mode="serialization")
    if described is None:
        return None
    try:
        pydantic = importlib.import_module("pydantic")
    except ImportError:
        return None
    if hasattr(pydantic, "TypeAdapter"):
        return pydantic.TypeAdapter(described).json_schema(mode="serialization")
    return pydantic.schema_of(described)


main()
