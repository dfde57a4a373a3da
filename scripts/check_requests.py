"""Holds the bodies that repeval sends against the request types of the vendors' own Python SDKs."""

import collections.abc
import json
import shutil
import tempfile
import types
import typing
from pathlib import Path
from typing import Any

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai import types as gemini
from groq.types.chat.completion_create_params import CompletionCreateParams as GroqParams
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from harness import ROOT, repeval, require, rows, serve, write_suite

ARGUMENTS = {"id": "d"}


def fits(value: Any, kind: Any) -> bool:
    """Stricter than pydantic is with these types: it reads every iterable, and refuses unknown keys."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (Any, object):
        return True
    if isinstance(kind, typing_extensions.TypeAliasType):
        return fits(value, kind.__value__)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    if origin in (list, collections.abc.Iterable) or getattr(origin, "__name__", "") == "SequenceNotStr":
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(kind):
        fields = typing.get_type_hints(kind, include_extras=True)
        required = {name for name, field in fields.items() if typing.get_origin(field) is typing.Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= fields.keys()
            and all(fits(item, fields[name]) for name, item in value.items())
        )
    return type(value) is kind or (kind is float and type(value) is int)


def fits_gemini(body: Any) -> bool:
    parts: dict[str, Any] = {
        "systemInstruction": gemini.Content,
        "contents": gemini.Content,
        "generationConfig": gemini.GenerationConfig,
        "tools": gemini.Tool,
        "toolConfig": gemini.ToolConfig,
    }
    try:
        for name, value in body.items():
            for item in value if isinstance(value, list) else [value]:
                parts[name].model_validate_json(json.dumps(item))
    except (KeyError, ValueError):
        return False
    return True


def fits_anthropic(body: Any) -> bool:
    # The SDK describes the newest API version, which has no temperature. repeval asks for 2023-06-01, which has.
    return fits({name: value for name, value in body.items() if name != "temperature"}, MessageCreateParamsNonStreaming)


CHECKS: dict[str, collections.abc.Callable[[Any], bool]] = {
    "openai": lambda body: fits(body, CompletionCreateParamsNonStreaming),
    "azure": lambda body: fits(body, CompletionCreateParamsNonStreaming),
    "groq": lambda body: fits(body, GroqParams),
    "openai-responses": lambda body: fits(body, ResponseCreateParamsNonStreaming),
    "anthropic": fits_anthropic,
    "gemini": fits_gemini,
}


def answer(path: str, body: Any) -> tuple[int, Any]:
    """Calls the tool once where it is offered, and then writes text that draws a repair."""
    calls = "fetch" in json.dumps(body.get("tools", [])) and "the document" not in json.dumps(body)
    if path.endswith("/messages"):
        block = {"type": "tool_use", "id": "c", "name": "fetch", "input": ARGUMENTS}
        return 200, {"content": [block if calls else {"type": "text", "text": "no"}], "stop_reason": "end_turn"}
    if path.endswith(":generateContent"):
        part = {"functionCall": {"name": "fetch", "args": ARGUMENTS}, "thoughtSignature": "c2ln"}
        return 200, {"candidates": [{"content": {"parts": [part if calls else {"text": "no"}]}}]}
    function = {"name": "fetch", "arguments": json.dumps(ARGUMENTS)}
    if path.endswith("/responses"):
        message = {"type": "message", "content": [{"type": "output_text", "text": "no"}]}
        return 200, {"output": [{"type": "function_call", "call_id": "c", **function} if calls else message]}
    turn = {"tool_calls": [{"id": "c", "type": "function", "function": function}]} if calls else {"content": "no"}
    return 200, {"choices": [{"message": {"role": "assistant", **turn}}]}


def requests_of(provider: str, address: str, folder: Path) -> list[Any]:
    modes = ["prompt_only", "json_schema", "strict_tool"] + ([] if provider == "anthropic" else ["json_object"])
    route = f"provider = '{provider}'\nmodel = 'm'\nbase_url = '{address}/v1'\n"
    manifest = f"[models.forced]\n{route}[models.free]\n{route}force_tool = false\n[tools.fetch]\nkind = 'documents'\n"
    manifest += "".join(f"[conditions.{mode}]\noutput = '{mode}'\nrepairs = 1\n" for mode in modes)
    tasks = [
        {"id": "with", "input": {"text": "JSON"}, "documents": {"d": "the document"}},
        {"id": "without", "input": {"text": "JSON"}, "tools": False},
    ]
    shot = "[{ role = 'user', template = 'prompt.md' }, { role = 'assistant', template = 'prompt.md' }]"
    schema = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
    write_suite(folder, manifest, schema, tasks, f"system = 'prompt.md'\ntools = ['fetch']\nmessages = {shot}")
    repeval(folder, "run", ".", "--out", f"{provider}.db")
    return [json.loads(call["request"]) for call in rows(folder, f"{provider}.db", "calls")]


def requests_with_files_and_functions(provider: str, address: str, folder: Path) -> list[Any]:
    shutil.copy(ROOT / "suites" / "invoices" / "documents" / "scan.png", folder)
    (folder / "a.pdf").write_text("%PDF-1.4")
    task = {
        "id": "t",
        "input": {"text": "x"},
        "messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}],
        "attachments": ["scan.png"] + ([] if provider == "groq" else ["a.pdf"]),
        "tools": [{"name": "a.b", "description": "d"}],
    }
    route = f"[models.m]\nprovider = '{provider}'\nmodel = 'm'\nbase_url = '{address}/v1'\n"
    write_suite(folder, route + "[conditions.c]\noutput = 'tool_calls'", True, [task])
    repeval(folder, "run", ".", "--out", f"{provider}-files.db")
    [call] = rows(folder, f"{provider}-files.db", "calls")
    require("iVBORw0KGgo" in call["request"], f"{provider}: the image was not sent")
    return [json.loads(call["request"])]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serve(answer) as address:
        for provider, check in CHECKS.items():
            bodies = requests_of(provider, address, Path(folder))
            bodies += requests_with_files_and_functions(provider, address, Path(folder))
            for body in bodies:
                require(check(body), f"{provider}: the SDK's types refuse {json.dumps(body)}")
            spoiled = json.loads(json.dumps(bodies[0]).replace('"role"', '"roll"'))
            require(not check(spoiled), f"{provider}: the check accepts a misspelled field")
            print(f"{provider}: {len(bodies)} request bodies fit the SDK's types")


if __name__ == "__main__":
    main()
