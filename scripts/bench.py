"""Runs the same work through repeval and lm-evaluation-harness, against one simulator.

Usage: bench.py LM_EVAL [PART...]. `scripts/bench` installs and builds what it needs.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bench_commands import (
    CONCURRENCY,
    REPEATS,
    measure_repeval,
    require_scored,
    rescore,
    run,
    simulator,
)
from bench_import import RECORDS, write_records
from bench_page import time_page
from bench_release import million, starter
from bench_usage import LOG, Usage, measure, median
from bench_work import (
    REPLY,
    REPLY_BYTES,
    SCHEMA,
    TEAMS,
    reply_of_size,
    write_function_tasks,
    write_peer_task,
    write_tasks,
)
from harness import require, scratch_folder

RESUMED_TRIALS = 1000

READING_COMMANDS = [
    "report",
    "report --format html",
    "export --table trials --format jsonl",
    "export --table calls --format parquet",
]

GRADED_SETTINGS = """
vote = "/team"
key_order = true

[fields."/team"]
similarity = 0.9

[[scores]]
name = "brevity"
value = "1.0 / double(1 + size(output.reason))"
"""


class CallTimes(NamedTuple):
    """When the first and the last of some calls were sent, in Unix time."""

    first: float
    last: float


def print_stored_size(folder: Path, trials: int) -> None:
    size = (folder / "run.db").stat().st_size
    print(f"  stored: {size / trials:.0f} bytes a trial")


def call_times(folder: Path, after: int = 0) -> CallTimes:
    """Of the calls after the one numbered `after`."""
    query = "SELECT min(started_at), max(started_at) FROM call WHERE id > ?"
    with closing(sqlite3.connect(folder / "run.db")) as database:
        first, last = database.execute(query, [after]).fetchone()
    return CallTimes(
        first=datetime.fromisoformat(first).timestamp(),
        last=datetime.fromisoformat(last).timestamp(),
    )


def run_peer(folder: Path, address: str, concurrency: int = CONCURRENCY) -> Usage:
    lm_eval = sys.argv[1]
    model = f"model=m,base_url={address}/chat/completions,num_concurrent={concurrency}"
    arguments = (
        f"run --model local-chat-completions --model_args {model} --tasks peer.yaml "
        "--apply_chat_template --log_samples --output_path logs"
    )
    shutil.rmtree(folder / "logs", ignore_errors=True)
    usage = measure(folder, lm_eval, *arguments.split())

    [results] = folder.glob("logs/*/results_*.json")
    scores = json.loads(results.read_text())["results"]["tickets"]
    require(
        scores["valid,none"] == 1 and scores["right,none"] == 1 / len(TEAMS),
        f"lm-eval scored {scores}",
    )
    return usage


def peer_request_rate(folder: Path, calls: int) -> str:
    """Calls a second, by the progress bar of lm-eval, which must have run last."""
    finished_bar = rf"Requesting API: 100%.*?{calls}/{calls} \[.*?([\d.]+)it/s"
    rates: list[str] = re.findall(finished_bar, (folder / LOG).read_text())
    return rates[-1]


def simulator_request_rate(folder: Path, address: str) -> str:
    """The most calls a second that the simulator answers, by wrk."""
    request_bytes = len(json.dumps(SCHEMA)) + REPLY_BYTES
    script = f'wrk.method = "POST"\nwrk.body = string.rep("x", {request_bytes})\n'
    (folder / "post.lua").write_text(script)
    command = f"wrk -t1 -c{CONCURRENCY} -d5s -s post.lua {address}/chat/completions"
    printed = subprocess.check_output(command.split(), cwd=folder, text=True)
    rates: list[str] = re.findall(r"Requests/sec:\s*(\d+)", printed)
    return rates[0]


def peer(folder: Path) -> None:
    """Both harnesses, against a simulator that answers at once."""
    calls = 20_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, calls)
        write_peer_task(folder, calls)
        ceiling = simulator_request_rate(folder, address)
        ours = median(lambda: run(folder))
        require_scored(folder, calls)
        theirs = median(lambda: run_peer(folder, address))

    sent = call_times(folder)
    our_rate = calls / (sent.last - sent.first)
    their_rate = peer_request_rate(folder, calls)
    print(f"{calls} calls: repeval {ours}; lm-eval {theirs}")
    print(
        f"  {theirs.wall_s / ours.wall_s:.1f}x wall, "
        f"{theirs.cpu_s / ours.cpu_s:.1f}x CPU, "
        f"{theirs.peak_mb / ours.peak_mb:.1f}x memory"
    )
    print(
        "  request loop, calls a second: "
        f"repeval {our_rate:.0f}, lm-eval {their_rate}, wrk {ceiling}"
    )
    print_stored_size(folder, calls)


def latency(folder: Path) -> None:
    """How near each harness comes to keeping all its slots busy."""
    calls = 10_240
    concurrency = 256
    latency_ms = 200
    with simulator(folder, REPLY, latency_ms) as address:
        write_tasks(folder, address, calls)
        write_peer_task(folder, calls)
        ours = median(lambda: run(folder, concurrency))
        theirs = run_peer(folder, address, concurrency)
    require_scored(folder, calls)

    ideal_s = calls / concurrency * latency_ms / 1000
    print(
        f"{calls} calls at {latency_ms} ms: "
        f"repeval {ideal_s / ours.wall_s:.1%} of the ideal ({ours}); "
        f"lm-eval {ideal_s / theirs.wall_s:.1%}"
    )


def offline(folder: Path) -> None:
    """The commands that judge without making a call."""
    trials = 100_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, trials // REPEATS, REPEATS)
        run(folder)
    (folder / "outputs.jsonl").write_text((REPLY + "\n") * trials)

    rescored = median(lambda: rescore(folder))
    check = "check outputs.jsonl --schema schema.json"
    checked = median(lambda: measure_repeval(folder, check))
    print(
        f"A second: rescore {trials / rescored.wall_s:.0f} ({rescored}), "
        f"check {trials / checked.wall_s:.0f} ({checked})"
    )


def graded(folder: Path) -> None:
    """What the optional settings of graded scores add to a rescore."""
    trials = 100_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, trials // REPEATS, REPEATS)
        run(folder)
    plain = median(lambda: rescore(folder))
    with_settings = median(lambda: rescore(folder, GRADED_SETTINGS))
    print(
        f"Rescore: {plain}; with a vote, key order, a similarity and a score: "
        f"{with_settings} ({with_settings.wall_s / plain.wall_s - 1:+.0%})"
    )


def undo_last_trials(folder: Path) -> int:
    """Makes the last trials pending again. Returns the number of the last call left."""
    with closing(sqlite3.connect(folder / "run.db")) as database, database:
        [trials] = database.execute("SELECT max(position) FROM trial").fetchone()
        kept = trials - RESUMED_TRIALS
        database.execute(
            "UPDATE trial SET status = 'pending', final_call = NULL WHERE position > ?",
            [kept],
        )
        database.execute("DELETE FROM call WHERE trial > ?", [kept])
        [last_call] = database.execute("SELECT max(id) FROM call").fetchone()
    return int(last_call)


def resume(folder: Path) -> None:
    """With only the last trials pending, a resume has its longest search."""
    last_call = undo_last_trials(folder)
    started = time.time()
    usage = measure_repeval(folder, "resume run.db")
    waited_s = call_times(folder, after=last_call).first - started
    print(f"  resume: {usage}; first call after {waited_s:.2f} s")


def scale(folder: Path) -> None:
    """Every command, on a hundred thousand trials and on a million."""
    for tasks in [20_000, 200_000]:
        trials = tasks * REPEATS
        print(f"{tasks} tasks x {REPEATS} repeats")
        with simulator(folder, REPLY) as address:
            write_tasks(folder, address, tasks, REPEATS)
            usage = run(folder)
            print(f"  run: {usage}; {usage.wall_s / trials * 1e6:.1f} us a trial")
            resume(folder)
        require_scored(folder, trials)
        print_stored_size(folder, trials)
        print(f"  rescore: {rescore(folder)}")
        for command in READING_COMMANDS:
            print(f"  {command}: {measure_repeval(folder, f'{command} run.db')}")


def page(folder: Path) -> None:
    """The HTML report, with as many trials as it lists."""
    trials = 200_000
    with simulator(folder, REPLY) as address:
        write_tasks(folder, address, trials // REPEATS, REPEATS)
        run(folder)
    measure_repeval(folder, "report run.db -o page.html")
    path = folder / "page.html"
    megabytes = path.stat().st_size / 1e6
    print(f"A page of {trials} trials, {megabytes:.0f} MB: {time_page(path, trials)}")


def large(folder: Path) -> None:
    """Long replies."""
    trials = 5000
    print(f"{trials} replies of 100 kB")
    with simulator(folder, reply_of_size(100_000)) as address:
        write_tasks(folder, address, trials)
        print(f"  run: {run(folder)}")
    require_scored(folder, trials)
    print(f"  rescore: {rescore(folder)}")
    print(f"  export: {measure_repeval(folder, 'export run.db --table trials')}")


def workers(folder: Path, trials: int = 20_000) -> None:
    """Kept-alive Python workers, around a function that only returns."""
    write_function_tasks(folder, trials)

    def run_function() -> Usage:
        (folder / "run.db").unlink(missing_ok=True)
        return measure_repeval(folder, "run . --out run.db --allow-commands")

    usage = median(run_function)
    require_scored(folder, trials)
    rate = trials / usage.wall_s
    print(f"{trials} trials of a Python function: {rate:.0f} a second ({usage})")


def imports(folder: Path) -> None:
    """Records of tasks with five repeats, and records that are each a task."""
    print(f"{RECORDS} records")
    for name, repeats in [("a.jsonl", REPEATS), ("b.jsonl", 1), ("c.csv", REPEATS)]:
        write_records(folder / name, repeats)
        usage = measure_repeval(folder, f"import {name} --schema schema.json -o run.db")
        require_scored(folder, RECORDS)
        rate = RECORDS / usage.wall_s
        print(f"  import {name}, {repeats} of each task: {usage}; {rate:.0f} a second")
        (folder / name).unlink()
        (folder / "run.db").unlink()


PARTS = [
    peer,
    latency,
    offline,
    graded,
    scale,
    page,
    large,
    imports,
    workers,
    starter,
    million,
]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    for name in sys.argv[2:] or parts:
        require(
            name in parts, f"there is no part {name}; use any of {', '.join(parts)}"
        )
        with scratch_folder() as folder:
            parts[name](folder)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
