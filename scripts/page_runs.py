"""Scripted runs whose pages are tested and photographed. No model made the replies."""

import json
import random
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

from harness import (
    Answer,
    chat_reply,
    model_table,
    repeval,
    serve,
    simulated_model,
    write_suite,
)

# It would break HTML, LaTeX or a terminal if a renderer did not escape it.
HOSTILE = (
    "</script></td><b>x</b><img src=x onerror=document.title='run'> "
    "\\end{document} $_#%&^~ 日本 \x1b[2J"
)
# A browser's own JSON parser would round it.
LARGE_NUMBER = 12345678901234567890123
LONG_NAME = "customer_asks_about_duplicate_charge_on_invoice_50"

# Of the many tasks, the first always fail, and the next fail in one repeat.
TASKS = 1200
REPEATS = 3
FAILING_TASKS = 320
MIXED_TASKS = 20
# One of the failing tasks gets no reply at all.
REJECTED_TASK = 7
TRIALS = TASKS * REPEATS
WRONG_TRIALS = (FAILING_TASKS - 1) * REPEATS + MIXED_TASKS
REJECTED_TRIALS = REPEATS
USAGE = {"prompt_tokens": 9, "completion_tokens": 3}

TEAM = {"enum": ["billing", "sales"]}
# With these, a run of cells has a column for every layer.
EVERY_LAYER = """
verifier = 'verifier.toml'
repeats = 3
[tools.fetch]
kind = 'documents'
[conditions.repairing]
output = 'prompt_only'
repairs = 1
"""
VERIFIER = """
format = 1
tolerate = ['code_fence']
[[decisions]]
name = 'answer'
when = 'true'
"""
TASKS_OF_CELLS = 40


def make_run_of_many_tasks(folder: Path) -> Path:
    asked: set[int] = set()

    def answer(_path: str, body: Any) -> Answer:
        task = int(body["messages"][0]["content"])
        if task == REJECTED_TASK:
            return Answer({"error": {"message": HOSTILE}}, HTTPStatus.BAD_REQUEST)
        output: dict[str, Any] = {"team": "billing"}
        if task < FAILING_TASKS:
            output = {"team": "sales", HOSTILE: LARGE_NUMBER}
        elif task < FAILING_TASKS + MIXED_TASKS and task not in asked:
            output = {"team": "sales"}
        asked.add(task)
        return Answer(chat_reply(json.dumps(output)) | {"usage": USAGE})

    schema = {
        "type": "object",
        "properties": {"team": TEAM},
        "additionalProperties": False,
    }
    tasks = [
        {"id": f"t{number}", "input": {"text": number}, "expect": {"team": "billing"}}
        for number in range(TASKS)
    ]
    with serve(answer) as address:
        write_suite(folder, simulated_model(address, REPEATS), schema, tasks)
        repeval(folder, "run", ".", "--out", "run.db", "--concurrency", "1")
    return folder / "run.db"


def make_run_of_cells(folder: Path, cells: int, name: str, loss: float = 0) -> Path:
    """Two groups, of which all get the controls right. A later model is better, dearer
    and slower. `loss` is taken off each one's chance of a right answer."""

    def answer(_path: str, body: Any) -> Answer:
        model = int(body["model"])
        task = int(body["messages"][0]["content"].split()[1])
        time.sleep((2 + model / cells * 10) / 1000)
        is_control = task % 4 == 0
        chance = 1 if is_control else (model + 1) / cells - loss
        is_right = random.Random(task * 100 + model).random() < chance
        output = {"team": "billing" if is_right else "sales", "city": "Zürich"}
        text = json.dumps(output)
        is_first_try = len(body["messages"]) == 1
        if task == 1 and model == 0 and is_first_try:
            text = "Billing, I think."
        elif task == 2:
            text = f"```json\n{text}\n```"
        return Answer(chat_reply(text) | {"usage": USAGE})

    tasks = [
        {
            "id": LONG_NAME if number == 1 else f"ticket-{number}",
            "group": "tickets" if number % 4 else "control",
            "input": {"text": f"Ticket {number} says: I was charged twice."},
            "expect": {"team": "billing", "city": "Zürich"},
            "decision": "answer",
        }
        for number in range(TASKS_OF_CELLS)
    ]
    schema = {"type": "object", "properties": {"team": TEAM, "city": {}}}
    (folder / "verifier.toml").write_text(VERIFIER)
    with serve(answer) as address:
        manifest = EVERY_LAYER
        for model in range(cells):
            manifest += model_table(f"simulated-{model}", "vllm", address, str(model))
            manifest += f"price = {{ input = {1 + model * 3}, output = 20 }}\n"
        write_suite(folder, manifest, schema, tasks, "tools = ['fetch']")
        repeval(folder, "run", ".", "--out", f"runs/{name}.db", "--concurrency", "4")
    return folder / "runs" / f"{name}.db"


def write_page(folder: Path, name: str, *arguments: str) -> str:
    """Returns the address of the page that a command writes."""
    page = folder / f"{name}.html"
    repeval(folder, *arguments, "-o", page.name, codes=(0, 1))
    return page.as_uri()


def write_pages_of_cells(folder: Path) -> dict[str, str]:
    """The addresses of a few reports, a comparison and a history, by name."""
    pages = {}
    for cells in [1, 5, 8, 30]:
        name = f"cells-{cells}"
        (folder / name / "runs").mkdir(parents=True)
        run = make_run_of_cells(folder / name, cells, name)
        gate = ["--gate", "group=control:success>=0.9"]
        pages[name] = write_page(folder, name, "report", str(run), *gate)

    suite = folder / "cells-1"
    make_run_of_cells(suite, 1, "worse", loss=0.6)
    make_run_of_cells(suite, 1, "mended", loss=0.05)
    sides = ["cells-1", "worse", "--no-worse", "0.05"]
    pages["compare"] = write_page(suite, "compare", "compare", *sides)
    pages["history"] = write_page(suite, "history", "history")
    return pages
