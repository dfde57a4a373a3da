"""Runs the starter suite on real weights, in process and through llama.cpp's server, and probes that server.

Usage: check_models.py LLAMA_SERVER. Engines differ on the same weights, so no reply's exact text is asserted.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from convert_model import convert
from harness import ROOT, repeval, require, rows

STARTER = str(ROOT / "suites" / "starter")


def run_starter(folder: Path, run: str, *flags: str) -> None:
    started = time.monotonic()
    print(repeval(folder, "run", STARTER, "--out", run, *flags).stdout)
    print(f"{run}: {time.monotonic() - started:.0f} s")
    rates = {(row["condition"], row["metric"]): row for row in rows(folder, run, "rates")}
    valid, right = rates["schema", "structure"], rates["schema", "success"]
    require(all(row["n"] == 24 and row["errors"] == 0 for row in rates.values()), "a trial got no reply")
    require(valid["passed"] >= 22, "the schema was not enforced")
    require(0 < right["passed"] < valid["passed"], "valid and right did not come apart")


def weights(folder: Path) -> Path:
    """Where the embedded model's run put them."""
    revision = rows(folder, "embedded.db", "calls")[0]["fingerprint"].removesuffix("-q8_0")
    home = os.environ.get("HF_HOME", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "huggingface")
    [snapshot] = Path(os.environ.get("HF_HUB_CACHE", Path(home) / "hub")).glob(f"models--*/snapshots/{revision}")
    return snapshot


def is_healthy(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@contextmanager
def llama_server(program: str, model: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        program,
        "-m",
        str(model),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-t",
        "2",
        "-c",
        "2048",
        "-np",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 180
            while not is_healthy(port):
                require(server.poll() is None and time.monotonic() < deadline, "llama-server did not start")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def check_probe(folder: Path) -> None:
    models = [flag for name in ["llamacpp", "anthropic", "openai-responses"] for flag in ["--model", f"{name}/smollm2"]]
    print(repeval(folder, "probe", *models, "--max-output-tokens", "48").stdout)
    found = {
        probe["provider"]: probe["modes"] for probe in json.loads((folder / "capabilities.json").read_text())["probes"]
    }
    for provider, mode, outcome in [
        ("llamacpp", "json_schema", "enforced"),
        ("llamacpp", "json_object", "ignored"),
        ("anthropic", "json_schema", "ignored"),
        ("openai-responses", "json_schema", "ignored"),
    ]:
        require(found[provider][mode]["outcome"] == outcome, f"{mode} on {provider} should be {outcome}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_starter(folder, "embedded.db")
        convert(weights(folder), folder / "model.gguf")
        with llama_server(sys.argv[1], folder / "model.gguf") as address:
            variables = f"LLAMACPP_BASE_URL={address}/v1\nOPENAI_BASE_URL={address}/v1\nANTHROPIC_BASE_URL={address}\n"
            (folder / ".env").write_text(variables)
            run_starter(folder, "server.db", "--model", "llamacpp/smollm2", "--concurrency", "1")
            check_probe(folder)


if __name__ == "__main__":
    main()
