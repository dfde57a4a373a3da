"""The Python API, as it is installed. `check_package.py` runs these tests."""

import importlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas
import pytest
import repeval
from repeval import _options
from repeval._program import binary

SCHEMA = {"type": "object", "properties": {"team": {"type": "string"}}}
TASKS = [
    {"id": "a", "input": {"text": "billing"}, "expect": {"team": "billing"}},
    {"id": "b", "input": {"text": "Zürich\u2028"}, "expect": {"team": "sales"}},
]
APP = """
import pathlib
import time

def echo(text: str):
    return {"team": text}

def slow(text: str):
    pathlib.Path("started").touch()
    time.sleep(1)
    return {"team": text}
"""
NEEDS_A_MODULE = """
import pathlib

if not pathlib.Path("installed").exists():
    raise ImportError("no such module")

def echo(text: str):
    return {"team": text}
"""


@pytest.fixture
def app(tmp_path, monkeypatch):
    """It lies outside the working directory, as it often does under pytest."""
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "app.py").write_text(APP)
    monkeypatch.syspath_prepend(tmp_path / "source")
    monkeypatch.delitem(sys.modules, "app", raising=False)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("app")


@pytest.fixture
def run(app):
    return repeval.evaluate(app.echo, TASKS, schema=SCHEMA, repeats=1)


def successes(run):
    return {trial["task"]: trial["success"] for trial in run.table()}


def test_a_run_is_found_again_and_keeps_its_text(run):
    assert successes(run) == {"a": True, "b": False}
    assert {"team": "Zürich\u2028"} in [trial["output"] for trial in run.table()]
    assert repeval.open() == run == repeval.open("echo") == repeval.open(run.path)
    assert "2 replied" in str(run)
    run.save("-report.md")
    assert "| model" in Path("-report.md").read_text()


def test_a_data_frame_gives_tasks_and_a_sheet_gets_no_note(app):
    frame = pandas.DataFrame({"id": ["a"], "text": ["sales"], "Queue": ["sales"]})
    frame.to_csv("sheet.csv", index=False)
    for tasks in (frame, "sheet.csv"):
        columns = {"expect.team": "Queue"}
        run = repeval.evaluate(app.echo, tasks, schema=SCHEMA, map=columns)
        assert [trial["semantics"] for trial in run.table()] == ["pass"] * 3
    assert not Path("sheet.csv.repeval").exists()


def test_a_function_that_no_worker_could_import_is_refused(app):
    for function in (lambda text: text, Path().exists):
        with pytest.raises(repeval.InputError, match="top level of a module"):
            repeval.evaluate(function, TASKS, schema=SCHEMA)


def test_gates_raise_with_their_explanation_and_their_run(app, run):
    run.gate("success>=0.5")
    with pytest.raises(AssertionError, match=r"^Gate success>=1 fails:\n.* has 0.5000"):
        run.gate("success>=1")
    with pytest.raises(repeval.GateFailed) as failed:
        repeval.evaluate(app.echo, TASKS, schema=SCHEMA, gate="success>=1")
    assert len(failed.value.run.table()) == 6
    with pytest.raises(repeval.GateUndecided, match="56 tasks"):
        repeval.compare(run, run, no_worse=0.05)


def test_a_rescore_is_read_and_compared_under_its_own_scoring(run):
    Path("labels.csv").write_text("id,expect.team\na,sales\n")
    rescored = repeval.rescore(run.path, labels="labels.csv", name="mended")
    assert rescored.scoring == "mended"
    assert successes(rescored) == {"a": False, "b": False}
    assert successes(run) == {"a": True, "b": False}
    comparison = repeval.compare(run, rescored)
    assert "0% against the base's 50.0%" in comparison.answer
    assert "1 task flipped" in str(comparison)


def test_imported_money_can_be_summed_and_an_old_file_is_not_the_new_run(app):
    records = [{"success": True, "cost_usd": 0.25}, {"success": False, "cost_usd": 0.5}]
    run = repeval.import_records(records, out="money.run")
    assert run.to_pandas()["cost_usd"].sum() == 0.75
    with pytest.raises(repeval.InputError, match="already exists") as refused:
        repeval.import_records(records, out="money.run")
    assert refused.value.run is None


def test_a_stopped_run_can_be_resumed(app):
    Path("needy.py").write_text(NEEDS_A_MODULE)
    Path("installed").touch()
    needy = {}
    exec(NEEDS_A_MODULE, needy)  # noqa: S102
    needy["echo"].__module__ = "needy"
    repeval.evaluate(needy["echo"], TASKS, schema=SCHEMA)
    [suite] = Path("runs/.suites").glob("*/echo")

    Path("installed").unlink()
    with pytest.raises(repeval.Stopped, match="no such module") as stopped:
        repeval.run(suite, allow_commands=True, limit=1, repeats=1)
    Path("installed").touch()
    assert successes(stopped.value.run.resume(allow_commands=True)) == {"a": True}


def test_an_interrupt_stores_the_call_in_flight(app):
    script = (
        "import app, repeval\n"
        f"repeval.evaluate(app.slow, {TASKS!r}, schema={SCHEMA!r}, concurrency=1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": "source"},
        start_new_session=True,
    ) as python:
        while not Path("started").exists():
            assert python.poll() is None
            time.sleep(0.02)
        os.killpg(python.pid, signal.SIGINT)
    assert python.returncode == -signal.SIGINT
    assert {call["state"] for call in repeval.open().table("calls")} == {"replied"}


@pytest.mark.parametrize(
    ("command", "options", "others"),
    [
        ("run", _options.RunOptions, set()),
        ("resume", _options.ResumeOptions, set()),
        ("import", _options.ImportOptions, {"tasks", "schema"}),
        ("rescore", _options.RescoreOptions, {"scoring"}),
        ("compare", _options.CompareOptions, {"format", "output", "open"}),
    ],
)
def test_the_typed_keywords_are_the_commands_flags(command, options, others):
    text = subprocess.check_output([binary(), command, "-h"], text=True)
    flags = re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", text, re.MULTILINE)
    keywords = {flag.replace("-", "_") for flag in flags} - {"help"}
    assert keywords == set(options.__annotations__) | others


def test_a_field_without_labels_is_a_warning_and_tags_are_columns(app):
    schema = {"properties": {"team": {}, "currency": {}}}
    tasks = [task | {"tags": {"lang": "de"}} for task in TASKS]
    with pytest.warns(UserWarning, match="no task has a label for currency"):
        run = repeval.evaluate(app.echo, tasks, schema=schema)
    assert set(run.to_pandas()["tags.lang"]) == {"de"}
