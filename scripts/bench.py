"""Runs the same work through repeval and lm-evaluation-harness, against one loopback simulator. See `scripts/bench`."""

import json
import os
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bench_work import REPLY, SCHEMA, TEAMS, large_reply, write_peer_task, write_tasks
from harness import BINARY, require, rows

ROUNDS = 3


@dataclass
class Usage:
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s wall, {self.cpu_s:.2f} s CPU, {self.peak_mb:.0f} MB"


def measure(folder: Path, *command: str | Path, codes: tuple[int, ...] = (0,)) -> Usage:
    """By GNU time: a child of this process would start with this process's peak memory."""
    timed = ["/usr/bin/time", "-o", "usage", "-f", "%U %S %M", *map(str, command)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hf")}
    started = time.monotonic()
    with (folder / "log").open("w") as log:
        code = subprocess.run(
            timed, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=log, check=False
        ).returncode
    wall_s = time.monotonic() - started
    require(code in codes, f"{command} exited with {code}:\n{(folder / 'log').read_text()[-2000:]}")
    user, system, peak_kb = map(float, (folder / "usage").read_text().split()[-3:])
    return Usage(wall_s, user + system, peak_kb * 1.024 / 1000)


def median(one: Callable[[], Usage]) -> Usage:
    usages = [one() for _ in range(ROUNDS)]
    return Usage(
        *(statistics.median(getattr(usage, name) for usage in usages) for name in ["wall_s", "cpu_s", "peak_mb"])
    )


@contextmanager
def simulator(folder: Path, reply: str, latency_ms: int = 0) -> Iterator[str]:
    (folder / "reply").write_text(reply)
    command = [str(BINARY.parent / "examples" / "serve"), str(folder / "reply"), str(latency_ms)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip() if server.stdout else ""


def run(folder: Path, concurrency: int) -> Usage:
    (folder / "run.db").unlink(missing_ok=True)
    return measure(folder, BINARY, "run", ".", "--out", "run.db", "--concurrency", str(concurrency))


def require_scored(folder: Path, trials: int) -> None:
    [success] = [row for row in rows(folder, "run.db", "rates") if row["metric"] == "success"]
    require((success["n"], success["passed"]) == (trials, trials // len(TEAMS)), f"the run scored {success}")


def call_times(folder: Path, after: int = 0) -> tuple[float, float]:
    """When the first and the last call after the one numbered `after` were sent."""
    with closing(sqlite3.connect(folder / "run.db")) as database:
        times = database.execute("SELECT min(started_at), max(started_at) FROM call WHERE id > ?", [after]).fetchone()
    return datetime.fromisoformat(times[0]).timestamp(), datetime.fromisoformat(times[1]).timestamp()


def run_peer(folder: Path, address: str, concurrency: int) -> Usage:
    model = f"model=m,base_url={address}/chat/completions,num_concurrent={concurrency}"
    flags = ["--tasks", "peer.yaml", "--apply_chat_template", "--log_samples", "--output_path", "logs"]
    shutil.rmtree(folder / "logs", ignore_errors=True)
    usage = measure(folder, sys.argv[1], "run", "--model", "local-chat-completions", "--model_args", model, *flags)
    [results] = folder.glob("logs/*/results_*.json")
    scores = json.loads(results.read_text())["results"]["tickets"]
    require((scores["valid,none"], scores["right,none"]) == (1, 1 / len(TEAMS)), f"lm-eval scored {scores}")
    return usage


def peer(folder: Path) -> None:
    calls = 20_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, calls)
        write_peer_task(folder, calls)
        (folder / "post.lua").write_text(
            f'wrk.method = "POST"\nwrk.body = string.rep("x", {len(json.dumps(SCHEMA)) + 300})\n'
        )
        load = ["wrk", "-t1", "-c64", "-d5s", "-s", "post.lua", f"{address}/chat/completions"]
        ceiling = re.findall(r"Requests/sec:\s*(\d+)", subprocess.check_output(load, cwd=folder, text=True))[0]
        ours = median(lambda: run(folder, 64))
        require_scored(folder, calls)
        theirs = median(lambda: run_peer(folder, address, 64))
    their_loop = re.findall(rf"Requesting API: 100%.*?{calls}/{calls} \[.*?([\d.]+)it/s", (folder / "log").read_text())[
        -1
    ]
    first, last = call_times(folder)
    print(f"{calls} calls: repeval {ours}; lm-eval {theirs}")
    print(
        f"  {theirs.wall_s / ours.wall_s:.1f}x wall, {theirs.cpu_s / ours.cpu_s:.1f}x CPU, {theirs.peak_mb / ours.peak_mb:.1f}x memory"
    )
    print(f"  request loop, calls a second: repeval {calls / (last - first):.0f}, lm-eval {their_loop}, wrk {ceiling}")
    print(f"  stored: {(folder / 'run.db').stat().st_size / calls:.0f} bytes a trial")


def latency(folder: Path) -> None:
    calls, ideal_s = 10_240, 10_240 / 256 * 0.2
    with simulator(folder, REPLY, latency_ms=200) as address:
        write_tasks(folder, address, calls)
        write_peer_task(folder, calls)
        ours, theirs = median(lambda: run(folder, 256)), run_peer(folder, address, 256)
    require_scored(folder, calls)
    print(
        f"{calls} calls at 200 ms: repeval {ideal_s / ours.wall_s:.1%} of the ideal ({ours}); lm-eval {ideal_s / theirs.wall_s:.1%}"
    )


def rescore(folder: Path) -> Usage:
    # A rule that names this moment makes each verifier a new one.
    (folder / "new.toml").write_text(f"format = 1\n[fields.'/priority']\ntolerance = {time.monotonic()}\n")
    return measure(folder, BINARY, "rescore", "run.db", "--verifier", "new.toml")


def offline(folder: Path) -> None:
    trials = 100_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, trials // 5, repeats=5)
        run(folder, 64)
    (folder / "outputs.jsonl").write_text((REPLY + "\n") * trials)
    rescored = median(lambda: rescore(folder))
    checked = median(lambda: measure(folder, BINARY, "check", "outputs.jsonl", "--schema", "schema.json"))
    print(
        f"A second: rescore {trials / rescored.wall_s:.0f} ({rescored}), check {trials / checked.wall_s:.0f} ({checked})"
    )


def resume(folder: Path) -> None:
    """Makes the last thousand trials pending again, which is the longest search that a resume can have."""
    with closing(sqlite3.connect(folder / "run.db")) as database, database:
        [last] = database.execute("SELECT max(position) - 1000 FROM trial").fetchone()
        database.execute("UPDATE trial SET status = 'pending', final_call = NULL WHERE position > ?", [last])
        database.execute("DELETE FROM call WHERE trial > ?", [last])
        [calls] = database.execute("SELECT max(id) FROM call").fetchone()
    started = time.time()
    usage = measure(folder, BINARY, "resume", "run.db")
    print(f"  resume: {usage}; first call after {call_times(folder, calls)[0] - started:.2f} s")


def scale(folder: Path) -> None:
    for tasks in [20_000, 200_000]:
        with simulator(folder, REPLY) as address:
            write_tasks(folder, address, tasks, repeats=5)
            usage = run(folder, 64)
            print(f"{tasks} tasks x 5 repeats\n  run: {usage}; {usage.wall_s / tasks / 5 * 1e6:.1f} us a trial")
            resume(folder)
        require_scored(folder, tasks * 5)
        print(f"  stored: {(folder / 'run.db').stat().st_size / tasks / 5:.0f} bytes a trial")
        print(f"  rescore: {rescore(folder)}")
        for command in [
            "report",
            "report --format html",
            "export --table trials --format jsonl",
            "export --table calls --format parquet",
        ]:
            name, *flags = command.split()
            print(f"  {command}: {measure(folder, BINARY, name, 'run.db', *flags)}")


def large(folder: Path) -> None:
    with simulator(folder, large_reply(100_000)) as address:
        write_tasks(folder, address, 5000)
        print(f"5000 replies of 100 kB\n  run: {run(folder, 64)}")
    require_scored(folder, 5000)
    print(f"  rescore: {rescore(folder)}")
    print(f"  export: {measure(folder, BINARY, 'export', 'run.db', '--table', 'trials')}")


def main() -> None:
    parts = {part.__name__: part for part in [peer, latency, offline, scale, large]}
    for name in sys.argv[2:] or parts:
        require(name in parts, f"there is no part {name}; use any of {', '.join(parts)}")
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
