"""The simulator, and the commands that several benchmarks measure."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench_usage import Usage, measure
from bench_work import TEAMS
from harness import BINARY, RELEASE, require, rows

CONCURRENCY = 64
REPEATS = 5


@contextmanager
def simulator(folder: Path, reply: str, latency_ms: int = 0) -> Iterator[str]:
    """Yields its address. It ends when its stdin is closed."""
    (folder / "reply").write_text(reply)
    program = RELEASE / "examples" / "serve"
    command = [str(program), str(folder / "reply"), str(latency_ms)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


def measure_repeval(folder: Path, arguments: str, binary: Path = BINARY) -> Usage:
    return measure(folder, binary, *arguments.split())


def run(folder: Path, concurrency: int = CONCURRENCY, binary: Path = BINARY) -> Usage:
    (folder / "run.db").unlink(missing_ok=True)
    command = f"run . --out run.db --concurrency {concurrency}"
    return measure_repeval(folder, command, binary)


def rescore(folder: Path, settings: str = "", binary: Path = BINARY) -> Usage:
    # A rule that names this moment makes each verifier a new one.
    moment = f"[fields.'/priority']\ntolerance = {time.monotonic()}\n"
    verifier = f"format = 1\n{settings}\n{moment}"
    (folder / "new.toml").write_text(verifier)
    return measure_repeval(folder, "rescore run.db --verifier new.toml", binary)


def require_scored(folder: Path, trials: int) -> None:
    rates = rows(folder, "run.db", "rates")
    [success] = [row for row in rates if row["metric"] == "success"]
    require(
        success["n"] == trials and success["passed"] == trials // len(TEAMS),
        f"the run scored {success}",
    )
