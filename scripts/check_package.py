"""Installs a wheel where there is no Rust, and uses it outside the checkout.

It runs the starter, the Python guide as a notebook, the pytest recipe, and the API's
own tests. It also lints the CI guide's job.

Usage: check_package.py WHEEL
"""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from harness import ROOT, require, scratch_folder

GUIDES = ROOT / "docs" / "guides"
NEWEST_GLIBC = (2, 17)
USERS_PACKAGES = [
    "ipykernel==7.4.0",
    "nbclient==0.11.0",
    "pandas==3.1.2",
    "pydantic==2.14.4",
    "pytest==9.2.0",
]
# A block of Python, and what the guide says that it prints.
CELL = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


class Machine:
    """A user's: a new environment, with only the system's own programs beside it."""

    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "tickets"
        shutil.copytree(ROOT / "docs" / "examples" / "tickets", self.folder)
        self.programs = scratch / "environment" / "bin"
        venv.create(self.programs.parent, with_pip=True)
        self.path = f"{self.programs}:/usr/bin:/bin"
        require(not shutil.which("cargo", path=self.path), "Rust is on the path")

    def run(self, *command: str | Path, exit_code: int = 0) -> str:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"PATH": self.path, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        require(
            done.returncode == exit_code,
            f"{command} exited with {done.returncode}:\n{done.stdout}",
        )
        return done.stdout


def check_glibc(binary: Path) -> None:
    symbols = subprocess.check_output(["objdump", "-T", binary], text=True)
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", symbols)
    needed = max((int(major), int(minor)) for major, minor in versions)
    require(needed <= NEWEST_GLIBC, f"the binary needs glibc {needed}")


def check_starter(machine: Machine) -> None:
    """Nothing but the wheel is installed yet."""
    machine.run("repeval", "init", "starter")
    script = "import repeval; print(repeval.run('starter'))"
    printed = machine.run("python", "-c", script)
    require("48 replied, 0 errors" in printed, printed)


def code_cell(number: int, source: str) -> dict[str, Any]:
    return {
        "id": str(number),
        "cell_type": "code",
        "source": source,
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }


def check_notebook(machine: Machine) -> None:
    steps = CELL.findall((GUIDES / "python.md").read_text())
    cells = [code_cell(number, code) for number, (code, _) in enumerate(steps)]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
    path = machine.folder / "guide.ipynb"
    path.write_text(json.dumps(notebook))
    machine.run("jupyter", "execute", "--inplace", path)

    pages = []
    for cell, (code, shown) in zip(json.loads(path.read_text())["cells"], steps):
        outputs = cell["outputs"]
        printed = ["".join(each["text"]) for each in outputs if is_stdout(each)]
        require("".join(printed) == shown, f"{code}\nprints {printed}")
        pages += [each["data"]["text/html"] for each in outputs if "data" in each]
    [page] = pages
    check_frame("".join(page))


def is_stdout(output: dict[str, Any]) -> bool:
    return output.get("name") == "stdout"


def check_frame(html: str) -> None:
    """The report must work within the frame that a notebook shows."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.set_content(html)
        report = page.frame_locator("iframe")
        report.get_by_role("link", name="See these trials").click()
        expect(report.locator("#status")).to_contain_text("9 of 30")
        report.locator("#trials a").first.click()
        expect(report.get_by_role("dialog")).to_contain_text("Shipping")
        report.get_by_role("button", name="Close").click()
        expect(report.get_by_role("dialog")).to_be_hidden()


def check_pytest_recipe(machine: Machine) -> None:
    recipe = (machine.folder / "test_router.py").read_text()
    shown = recipe[recipe.index("def test_") :]
    require(shown in (GUIDES / "python.md").read_text(), "the guide has another recipe")

    printed = machine.run("pytest", "test_router.py", exit_code=1)
    require("GateFailed: Gate structure>=1 fails" in printed, printed)
    router = machine.folder / "router.py"
    router.write_text(router.read_text().replace("Shipping", "shipping"))
    machine.run("pytest", "test_router.py")


def check_ci_job() -> None:
    [job] = re.findall(r"```yaml\n(.*?)```", (GUIDES / "ci.md").read_text(), re.DOTALL)
    subprocess.run(["actionlint", "-"], input=job, text=True, check=True)


def main() -> None:
    wheel = Path(sys.argv[1]).resolve()
    check_ci_job()
    with scratch_folder() as scratch:
        machine = Machine(scratch)
        machine.run("pip", "install", "--no-index", wheel)
        check_glibc(machine.programs / "repeval")
        check_starter(machine)

        python = str(machine.programs / "python")
        install = ["uv", "pip", "install", "--quiet", "--no-config", "--python", python]
        subprocess.run([*install, *USERS_PACKAGES], check=True)
        check_notebook(machine)
        check_pytest_recipe(machine)
        tests = shutil.copy(ROOT / "scripts" / "test_python.py", scratch)
        print(machine.run("pytest", "--quiet", tests))
    print(f"{wheel.name} runs the starter, a notebook and the pytest recipe")


if __name__ == "__main__":
    main()
