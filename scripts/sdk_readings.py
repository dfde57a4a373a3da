"""What the vendors' own Python SDKs read in a reply, in repeval's terms."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import anthropic
import botocore.session  # type: ignore[import-untyped]
import openai
from google import genai
from openai.lib.streaming.chat import ChatCompletionStreamState

# The providers' words for each of repeval's stops.
STOPS = {
    "truncated": [
        "length",
        "max_tokens",
        "MAX_TOKENS",
        "max_output_tokens",
        "model_context_window_exceeded",
    ],
    "filtered": ["content_filter", "SAFETY", "MODEL_ARMOR", "guardrail_intervened"],
    "refusal": ["refusal"],
    "done": ["stop", "end_turn", "stop_sequence", "STOP", "completed", ""],
}


class ToolCall(NamedTuple):
    name: str
    arguments: Any


@dataclass
class Reading:
    text: str | None
    stop: str | None
    tool_calls: list[ToolCall]
    input_tokens: int | None = None
    output_tokens: int | None = None


def stop_for(reason: str | None, calls: list[ToolCall]) -> str:
    word = reason or ""
    stop = next((stop for stop, words in STOPS.items() if word in words), "other")
    if calls and stop in ("done", "other"):
        return "tool_call"
    return stop


def parsed_or_text(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def read_chat(address: str) -> Reading:
    client = openai.OpenAI(base_url=address, api_key="k")
    return chat_reading(client.chat.completions.create(model="m", messages=[]))


def read_chat_stream(address: str) -> Reading:
    client = openai.OpenAI(base_url=address, api_key="k")
    state: Any = ChatCompletionStreamState()
    for chunk in client.chat.completions.create(model="m", messages=[], stream=True):
        state.handle_chunk(chunk)
    return chat_reading(state.current_completion_snapshot)


def chat_reading(reply: Any) -> Reading:
    choice = reply.choices[0]
    message = choice.message

    text: Any = message.refusal or message.content or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    calls = [
        ToolCall(call.function.name, parsed_or_text(call.function.arguments or "{}"))
        for call in message.tool_calls or []
    ]
    reason = "refusal" if message.refusal else choice.finish_reason

    reading = Reading(text, stop_for(reason, calls), calls)
    if reply.usage:
        reading.input_tokens = reply.usage.prompt_tokens
        reading.output_tokens = reply.usage.completion_tokens
    return reading


def read_responses(address: str) -> Reading:
    client = openai.OpenAI(base_url=address, api_key="k")
    return responses_reading(client.responses.create(model="m", input=""))


def read_responses_stream(address: str) -> Reading:
    client = openai.OpenAI(base_url=address, api_key="k")
    with client.responses.stream(model="m", input="") as stream:
        return responses_reading(stream.get_final_response())


def responses_reading(reply: Any) -> Reading:
    messages = [item for item in reply.output if item.type == "message"]
    parts = [part for message in messages for part in message.content]
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    calls = [
        ToolCall(item.name, parsed_or_text(item.arguments))
        for item in reply.output
        if item.type == "function_call"
    ]
    if refusal:
        reason = "refusal"
    elif reply.incomplete_details:
        reason = reply.incomplete_details.reason
    else:
        reason = reply.status

    reading = Reading(refusal or reply.output_text, stop_for(reason, calls), calls)
    if reply.usage:
        reading.input_tokens = reply.usage.input_tokens
        reading.output_tokens = reply.usage.output_tokens
    return reading


def read_anthropic(address: str) -> Reading:
    client = anthropic.Anthropic(base_url=address, api_key="k")
    reply = client.messages.create(model="m", max_tokens=1, messages=[])
    return anthropic_reading(reply)


def read_anthropic_stream(address: str) -> Reading:
    client = anthropic.Anthropic(base_url=address, api_key="k")
    # Only the beta's reader knows every kind of block that has been recorded.
    with client.beta.messages.stream(model="m", max_tokens=1, messages=[]) as stream:
        return anthropic_reading(stream.get_final_message())


def anthropic_reading(reply: Any) -> Reading:
    calls = [
        ToolCall(block.name, block.input)
        for block in reply.content
        if block.type == "tool_use"
    ]
    usage = reply.usage
    cache_reads = usage.cache_read_input_tokens or 0
    cache_writes = usage.cache_creation_input_tokens or 0
    return Reading(
        text="".join(block.text for block in reply.content if block.type == "text"),
        stop=stop_for(reply.stop_reason, calls),
        tool_calls=calls,
        input_tokens=usage.input_tokens + cache_reads + cache_writes,
        output_tokens=usage.output_tokens,
    )


def read_gemini(address: str) -> Reading:
    with genai.Client(api_key="k", http_options={"base_url": address}) as client:
        return gemini_reading(client.models.generate_content(model="m", contents="x"))


def read_gemini_stream(address: str) -> Reading:
    """The SDK leaves it to its user to join the parts."""
    with genai.Client(api_key="k", http_options={"base_url": address}) as client:
        stream = client.models.generate_content_stream(model="m", contents="x")
        chunks: list[Any] = list(stream)
    contents = [chunk.candidates[0].content for chunk in chunks]
    parts = [part for content in contents if content for part in content.parts or []]
    whole = chunks[-1]
    whole.candidates[0].content = genai.types.Content(parts=parts)
    return gemini_reading(whole)


def gemini_reading(reply: Any) -> Reading:
    calls = [
        ToolCall(call.name, call.args or {}) for call in reply.function_calls or []
    ]
    if reply.candidates:
        reason = reply.candidates[0].finish_reason
    else:
        reason = reply.prompt_feedback.block_reason
    stop = stop_for(reason.value if reason else None, calls)

    reading = Reading(reply.text or "", stop, calls)
    usage = reply.usage_metadata
    if usage.prompt_token_count is not None:
        tool_tokens = usage.tool_use_prompt_token_count or 0
        thought_tokens = usage.thoughts_token_count or 0
        reading.input_tokens = usage.prompt_token_count + tool_tokens
        reading.output_tokens = (usage.candidates_token_count or 0) + thought_tokens
    return reading


def bedrock_client(address: str) -> Any:
    return botocore.session.get_session().create_client(
        "bedrock-runtime",
        region_name="us-east-1",
        endpoint_url=address,
        # With these it looks for no others, on disk or at a metadata service.
        aws_access_key_id="k",
        aws_secret_access_key="k",
    )


def read_converse(address: str) -> Reading:
    """The SDK leaves it to its user to pick the blocks."""
    reply = bedrock_client(address).converse(modelId="m")
    blocks = reply["output"]["message"]["content"]
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    calls = [
        ToolCall(use["name"], use["input"])
        for use in uses
        if use.get("type") != "server_tool_use"
    ]
    usage = reply["usage"]
    return Reading(
        text="".join(block.get("text", "") for block in blocks),
        stop=stop_for(reply["stopReason"], calls),
        tool_calls=calls,
        input_tokens=usage["totalTokens"] - usage["outputTokens"],
        output_tokens=usage["outputTokens"],
    )


# By a recording's `api`. Each makes one call to the address that it is given.
READERS = {
    "openai-chat": read_chat,
    "openai-responses": read_responses,
    "anthropic": read_anthropic,
    "gemini": read_gemini,
    "converse": read_converse,
}
STREAM_READERS = {
    "openai-chat": read_chat_stream,
    "openai-responses": read_responses_stream,
    "anthropic": read_anthropic_stream,
    "gemini": read_gemini_stream,
}
