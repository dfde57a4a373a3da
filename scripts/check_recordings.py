"""Replays recorded responses to repeval and to the vendors' SDKs, and compares.

Usage: check_recordings.py FILE..., where each line is {id, api, status, body}. A body
is JSON, or its text. With `stream: true` it is the text of the events. An error's id
may give its class, as error-CLASS-NN.
"""

import json
import sys
import warnings
from dataclasses import asdict
from http import HTTPStatus
from pathlib import Path
from typing import Any

import openai

from harness import (
    Answer,
    model_table,
    parse_lines,
    repeval,
    require,
    rows,
    scratch_folder,
    serve,
    write_suite,
)
from sdk_readings import READERS, STREAM_READERS, Reading, ToolCall

# Other names that recordings have for an API.
APIS = {"chat": "openai-chat", "responses": "openai-responses"}
# The providers that are not named as a recording's `api` is.
PROVIDERS = {"openai-chat": "openai", "converse": "bedrock"}

# For each class of error, words that repeval must say or store.
ERROR_WORDS = {
    "auth": "bad_key",
    "model": "unknown_model",
    "param": "setting_refused",
    "rate": "rate limited",
    "context": "request_rejected",
    "generation": "replied",
}


def read_recordings(path: Path) -> list[Any]:
    """A stream's body becomes bytes."""
    recordings = parse_lines(path.read_text())
    for recording in recordings:
        recording["api"] = APIS.get(recording["api"], recording["api"])
        if recording.get("stream"):
            recording["body"] = recording["body"].encode()
        elif isinstance(recording["body"], str):
            recording["body"] = json.loads(recording["body"])
    return recordings


def is_error(recording: Any) -> bool:
    return bool(recording["status"] != HTTPStatus.OK)


def last_count(stream: bytes) -> Any:
    """The last event that has a `usage`, or else an empty one."""
    lines = [line for line in stream.splitlines() if line.startswith(b"data: {")]
    events = [json.loads(line.removeprefix(b"data: ")) for line in lines]
    return next((event for event in reversed(events) if event.get("usage")), {})


def explain(field: str, ours: Reading, theirs: Reading, body: Any) -> str | None:
    """The reason for a deliberate difference from the SDK, if the body shows one."""
    if isinstance(body, bytes):
        body = last_count(body)
        counts = body.get("usage", {})
        last = (counts.get("prompt_tokens"), counts.get("completion_tokens"))
        is_dropped = field.endswith("_tokens") and theirs.input_tokens is None
        if is_dropped and last == (ours.input_tokens, ours.output_tokens):
            return "the SDK forgets the counts when a later chunk has none"
    if body.get("status") == "queued" and ours.stop is None:
        return "a queued response is no reply yet"
    usage = body.get("usage") or {}
    our_total = (ours.input_tokens or 0) + (ours.output_tokens or 0)
    if field == "output_tokens" and our_total == usage.get("total_tokens"):
        return "tokens that show only in the total are billed as output"
    return None


def check_error(recording: Any, trial: Any, messages: str) -> None:
    name = recording["id"]
    if not name.startswith("error-"):
        require(trial["status"] != "replied", f"{name} is taken for a reply")
        body = recording["body"]
        opening = body.get("error", body)["message"][:60]
        is_told = opening in f"{messages} {trial['error']}"
        require(is_told, f"{name}: its message is not passed on")
        return
    error_class = name.split("-")[1]
    causes = [finding["cause"] for finding in trial["findings"]]
    found = " ".join([messages, trial["status"], *causes])
    require(ERROR_WORDS[error_class] in found, f"{name} is classed wrongly: {found}")


def check_reply(recording: Any, trial: Any, theirs: Reading) -> None:
    name = recording["id"]
    calls = [ToolCall(call["name"], call["arguments"]) for call in trial["tool_calls"]]
    ours = Reading(
        text=trial["text"],
        stop=trial["stop"],
        tool_calls=calls,
        input_tokens=trial["input_tokens"],
        output_tokens=trial["output_tokens"],
    )
    for field, their_value in asdict(theirs).items():
        our_value = getattr(ours, field)
        if our_value == their_value:
            continue
        reason = explain(field, ours, theirs, recording["body"])
        require(
            reason, f"{name}: {field} is {our_value!r}, and the SDK has {their_value!r}"
        )
        print(f"  {name}: {field} differs, since {reason}")


def check_stream(recording: Any, trial: Any, messages: str, address: str) -> None:
    name = recording["id"]
    require(
        trial["status"] != "replied" or trial["first_token_ms"] is not None,
        f"{name}: no first token was seen",
    )
    try:
        theirs = STREAM_READERS[recording["api"]](address)
    except openai.APIError as error:
        is_told = error.message in f"{messages} {trial['error']}"
        is_models_failure = (
            trial["status"] == "replied" and trial["structure"] == "fail"
        )
        require(
            is_told or (is_models_failure and trial["stop"] != "done"),
            f"{name}: the SDK raises `{error.message}`, and we have {trial}",
        )
        outcome = "an error" if is_told else "the model's failure"
        print(f"  {name}: the SDK raises an error in mid-stream, which is {outcome}")
        return
    check_reply(recording, trial, theirs)


def check(recording: Any, address: str, folder: Path) -> None:
    """The server at `address` must be giving this recording."""
    api = recording["api"]
    provider = PROVIDERS.get(api, api)
    if "aiplatform" in recording.get("host", "") and api == "gemini":
        provider = "vertex"
    manifest = model_table("m", provider, address)
    if recording.get("stream"):
        manifest += "stream = true"
    task = {"id": "t", "input": {"text": "x"}}
    write_suite(folder, manifest, schema=True, tasks=[task])
    run = "run.db"
    done = repeval(folder, "run", ".", "--out", run, "--retries", "0", codes=(0, 3))
    [trial] = rows(folder, run, "trials")
    if is_error(recording):
        check_error(recording, trial, done.stderr)
    elif recording.get("stream"):
        check_stream(recording, trial, done.stderr, address)
    else:
        check_reply(recording, trial, READERS[api](address))


def check_file(path: Path) -> None:
    recordings = read_recordings(path)
    current: dict[str, Any] = {}

    def replay(_path: str, _body: Any) -> Answer:
        return Answer(current["body"], current["status"])

    with serve(replay) as address:
        for recording in recordings:
            current.update(recording)
            with scratch_folder() as folder:
                check(recording, address, folder)

    errors = sum(map(is_error, recordings))
    streams = sum(bool(recording.get("stream")) for recording in recordings)
    replies = len(recordings) - errors - streams
    print(
        f"{path.name}: {replies} plain replies and {streams} streams agree with the "
        f"SDKs or differ as explained; {errors} errors are classed rightly"
    )


def main() -> None:
    warnings.simplefilter("ignore")
    for name in sys.argv[1:]:
        check_file(Path(name))


if __name__ == "__main__":
    main()
