"""Holds this binary against the one that REPEVAL_BASELINE names, in turns.

`starter` also takes REPEVAL_LLAMA_SERVER. Whatever is not named is left out.
"""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench_commands import REPEATS, measure_repeval, rescore, run, simulator
from bench_usage import ROUNDS, Usage, measure, middle_of
from bench_work import REPLY, write_tasks
from check_models import STARTER, hub_cache, llama_server, weights_of
from convert_model import convert
from harness import BINARY, repeval

MILLION_TASKS = 200_000
# As many calls at once as the embedded model takes.
SERVER_SLOTS = 8


def binaries() -> dict[str, Path]:
    baseline = os.environ.get("REPEVAL_BASELINE")
    return {"this": BINARY} | ({"baseline": Path(baseline)} if baseline else {})


def take_turns(work: str, rivals: dict[str, Callable[[], Usage]]) -> None:
    """A machine's speed drifts, so each round has every rival once."""
    rounds = [[once() for once in rivals.values()] for _ in range(ROUNDS)]
    medians = [middle_of(usages) for usages in zip(*rounds)]
    for name, usage in zip(rivals, medians):
        ratio = usage.wall_s / medians[0].wall_s
        print(f"{work}, {name}: {usage}; {ratio:.2f}x the time", flush=True)


def million(folder: Path) -> None:
    """Each binary reads a run of its own making."""
    for name, binary in binaries().items():
        own = folder / name
        own.mkdir()
        with simulator(own, REPLY) as address:
            write_tasks(own, address, MILLION_TASKS, REPEATS)
            print(f"run, {name}: {run(own, binary=binary)}", flush=True)

    for command in ["export run.db --table trials --format jsonl", "report run.db"]:
        readers = {
            name: partial(measure_repeval, folder / name, command, binary)
            for name, binary in binaries().items()
        }
        take_turns(command, dict(readers))
    rescorers = {
        name: partial(rescore, folder / name, binary=binary)
        for name, binary in binaries().items()
    }
    take_turns("rescore", dict(rescorers))


def starter(folder: Path) -> None:
    """The starter suite, with its weights already downloaded."""
    repeval(folder, "run", STARTER, "--out", "first.db", "--limit", "1")

    def run_starter(binary: Path, *flags: str) -> Usage:
        shutil.rmtree(folder / "runs", ignore_errors=True)
        cache = f"HF_HUB_CACHE={hub_cache()}"
        return measure(folder, "env", cache, binary, "run", STARTER, *flags)

    def run_on_server(program: str) -> Usage:
        """Each round has a new server, so that its cache of prompts starts empty."""
        with llama_server(program, folder / "model.gguf", SERVER_SLOTS) as address:
            (folder / ".env").write_text(f"LLAMACPP_BASE_URL={address}/v1\n")
            flags = f"--max-output-tokens 48 --concurrency {SERVER_SLOTS}"
            return run_starter(BINARY, "--model", "llamacpp/m", *flags.split())

    rivals: dict[str, Callable[[], Usage]] = {
        name: partial(run_starter, binary) for name, binary in binaries().items()
    }
    if server := os.environ.get("REPEVAL_LLAMA_SERVER"):
        convert(weights_of(folder, "first.db"), folder / "model.gguf")
        rivals["llama.cpp, without its own usage"] = partial(run_on_server, server)
    take_turns("starter", rivals)
