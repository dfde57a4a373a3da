"""Tells whether a request's body fits the types of its vendor's own Python SDK."""

import json
import types
import typing
from collections.abc import Callable, Iterable
from typing import Any

import botocore.session  # type: ignore[import-untyped]
import typing_extensions
from anthropic.types.message_create_params import (
    MessageCreateParamsNonStreaming,
    MessageCreateParamsStreaming,
)
from botocore.validate import ParamValidator  # type: ignore[import-untyped]
from google.genai import types as gemini
from groq.types.chat.completion_create_params import CompletionCreateParams
from openai.types.chat.completion_create_params import (
    CompletionCreateParamsNonStreaming,
    CompletionCreateParamsStreaming,
)
from openai.types.responses.response_create_params import (
    ResponseCreateParamsNonStreaming,
    ResponseCreateParamsStreaming,
)

CHAT = CompletionCreateParamsNonStreaming | CompletionCreateParamsStreaming
RESPONSES = ResponseCreateParamsNonStreaming | ResponseCreateParamsStreaming
MESSAGES = MessageCreateParamsNonStreaming | MessageCreateParamsStreaming
VERTEX_VERSION = "vertex-2023-10-16"

# Gemini's SDK has no type for a whole body. These are for its fields, or their items.
GEMINI_FIELDS: dict[str, Any] = {
    "systemInstruction": gemini.Content,
    "contents": gemini.Content,
    "generationConfig": gemini.GenerationConfig,
    "tools": gemini.Tool,
    "toolConfig": gemini.ToolConfig,
}


def fits(value: Any, kind: Any) -> bool:
    """Stricter than pydantic: it reads every iterable, and refuses unknown keys."""
    origin = typing.get_origin(kind)
    arguments = typing.get_args(kind)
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
        _key_kind, value_kind = arguments
        return isinstance(value, dict) and all_fit(value.values(), value_kind)
    if is_sequence(origin):
        return isinstance(value, list) and all_fit(value, arguments[0])
    if typing_extensions.is_typeddict(kind):
        return isinstance(value, dict) and fits_typed_dict(value, kind)
    return type(value) is kind or (kind is float and type(value) is int)


def all_fit(values: Iterable[Any], kind: Any) -> bool:
    return all(fits(value, kind) for value in values)


def is_sequence(origin: Any) -> bool:
    # Each SDK has a `SequenceNotStr` of its own.
    name = getattr(origin, "__name__", "")
    return origin in (list, Iterable) or name == "SequenceNotStr"


def fits_typed_dict(value: dict[str, Any], kind: Any) -> bool:
    fields = typing.get_type_hints(kind, include_extras=True)
    required = {
        name
        for name, field in fields.items()
        if typing.get_origin(field) is typing.Required
    }
    if not required <= value.keys() <= fields.keys():
        return False
    return all(fits(item, fields[name]) for name, item in value.items())


def fits_gemini(body: Any) -> bool:
    try:
        for name, value in body.items():
            items = value if isinstance(value, list) else [value]
            for item in items:
                GEMINI_FIELDS[name].model_validate_json(json.dumps(item))
    except (KeyError, ValueError):
        return False
    return True


def fits_anthropic(body: Any) -> bool:
    # The SDK describes the newest API version, which has no temperature. repeval asks
    # for 2023-06-01, which has.
    rest = {name: value for name, value in body.items() if name != "temperature"}
    return fits(rest, MESSAGES)


def fits_claude_on_vertex(body: Any) -> bool:
    """The SDK moves the model into the address, and adds the version."""
    rest = dict(body)
    if "model" in rest or rest.pop("anthropic_version", None) != VERTEX_VERSION:
        return False
    return fits_anthropic({**rest, "model": "m"})


def fits_converse(body: Any) -> bool:
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    shape = service.operation_model("Converse").input_shape
    return not ParamValidator().validate({**body, "modelId": "m"}, shape).has_errors()


# By `PROVIDER/MODEL`.
CHECKS: dict[str, Callable[[Any], bool]] = {
    "openai/m": lambda body: fits(body, CHAT),
    "azure/m": lambda body: fits(body, CHAT),
    "groq/m": lambda body: fits(body, CompletionCreateParams),
    "openai-responses/m": lambda body: fits(body, RESPONSES),
    "anthropic/m": fits_anthropic,
    "gemini/m": fits_gemini,
    "bedrock/anthropic.m": fits_converse,
    "vertex/gemini-m": fits_gemini,
    "vertex/claude-m": fits_claude_on_vertex,
}
