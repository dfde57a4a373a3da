"""Replays recorded responses to repeval and to the vendors' SDKs, and compares.

Usage: check_recordings.py FILE, where each line is {id, api, status, body} and an
error's id is error-CLASS-NN.
"""

import sys
import warnings
from dataclasses import asdict
from http import HTTPStatus
from pathlib import Path
from typing import Any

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
from sdk_readings import READERS, Reading, ToolCall

# The providers that are not named as a recording's `api` is.
PROVIDERS = {"openai-chat": "openai"}

# For each class of error, words that repeval must say or store.
ERROR_WORDS = {
    "auth": "bad_key",
    "model": "unknown_model",
    "param": "setting_refused",
    "rate": "rate limited",
    "context": "request_rejected",
    "generation": "replied",
}


def is_error(recording: Any) -> bool:
    return bool(recording["status"] != HTTPStatus.OK)


def explain(field: str, ours: Reading, body: Any) -> str | None:
    """The reason for a deliberate difference from the SDK, if the body shows one."""
    if body.get("status") == "queued" and ours.stop is None:
        return "a queued response is no reply yet"
    usage = body.get("usage") or {}
    our_total = (ours.input_tokens or 0) + (ours.output_tokens or 0)
    if field == "output_tokens" and our_total == usage.get("total_tokens"):
        return "tokens that show only in the total are billed as output"
    return None


def check_error(recording: Any, trial: Any, messages: str) -> None:
    name = recording["id"]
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
        reason = explain(field, ours, recording["body"])
        require(
            reason, f"{name}: {field} is {our_value!r}, and the SDK has {their_value!r}"
        )
        print(f"  {name}: {field} differs, since {reason}")


def check(recording: Any, address: str, folder: Path) -> None:
    """The server at `address` must be giving this recording."""
    api = recording["api"]
    manifest = model_table("m", PROVIDERS.get(api, api), address)
    task = {"id": "t", "input": {"text": "x"}}
    write_suite(folder, manifest, schema=True, tasks=[task])
    run = f"{recording['id']}.db"
    done = repeval(folder, "run", ".", "--out", run, "--retries", "0", codes=(0, 3))
    [trial] = rows(folder, run, "trials")
    if is_error(recording):
        check_error(recording, trial, done.stderr)
    else:
        check_reply(recording, trial, READERS[api](address))


def main() -> None:
    warnings.simplefilter("ignore")
    recordings = parse_lines(Path(sys.argv[1]).read_text())
    current: dict[str, Any] = {}

    def replay(_path: str, _body: Any) -> Answer:
        return Answer(current["body"], current["status"])

    with scratch_folder() as folder, serve(replay) as address:
        for recording in recordings:
            current.update(recording)
            check(recording, address, folder)

    errors = sum(map(is_error, recordings))
    replies = len(recordings) - errors
    print(
        f"{replies} replies agree with the SDKs or differ as explained; "
        f"{errors} errors are classed rightly"
    )


if __name__ == "__main__":
    main()
