"""What the checks in this folder share: the binary, and a scripted loopback server."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
RELEASE = TARGET / "release"
BINARY = Path(os.environ.get("REPEVAL_BINARY") or RELEASE / "repeval").resolve()
# Vertex has one in its addresses.
PROJECT = "scripted"

SUITE = """format = 1
name = 'scripted'
{manifest}
[families.f]
prompt = 'prompt.md'
schema = 'schema.json'
tasks = 'tasks.jsonl'
{family}
"""


class Answer(NamedTuple):
    """What the scripted server sends back. Bytes are events; all else goes as JSON."""

    body: Any
    status: int = HTTPStatus.OK


# Gives the answer to a request, from its path and its body.
Script = Callable[[str, Any], Answer]


def require(holds: object, message: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {message}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def repeval(
    folder: Path, *arguments: str, codes: tuple[int, ...] = (0,), binary: Path = BINARY
) -> subprocess.CompletedProcess[str]:
    """Runs the binary in `folder`, with none of this machine's keys or addresses."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith(("_KEY", "_BASE_URL", "_TOKEN", "_TOKEN_COMMAND"))
        and not name.startswith(("AWS_", "GOOGLE_"))
    }
    environment["GOOGLE_CLOUD_PROJECT"] = PROJECT
    done = subprocess.run(
        [binary, *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    require(
        done.returncode in codes,
        f"repeval {' '.join(arguments)} exited with {done.returncode}:\n{done.stderr}",
    )
    return done


def rows(folder: Path, run: str, table: str, binary: Path = BINARY) -> list[Any]:
    """The rows of one of a run's exported tables."""
    arguments = ["export", run, "--table", table, "--format", "jsonl"]
    return parse_lines(repeval(folder, *arguments, binary=binary).stdout)


def parse_lines(text: str) -> list[Any]:
    # `splitlines` would also split at characters that JSON allows inside a string.
    return [json.loads(line) for line in text.split("\n") if line]


def write_lines(path: Path, values: Iterable[Any]) -> None:
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


def write_suite(
    folder: Path, manifest: str, schema: Any, tasks: list[Any], family: str = ""
) -> None:
    """One family, whose prompt is each task's `text`. `family` has more keys for it."""
    (folder / "prompt.md").write_text("{{ input.text }}")
    (folder / "schema.json").write_text(json.dumps(schema))
    write_lines(folder / "tasks.jsonl", tasks)
    (folder / "suite.toml").write_text(SUITE.format(manifest=manifest, family=family))


def model_table(name: str, provider: str, address: str, model: str = "m") -> str:
    """A model for a manifest. Further keys of it may follow."""
    return (
        f"[models.{name}]\n"
        f"provider = '{provider}'\n"
        f"model = '{model}'\n"
        f"base_url = '{address}'\n"
    )


def simulated_model(address: str, repeats: int) -> str:
    """The start of a manifest with one priced model, which speaks Chat Completions."""
    model = model_table("simulated", "vllm", address)
    return f"repeats = {repeats}\n{model}price = {{ input = 1, output = 2 }}"


def chat_reply(text: str) -> dict[str, Any]:
    return {"model": "simulated", "choices": [{"message": {"content": text}}]}


@contextmanager
def serve(script: Script) -> Iterator[str]:
    """Answers each request as `script` says. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self.send(script(self.path, None))

        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["content-length"]))
            self.send(script(self.path, json.loads(request)))

        def send(self, answer: Answer) -> None:
            if isinstance(answer.body, bytes):
                body, content_type = answer.body, "text/event-stream"
            else:
                body = json.dumps(answer.body).encode()
                content_type = "application/json"
            self.send_response(answer.status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Keeps the checks' output readable."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serve_as_vllm(folder: Path, reply: str) -> Iterator[None]:
    """Gives `reply` to each call that a run in `folder` makes to a `vllm/` model."""
    with serve(lambda _path, _body: Answer(chat_reply(reply))) as address:
        (folder / ".env").write_text(f"VLLM_BASE_URL={address}\n")
        yield
