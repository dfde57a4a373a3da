"""The package bfcl-eval: its single-turn Python tasks, and its own verdicts."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from harness import parse_lines

MODEL = "simulated"


class Task(NamedTuple):
    category: str
    id: str
    messages: list[Any]
    functions: list[Any]
    # Empty in the categories of relevance and irrelevance.
    answer: list[Any]

    def parameters(self, name: str) -> Any:
        """Those of the function that is sent as `name`, if there is one."""
        for function in self.functions:
            if sent_name(function["name"]) == name:
                return function["parameters"]
        return {}

    def wants_no_call(self) -> bool:
        return self.category.endswith("irrelevance")


class Call(NamedTuple):
    name: str
    # A string stands for arguments that are not JSON.
    arguments: Any


def sent_name(name: str) -> str:
    return name.replace(".", "_")


class Package:
    """Imported from the folder that pip put it in, without the vendors' SDKs."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.data = folder / "bfcl_eval" / "data"
        sys.path.insert(0, str(folder))
        # It makes folders for its results as it is imported.
        os.environ["BFCL_PROJECT_ROOT"] = str(scratch)
        # Its table of models imports every SDK, and the checker reads one flag of it.
        models = ModuleType("bfcl_eval.constants.model_config")
        table = {MODEL: SimpleNamespace(underscore_to_dot=True)}
        vars(models)["MODEL_CONFIG_MAPPING"] = table
        sys.modules[models.__name__] = models

        self.checker = import_module("bfcl_eval.eval_checker.ast_eval.ast_checker")
        self.utils = import_module("bfcl_eval.utils")
        self.mapping = import_module("bfcl_eval.constants.category_mapping")

    def tasks(self) -> list[Task]:
        tasks = []
        for category in self.mapping.SINGLE_TURN_CATEGORY:
            if "java" not in category:
                tasks += self.tasks_of(category)
        return tasks

    def tasks_of(self, category: str) -> list[Task]:
        name = f"{self.mapping.VERSION_PREFIX}_{category}.json"
        answers = {}
        if not category.endswith("relevance"):
            for line in read_lines(self.data / "possible_answer" / name):
                answers[line["id"]] = line["ground_truth"]
        return [
            Task(
                category=category,
                id=line["id"],
                messages=line["question"][0],
                functions=line["function"],
                answer=answers.get(line["id"], []),
            )
            for line in read_lines(self.data / name)
        ]

    def passes(self, task: Task, calls: list[Call]) -> bool:
        if task.answer:
            return bool(self.check(task, calls)["valid"])
        is_empty = self.utils.is_empty_output(decoded(calls))
        return bool(is_empty == task.wants_no_call())

    def check(self, task: Task, calls: list[Call]) -> Any:
        """For a task that has an answer: `valid`, and otherwise the reason."""
        output = decoded(calls)
        if not self.utils.is_function_calling_format_output(output):
            return {"valid": False}
        python = self.checker.Language.PYTHON
        return self.checker.ast_checker(
            task.functions, output, task.answer, python, task.category, MODEL
        )


def decoded(calls: list[Call]) -> Any:
    """As the package's handlers give native calls to its checker."""
    return json.loads(json.dumps([{call.name: call.arguments} for call in calls]))


def read_lines(path: Path) -> list[Any]:
    return parse_lines(path.read_text(encoding="utf-8"))
