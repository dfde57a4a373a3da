"""Runs tasks in Inspect, and gives their logs the names on the command line.

A name such as `sums.weak.eval` has the task, the model and the log's format. Beside
each log goes its header, as Inspect reads it. This file runs in Inspect's own
environment, which mypy does not see.
"""

# mypy: disable-error-code="import-not-found, untyped-decorator"

import asyncio
import contextlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

import inspect_ai._util.rich
from inspect_ai import Task, eval, task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.scorer import Score, accuracy, includes, match, mean, scorer
from inspect_ai.solver import generate, solver, system_message, use_tools
from inspect_ai.tool import tool

SUMS = [json.loads(line) for line in Path("questions.jsonl").read_text().splitlines()]
SAMPLES = [
    Sample(
        id=sum["id"],
        input=sum["question"],
        target=sum["answer"],
        metadata={"topic": "sums"},
    )
    for sum in SUMS
]

# A traceback would put this machine's folders into the logs that are kept for tests.
inspect_ai._util.rich.truncate_traceback = lambda _, error, __: (repr(error), True)


@scorer(metrics=[accuracy()])
def graded() -> Any:
    async def score(state: Any, target: Any) -> Any:
        text = state.output.completion
        if text == target.text:
            return Score(value="C")
        return Score(value="P" if target.text in text else "I")

    return score


@scorer(metrics={"brief": [mean()], "length": [mean()]})
def style() -> Any:
    async def score(state: Any, _target: Any) -> Any:
        length = len(state.output.completion)
        return Score(value={"brief": length < 5, "length": length})

    return score


@scorer(metrics=[accuracy()])
def undecided() -> Any:
    """Gives up on the second sample, as a model that grades may do."""

    async def score(state: Any, _target: Any) -> Any:
        return Score(value=float("nan") if state.sample_id == SAMPLES[1].id else 1.0)

    return score


@tool
def add() -> Any:
    async def execute(a: int, b: int) -> int:
        """Adds two numbers.

        Args:
            a: The first.
            b: The second.
        """
        return a + b

    return execute


@solver
def interrupt() -> Any:
    async def solve(state: Any, _generate: Any) -> Any:
        if state.sample_id == SAMPLES[2].id:
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(60)
        return state

    return solve


@task
def sums() -> Any:
    scorers = [match(), includes(), graded(), style()]
    return Task(dataset=SAMPLES, scorer=scorers, epochs=2)


@task
def tools() -> Any:
    steps = [system_message("Use the tool."), use_tools(add()), generate()]
    return Task(dataset=SAMPLES[:2], solver=steps, scorer=[match(), undecided()])


@task
def cached() -> Any:
    return Task(dataset=SAMPLES[:2], solver=generate(cache=True), scorer=match())


@task
def cancelled() -> Any:
    return Task(dataset=SAMPLES, solver=[interrupt(), generate()], scorer=match())


TASKS = {"sums": sums, "tools": tools, "cached": cached, "cancelled": cancelled}

for name in sys.argv[1:]:
    task_name, model, *_, log_format = name.split(".")
    with contextlib.suppress(KeyboardInterrupt):
        eval(
            TASKS[task_name](),
            model=f"openai-api/simulated/{model}",
            log_dir="logs",
            log_format=log_format,
            display="none",
            fail_on_error=False,
            max_samples=1,
        )
    next(Path("logs").glob(f"*.{log_format}")).rename(name)
    header = read_eval_log(name, header_only=True)
    Path(f"{name}.header").write_text(header.model_dump_json())
