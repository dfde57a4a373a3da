"""What the checks in this folder share: the release binary, and a scripted server on loopback."""

import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release" / "repeval"

Script = Callable[[str, Any], tuple[int, Any]]


def repeval(
    folder: Path, *arguments: str, codes: tuple[int, ...] = (0,), binary: Path = BINARY
) -> subprocess.CompletedProcess[str]:
    """Runs the binary in `folder`, with none of this machine's keys or base URLs."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_BASE_URL"))}
    done = subprocess.run(
        [binary, *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    require(done.returncode in codes, f"repeval {' '.join(arguments)} exited with {done.returncode}:\n{done.stderr}")
    return done


def rows(folder: Path, run: str, table: str) -> list[Any]:
    text = repeval(folder, "export", run, "--table", table, "--format", "jsonl").stdout
    return [json.loads(line) for line in text.split("\n") if line]


def require(holds: object, message: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {message}")


def write_suite(folder: Path, manifest: str, schema: Any, tasks: list[Any], family: str = "") -> None:
    """One family, whose prompt is each task's `text`. `family` has further keys for it."""
    (folder / "prompt.md").write_text("{{ input.text }}")
    (folder / "schema.json").write_text(json.dumps(schema))
    (folder / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    files = "prompt = 'prompt.md'\nschema = 'schema.json'\ntasks = 'tasks.jsonl'"
    (folder / "suite.toml").write_text(f"format = 1\nname = 'scripted'\n{manifest}\n[families.f]\n{files}\n{family}\n")


@contextmanager
def serve(script: Script) -> Iterator[str]:
    """Answers each POST with the status and JSON that `script` gives for its path and body. Yields the address."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            status, answer = script(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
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
