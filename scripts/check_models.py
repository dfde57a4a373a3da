"""Runs the starter suite on real weights, in process and through llama.cpp's server.

It also probes that server, and holds its streams against its plain replies. Engines
differ on the same weights, so no reply's exact text is asserted.

Usage: check_models.py LLAMA_SERVER
"""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from convert_model import convert
from harness import ROOT, repeval, require, rows, scratch_folder

STARTER = str(ROOT / "suites" / "starter")
TRIALS_PER_CONDITION = 24
# A reply that the cap cuts off is not valid, enforced or not.
LEAST_VALID = 22
STARTUP_LIMIT_S = 180

# What a probe must find of each output mode, through each API that the server has.
PROBE_OUTCOMES = {
    "llamacpp": {"json_schema": "enforced", "json_object": "ignored"},
    "anthropic": {"json_schema": "ignored"},
    "openai-responses": {"json_schema": "ignored"},
}

# Without its cache of prompts, the server gives one request the same reply each time.
MODEL_TO_STREAM = """
[models.{provider}-{manner}]
provider = "{provider}"
model = "smollm2"
params = {{ cache_prompt = false }}
stream = {stream}
"""
STREAMED_TASKS = 3
VERDICT_COLUMNS = ("structure", "semantics", "decision", "success", "stop")


def run_starter(folder: Path, run: str, *flags: str) -> None:
    started = time.monotonic()
    print(repeval(folder, "run", STARTER, "--out", run, *flags).stdout)
    print(f"{run}: {time.monotonic() - started:.0f} s")

    rates = rows(folder, run, "rates")
    for row in rates:
        all_replied = row["n"] == TRIALS_PER_CONDITION and row["errors"] == 0
        require(all_replied, "a trial got no reply")
    passed = {
        row["metric"]: row["passed"] for row in rates if row["condition"] == "schema"
    }
    require(passed["structure"] >= LEAST_VALID, "the schema was not enforced")
    require(
        0 < passed["success"] < passed["structure"],
        "valid and right did not come apart",
    )


def hub_cache() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    home = Path(os.environ.get("HF_HOME", cache / "huggingface"))
    return Path(os.environ.get("HF_HUB_CACHE", home / "hub"))


def weights_of(folder: Path, run: str) -> Path:
    """Where a run of the embedded model put its weights."""
    first_call = rows(folder, run, "calls")[0]
    revision = first_call["fingerprint"].removesuffix("-q8_0")
    [snapshot] = hub_cache().glob(f"models--*/snapshots/{revision}")
    return snapshot


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        _host, port = listener.getsockname()
    return int(port)


def is_healthy(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == http.HTTPStatus.OK
    except OSError:
        return False
    finally:
        connection.close()


def wait_until_healthy(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + STARTUP_LIMIT_S
    while not is_healthy(port):
        is_running = server.poll() is None
        require(
            is_running and time.monotonic() < deadline, "llama-server did not start"
        )
        time.sleep(0.2)


@contextmanager
def llama_server(program: str, model: Path, slots: int = 1) -> Iterator[str]:
    """Yields its address."""
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} --threads 2 --parallel {slots}"
    flags += f" --ctx-size {2048 * slots}"
    command = [program, "--model", str(model), *flags.split()]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=nowhere, stderr=nowhere) as server:
        try:
            wait_until_healthy(server, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def check_probe(folder: Path) -> None:
    models = [f"--model={provider}/smollm2" for provider in PROBE_OUTCOMES]
    print(repeval(folder, "probe", *models, "--max-output-tokens", "48").stdout)

    capabilities = json.loads((folder / "capabilities.json").read_text())
    found = {probe["provider"]: probe["modes"] for probe in capabilities["probes"]}
    for provider, outcomes in PROBE_OUTCOMES.items():
        for mode, outcome in outcomes.items():
            require(
                found[provider][mode]["outcome"] == outcome,
                f"{mode} on {provider} should be {outcome}",
            )


def check_streams(folder: Path, provider: str) -> None:
    """Each task must get the same verdicts, plain and streamed."""
    suite = folder / f"{provider}-suite"
    shutil.copytree(STARTER, suite)
    run = f"{provider}-streams.db"
    flags = [
        "--out",
        run,
        "--repeats=1",
        f"--limit={STREAMED_TASKS}",
        "--concurrency=1",
    ]
    with (suite / "suite.toml").open("a") as manifest:
        for manner, stream in [("plain", "false"), ("streamed", "true")]:
            manifest.write(
                MODEL_TO_STREAM.format(provider=provider, manner=manner, stream=stream)
            )
            flags.append(f"--model={provider}-{manner}")
    repeval(folder, "run", str(suite), *flags)

    plain, streamed = {}, {}
    for trial in rows(folder, run, "trials"):
        is_streamed = trial["model"].endswith("streamed")
        require(trial["status"] == "replied", f"a trial got no reply: {trial}")
        is_timed = trial["first_token_ms"] is not None
        require(is_timed == is_streamed, f"only streams have a first token: {trial}")
        verdicts = [trial[column] for column in VERDICT_COLUMNS]
        if is_streamed:
            streamed[trial["condition"], trial["task"]] = verdicts
        else:
            plain[trial["condition"], trial["task"]] = verdicts
    require(
        plain and plain == streamed,
        f"{provider}: plain replies got {plain}, and streams {streamed}",
    )
    print(f"{provider}: {len(plain)} trials have the same verdicts when streamed")


def main() -> None:
    with scratch_folder() as folder:
        run_starter(folder, "embedded.db")
        model = folder / "model.gguf"
        convert(weights_of(folder, "embedded.db"), model)
        with llama_server(sys.argv[1], model) as address:
            (folder / ".env").write_text(
                f"LLAMACPP_BASE_URL={address}/v1\n"
                f"OPENAI_BASE_URL={address}/v1\n"
                f"ANTHROPIC_BASE_URL={address}\n"
            )
            flags = ["--model", "llamacpp/smollm2", "--concurrency", "1"]
            run_starter(folder, "server.db", "--max-output-tokens", "48", *flags)
            check_probe(folder)
            for provider in PROBE_OUTCOMES:
                check_streams(folder, provider)


if __name__ == "__main__":
    main()
