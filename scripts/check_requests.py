"""Holds what repeval sends against the types and paths of the vendors' own SDKs."""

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
from sdk_addresses import CLOUD_CALLS
from sdk_types import CHECKS

DOCUMENT = "the document"
ARGUMENTS = {"id": "d"}
FUNCTION = {"name": "fetch", "arguments": json.dumps(ARGUMENTS)}
# It is no JSON, and so draws a repair.
PROSE = "no"
PNG_SIGNATURE_IN_BASE64 = "iVBORw0KGgo"
ANTHROPIC_PATHS = ("/messages", ":rawPredict", ":streamRawPredict")
WITHOUT_JSON_OBJECT = ("anthropic/", "bedrock/", "vertex/claude")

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


def converse_reply(calls_tool: bool) -> Any:
    call = {"toolUse": {"toolUseId": "c", "name": "fetch", "input": ARGUMENTS}}
    content = [call if calls_tool else {"text": PROSE}]
    return {"output": {"message": {"content": content}}, "stopReason": "end_turn"}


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
    elif path.endswith(ANTHROPIC_PATHS):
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
    is_offered = "fetch" in json.dumps(body.get("tools") or body.get("toolConfig"))
    calls_tool = is_offered and DOCUMENT not in json.dumps(body)
    if path.endswith(ANTHROPIC_PATHS):
        return anthropic_reply(calls_tool)
    if path.endswith("/converse"):
        return converse_reply(calls_tool)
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


def table_of(name: str, model: str, address: str) -> str:
    provider, model_id = model.split("/")
    return model_table(name, provider, address, model_id)


def run_suite(folder: Path, name: str) -> list[Any]:
    """The bodies of the run's requests."""
    run = name.replace("/", "-") + ".db"
    repeval(folder, "run", ".", "--out", run)
    calls = rows(folder, run, "calls")
    for call in calls:
        is_stream = call["response"].startswith("data:")
        is_as_asked = is_stream == call["condition"].startswith("streamed")
        require(is_as_asked and call["state"] == "replied", f"{run}: {call}")
    return [json.loads(call["request"]) for call in calls]


def requests_in_each_mode(model: str, address: str, folder: Path) -> list[Any]:
    """Plain and streamed, with tools, repairs, and the answer forced and not."""
    modes = ["prompt_only", "json_schema", "strict_tool"]
    if not model.startswith(WITHOUT_JSON_OBJECT):
        modes.append("json_object")
    manifest = table_of("forced", model, address)
    manifest += table_of("free", model, address) + "force_tool = false\n"
    manifest += "[tools.fetch]\nkind = 'documents'\n"
    for mode in modes:
        settings = f"output = '{mode}'\nrepairs = 1\n"
        manifest += f"[conditions.{mode}]\n{settings}"
        if not model.startswith("bedrock/"):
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
    return run_suite(folder, model)


def request_with_files_and_functions(model: str, address: str, folder: Path) -> Any:
    shutil.copy(ROOT / "suites" / "invoices" / "documents" / "scan.png", folder)
    attachments = ["scan.png"]
    if not model.startswith("groq/"):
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
    manifest = table_of("m", model, address)
    manifest += "[conditions.c]\noutput = 'tool_calls'"
    write_suite(folder, manifest, schema=True, tasks=[task])

    [body] = run_suite(folder, f"{model}-files")
    has_image = PNG_SIGNATURE_IN_BASE64 in json.dumps(body)
    require(has_image, f"{model}: the image was not sent")
    return body


def check(model: str, address: str, folder: Path) -> None:
    fits = CHECKS[model]
    bodies = requests_in_each_mode(model, address, folder)
    bodies.append(request_with_files_and_functions(model, address, folder))
    for body in bodies:
        require(fits(body), f"{model}: the SDK's types refuse {json.dumps(body)}")

    misspelled = json.loads(json.dumps(bodies[0]).replace('"role"', '"roll"'))
    require(not fits(misspelled), f"{model}: the check accepts a misspelled field")
    print(f"{model}: {len(bodies)} request bodies fit the SDK's types")


def check_addresses(folder: Path) -> None:
    """Each cloud's SDK and repeval are given one model, and must post to one path."""
    paths: list[str] = []

    def note(path: str, body: Any) -> Answer:
        paths.append(path)
        return answer(path, body)

    with serve(note) as address:
        for model, call_with_sdk in CLOUD_CALLS.items():
            provider, model_id = model.split("/", 1)
            call_with_sdk(address, model_id)
            manifest = model_table("m", provider, address, model_id)
            write_suite(folder, manifest, True, [{"id": "t", "input": {"text": "x"}}])
            repeval(folder, "run", ".")
            theirs, ours = paths[-2:]
            require(ours == theirs, f"{model}: we post to {ours}, the SDK to {theirs}")
            print(f"{model}: posted to the SDK's path")


def main() -> None:
    with scratch_folder() as folder, serve(answer) as address:
        for model in CHECKS:
            check(model, f"{address}/v1", folder)
        check_addresses(folder)


if __name__ == "__main__":
    main()
