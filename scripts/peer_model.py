"""The scripted model that the other harnesses call. No real model is behind it."""

import json
import re
import threading
from collections import Counter
from http import HTTPStatus
from typing import Any

from harness import Answer

# The model named `weak` gets an error for this sum.
REFUSED = (20, 22)


class Model:
    """Is right, wordy or wrong by turns, so that repeats and scorers disagree."""

    def __init__(self) -> None:
        self.asked: Counter[tuple[str, str]] = Counter()
        self.lock = threading.Lock()

    def __call__(self, path: str, request: Any) -> Answer:
        if path == "/tokenizer_info":
            return Answer({"eos_token": "\n"})
        if path == "/tokenize":
            return Answer({"tokens": list(request["prompt"].encode())})
        if request.get("echo"):
            return Answer(likelihoods(request["prompt"]))
        return self.chat(request)

    def chat(self, request: Any) -> Answer:
        model, messages = request["model"], request["messages"]
        prompt = json.dumps(messages)
        a, b = map(int, re.findall(r"(\d+) \+ (\d+)", prompt)[-1])
        if model == "weak" and (a, b) == REFUSED:
            error = {"message": "simulated failure", "type": "invalid_request_error"}
            return Answer({"error": error}, HTTPStatus.BAD_REQUEST)
        if request.get("tools") and messages[-1]["role"] == "user":
            function = {"name": "add", "arguments": json.dumps({"a": a, "b": b})}
            call = {"id": "call_1", "type": "function", "function": function}
            return Answer(completion({"tool_calls": [call]}, "tool_calls"))
        with self.lock:
            turn = self.asked[model, prompt] + (model == "weak")
            self.asked[model, prompt] += 1
        forms = [f"{a + b}", f"It is {a + b}, or 0 more.", f"{a + b + 1}", f"{a + b}"]
        message = {"content": forms[(a + b + turn) % len(forms)]}
        return Answer(completion(message, "stop"))


def completion(message: dict[str, Any], finish_reason: str) -> dict[str, Any]:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": None, **message},
        "finish_reason": finish_reason,
    }
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 20,
        "total_tokens": 120,
        "prompt_tokens_details": {"cached_tokens": 30},
    }
    return {
        "id": "simulated",
        "object": "chat.completion",
        "created": 0,
        "model": "simulated",
        "choices": [choice],
        "usage": usage,
    }


def likelihoods(prompts: list[list[int]]) -> dict[str, Any]:
    """A token is a byte. Some are likelier, so that length changes the winner."""
    choices = []
    for index, tokens in enumerate(prompts):
        each = [-0.25 if token in b"15" else -1.0 for token in [*tokens, 0]]
        logprobs = {"token_logprobs": each, "top_logprobs": [{"1": -0.25}] * len(each)}
        choices.append({"index": index, "text": "", "logprobs": logprobs})
    return {"model": "simulated", "choices": choices}
