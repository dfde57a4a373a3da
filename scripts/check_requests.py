"""Holds the bodies that repeval sends against the types of the vendors' own SDKs."""

import json
import shutil
from pathlib import Path
from typing import Any

from harness import (
    ROOT,
    Answer,
    model_table,
    repeval,
    require,
    rows,
    scratch_folder,
    serve,
    write_suite,
)
from sdk_types import CHECKS

DOCUMENT = "the document"
ARGUMENTS = {"id": "d"}
FUNCTION = {"name": "fetch", "arguments": json.dumps(ARGUMENTS)}
# It is no JSON, and so draws a repair.
PROSE = "no"
PNG_SIGNATURE_IN_BASE64 = "iVBORw0KGgo"

CONVERSING_FAMILY = """system = 'prompt.md'
tools = ['fetch']
messages = [
  { role = 'user', template = 'prompt.md' },
  { role = 'assistant', template = 'prompt.md' },
]"""


def anthropic_reply(calls_tool: bool) -> Any:
    call = {"type": "tool_use", "id": "c", "name": "fetch", "input": ARGUMENTS}
    text = {"type": "text", "text": PROSE}
    return {"content": [call if calls_tool else text], "stop_reason": "end_turn"}


def gemini_reply(calls_tool: bool) -> Any:
    call = {
        "functionCall": {"name": "fetch", "args": ARGUMENTS},
        "thoughtSignature": "c2ln",
    }
    text = {"text": PROSE}
    return {"candidates": [{"content": {"parts": [call if calls_tool else text]}}]}


def responses_reply(calls_tool: bool) -> Any:
    call = {"type": "function_call", "call_id": "c", **FUNCTION}
    text = {"type": "message", "content": [{"type": "output_text", "text": PROSE}]}
    return {"output": [call if calls_tool else text]}


def chat_completions_reply(calls_tool: bool) -> Any:
    message: dict[str, Any] = {"role": "assistant"}
    if calls_tool:
        message["tool_calls"] = [{"id": "c", "type": "function", "function": FUNCTION}]
    else:
        message["content"] = PROSE
    return {"choices": [{"message": message}]}


def as_stream(path: str, reply: Any) -> bytes:
    """The events that add up to `reply`, with a call's arguments in two fragments."""
    head, tail = FUNCTION["arguments"][:4], FUNCTION["arguments"][4:]
    events = [reply]
    if path.endswith("/responses"):
        events = [{"type": "response.completed", "response": reply}]
    elif path.endswith("/messages"):
        [block] = reply["content"]
        fragments = [head, tail] if block["type"] == "tool_use" else []
        deltas: list[Any] = [{"partial_json": fragment} for fragment in fragments]
        events = [
            {"type": "content_block_start", "content_block": block},
            *({"type": "content_block_delta", "delta": delta} for delta in deltas),
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        ]
    elif path.endswith("/completions"):
        message = reply["choices"][0]["message"]
        deltas = [message]
        if "tool_calls" in message:
            first = {**message["tool_calls"][0], "index": 0}
            first["function"] = {**FUNCTION, "arguments": head}
            second = {"index": 0, "function": {"arguments": tail}}
            deltas = [{"tool_calls": [call]} for call in (first, second)]
        events = [{"choices": [{"delta": delta}]} for delta in deltas]
        events.append({"choices": [{"finish_reason": "stop"}]})
    else:
        reply["candidates"][0]["finishReason"] = "STOP"
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


def plain_reply(path: str, body: Any) -> Any:
    """Calls the tool once where it is offered, and then writes prose."""
    is_offered = "fetch" in json.dumps(body.get("tools", []))
    calls_tool = is_offered and DOCUMENT not in json.dumps(body)
    if path.endswith("/messages"):
        return anthropic_reply(calls_tool)
    if "/models/" in path:
        return gemini_reply(calls_tool)
    if path.endswith("/responses"):
        return responses_reply(calls_tool)
    return chat_completions_reply(calls_tool)


def answer(path: str, body: Any) -> Answer:
    reply = plain_reply(path, body)
    if body.get("stream") or path.endswith(":streamGenerateContent?alt=sse"):
        return Answer(as_stream(path, reply))
    return Answer(reply)


def run_suite(folder: Path, run: str) -> list[Any]:
    """The bodies of the run's requests."""
    repeval(folder, "run", ".", "--out", run)
    calls = rows(folder, run, "calls")
    for call in calls:
        is_stream = call["response"].startswith("data:")
        is_as_asked = is_stream == call["condition"].startswith("streamed")
        require(is_as_asked and call["state"] == "replied", f"{run}: {call}")
    return [json.loads(call["request"]) for call in calls]


def requests_in_each_mode(provider: str, address: str, folder: Path) -> list[Any]:
    """Plain and streamed, with tools, repairs, and the answer forced and not."""
    modes = ["prompt_only", "json_schema", "strict_tool"]
    if provider != "anthropic":
        modes.append("json_object")
    manifest = model_table("forced", provider, address)
    manifest += model_table("free", provider, address) + "force_tool = false\n"
    manifest += "[tools.fetch]\nkind = 'documents'\n"
    for mode in modes:
        settings = f"output = '{mode}'\nrepairs = 1\n"
        manifest += f"[conditions.{mode}]\n{settings}"
        manifest += f"[conditions.streamed_{mode}]\n{settings}stream = true\n"

    tasks = [
        {"id": "with", "input": {"text": "JSON"}, "documents": {"d": DOCUMENT}},
        {"id": "without", "input": {"text": "JSON"}, "tools": False},
    ]
    schema = {
        "type": "object",
        "properties": {"a": {"type": "string"}},
        "required": ["a"],
    }
    write_suite(folder, manifest, schema, tasks, CONVERSING_FAMILY)
    return run_suite(folder, f"{provider}.db")


def request_with_files_and_functions(provider: str, address: str, folder: Path) -> Any:
    shutil.copy(ROOT / "suites" / "invoices" / "documents" / "scan.png", folder)
    attachments = ["scan.png"]
    if provider != "groq":
        (folder / "a.pdf").write_text("%PDF-1.4")
        attachments.append("a.pdf")
    task = {
        "id": "t",
        "input": {"text": "x"},
        "messages": [
            {"role": "user", "content": "a"},
            {"role": "assistant", "content": "b"},
        ],
        "attachments": attachments,
        "tools": [{"name": "a.b", "description": "d"}],
    }
    manifest = model_table("m", provider, address)
    manifest += "[conditions.c]\noutput = 'tool_calls'"
    write_suite(folder, manifest, schema=True, tasks=[task])

    [body] = run_suite(folder, f"{provider}-files.db")
    has_image = PNG_SIGNATURE_IN_BASE64 in json.dumps(body)
    require(has_image, f"{provider}: the image was not sent")
    return body


def check(provider: str, address: str, folder: Path) -> None:
    fits = CHECKS[provider]
    bodies = requests_in_each_mode(provider, address, folder)
    bodies.append(request_with_files_and_functions(provider, address, folder))
    for body in bodies:
        require(fits(body), f"{provider}: the SDK's types refuse {json.dumps(body)}")

    misspelled = json.loads(json.dumps(bodies[0]).replace('"role"', '"roll"'))
    require(not fits(misspelled), f"{provider}: the check accepts a misspelled field")
    print(f"{provider}: {len(bodies)} request bodies fit the SDK's types")


def main() -> None:
    with scratch_folder() as folder, serve(answer) as address:
        for provider in CHECKS:
            check(provider, f"{address}/v1", folder)


if __name__ == "__main__":
    main()
