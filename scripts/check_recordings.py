"""Replays recorded responses to repeval and to the vendors' own Python SDKs, and compares what each reads.

Usage: check_recordings.py FILE, where each line is {id, api, status, body} and an error's id is error-CLASS-NN.
"""

import json
import sys
import tempfile
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import anthropic
import openai
from google import genai

from harness import repeval, require, rows, serve, write_suite

PROVIDERS = {"openai-chat": "openai"}

ERROR_CLASSES = {
    "auth": "bad_key",
    "model": "unknown_model",
    "param": "setting_refused",
    "rate": "rate limited",
    "context": "request_rejected",
    "generation": "replied",
}

STOPS = {
    "truncated": ["length", "max_tokens", "MAX_TOKENS", "max_output_tokens", "model_context_window_exceeded"],
    "filtered": ["content_filter", "SAFETY", "MODEL_ARMOR"],
    "refusal": ["refusal"],
    "done": ["stop", "end_turn", "stop_sequence", "STOP", "completed", ""],
}


@dataclass
class Reading:
    text: str | None
    stop: str | None
    tool_calls: list[tuple[str, Any]]
    input_tokens: int | None
    output_tokens: int | None


def reading(text: str, reason: str | None, calls: list[tuple[str, Any]], tokens: tuple[Any, Any]) -> Reading:
    stop = next((stop for stop, reasons in STOPS.items() if (reason or "") in reasons), "other")
    return Reading(text, "tool_call" if calls and stop in ("done", "other") else stop, calls, *tokens)


def parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def read_chat(address: str) -> Reading:
    reply: Any = openai.OpenAI(base_url=address, api_key="k").chat.completions.create(model="m", messages=[])
    choice, usage = reply.choices[0], reply.usage
    content = choice.message.refusal or choice.message.content or ""
    text = content if isinstance(content, str) else "".join(p["text"] for p in content if p["type"] == "text")
    calls = [(call.function.name, parsed(call.function.arguments or "{}")) for call in choice.message.tool_calls or []]
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    return reading(text, reason, calls, (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None))


def read_responses(address: str) -> Reading:
    reply: Any = openai.OpenAI(base_url=address, api_key="k").responses.create(model="m", input="")
    parts = [part for item in reply.output if item.type == "message" for part in item.content]
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    calls = [(item.name, parsed(item.arguments)) for item in reply.output if item.type == "function_call"]
    reason = "refusal" if refusal else reply.incomplete_details.reason if reply.incomplete_details else reply.status
    tokens = (reply.usage.input_tokens, reply.usage.output_tokens) if reply.usage else (None, None)
    return reading(refusal or reply.output_text, reason, calls, tokens)


def read_anthropic(address: str) -> Reading:
    reply: Any = anthropic.Anthropic(base_url=address, api_key="k").messages.create(
        model="m", max_tokens=1, messages=[]
    )
    usage = reply.usage
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    calls = [(block.name, block.input) for block in reply.content if block.type == "tool_use"]
    text = "".join(block.text for block in reply.content if block.type == "text")
    return reading(text, reply.stop_reason, calls, (usage.input_tokens + cached, usage.output_tokens))


def read_gemini(address: str) -> Reading:
    with genai.Client(api_key="k", http_options={"base_url": address}) as client:
        reply: Any = client.models.generate_content(model="m", contents="x")
    reason = reply.candidates[0].finish_reason if reply.candidates else reply.prompt_feedback.block_reason
    calls = [(call.name, call.args or {}) for call in reply.function_calls or []]
    usage = reply.usage_metadata
    tokens: tuple[int | None, int | None] = (None, None)
    if usage.prompt_token_count is not None:
        read = usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0)
        tokens = (read, (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0))
    return reading(reply.text or "", reason and reason.value, calls, tokens)


READERS = {
    "openai-chat": read_chat,
    "openai-responses": read_responses,
    "anthropic": read_anthropic,
    "gemini": read_gemini,
}


def explain(field: str, ours: Reading, body: Any) -> str | None:
    """The reason for a deliberate difference from the SDK, where the body shows that it applies."""
    usage = body.get("usage") or {}
    if body.get("status") == "queued" and ours.stop is None:
        return "a queued response is no reply yet"
    if field == "output_tokens" and (ours.input_tokens or 0) + (ours.output_tokens or 0) == usage.get("total_tokens"):
        return "tokens that show only in the total are billed as output"
    return None


def check(line: Any, address: str, folder: Path) -> None:
    manifest = (
        f"[models.m]\nprovider = '{PROVIDERS.get(line['api'], line['api'])}'\nmodel = 'm'\nbase_url = '{address}'"
    )
    write_suite(folder, manifest, True, [{"id": "t", "input": {"text": "x"}}])
    run = f"{line['id']}.db"
    said = repeval(folder, "run", ".", "--out", run, "--retries", "0", codes=(0, 3)).stderr
    [trial] = rows(folder, run, "trials")
    if line["status"] != 200:
        found = " ".join([said, trial["status"], *(finding["cause"] for finding in trial["findings"])])
        require(ERROR_CLASSES[line["id"].split("-")[1]] in found, f"{line['id']} is classed wrongly: {found}")
        return
    calls = [(call["name"], call["arguments"]) for call in trial["tool_calls"]]
    ours = Reading(trial["text"], trial["stop"], calls, trial["input_tokens"], trial["output_tokens"])
    for field, theirs in asdict(READERS[line["api"]](address)).items():
        if theirs != getattr(ours, field):
            reason = explain(field, ours, line["body"])
            require(reason, f"{line['id']}: {field} is {getattr(ours, field)!r}, and the SDK has {theirs!r}")
            print(f"  {line['id']}: {field} differs, since {reason}")


def main() -> None:
    warnings.simplefilter("ignore")
    lines = [json.loads(line) for line in Path(sys.argv[1]).read_text().split("\n") if line]
    current: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, serve(lambda *_: (current["status"], current["body"])) as address:
        for line in lines:
            current.update(line)
            check(line, address, Path(folder))
    errors = sum(line["status"] != 200 for line in lines)
    print(
        f"{len(lines) - errors} replies agree with the SDKs or differ as explained; {errors} errors are classed rightly"
    )


if __name__ == "__main__":
    main()
