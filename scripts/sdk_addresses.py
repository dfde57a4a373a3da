"""One call to each cloud by its own SDK, which shows the path that it posts to."""

from collections.abc import Callable

import anthropic
from google import genai
from google.oauth2.credentials import Credentials

from harness import PROJECT
from sdk_readings import bedrock_client

# Each SDK is given a token, so that it looks for none on disk or at a metadata service.
TOKEN = "t"


def call_bedrock(address: str, model: str) -> None:
    bedrock_client(address).converse(modelId=model)


def call_gemini_on_vertex(address: str, model: str) -> None:
    client = genai.Client(
        vertexai=True,
        project=PROJECT,
        location="global",
        credentials=Credentials(TOKEN),  # type: ignore[no-untyped-call]
        http_options={"base_url": address},
    )
    with client:
        client.models.generate_content(model=model, contents="x")


def call_claude_on_vertex(address: str, model: str) -> None:
    client = anthropic.AnthropicVertex(
        project_id=PROJECT,
        region="global",
        access_token=TOKEN,
        base_url=f"{address}/v1",
    )
    client.messages.create(model=model, max_tokens=1, messages=[])


# By `PROVIDER/MODEL`. Each takes an address and the model's id.
CLOUD_CALLS: dict[str, Callable[[str, str], None]] = {
    "bedrock/arn:aws:bedrock:us-east-1:1:inference-profile/us.m-v1:0": call_bedrock,
    "vertex/gemini-m": call_gemini_on_vertex,
    "vertex/claude-m@20260101": call_claude_on_vertex,
}
