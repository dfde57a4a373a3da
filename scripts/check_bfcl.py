"""Holds the verdicts of a suite from `init --from-bfcl` against BFCL's own checker.

Usage: check_bfcl.py FOLDER [SEED], where pip has put bfcl-eval and filelock in FOLDER.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from bfcl_data import Call, Package, Task, sent_name
from bfcl_differences import KINDS, Case, kind_of
from bfcl_replies import Group, Reply, make_reply
from harness import (
    ROOT,
    Answer,
    Script,
    chat_reply,
    repeval,
    require,
    rows,
    scratch_folder,
    serve,
)

LEAST_AGREEMENT = 0.99
MOST_LEFT_OUT = 8
COUNTED = [Group.RIGHT, Group.WRONG, Group.RESPELLED]
# For each manifest, the kind of reply that each repeat gets.
REPEATS = {
    "suite.toml": [*COUNTED, Group.MALFORMED],
    "prompted.toml": COUNTED,
}
TOOLS_IN_PROMPT = re.compile(
    r"(?:\n\n)?You can call these tools:\n([^\n]*)\n.*", re.DOTALL
)

# By what is asked, and then by the repeat.
Replies = dict[str, list[Reply]]


class Trial(NamedTuple):
    group: Group
    case: Case
    we_pass: bool
    they_pass: bool


def question(messages: list[Any], functions: list[Any]) -> str:
    """The same for a task and its request, if that has the task's own words."""
    offered = [
        [
            sent_name(each["name"]),
            each["description"],
            *each["parameters"]["properties"],
        ]
        for each in functions
    ]
    return json.dumps([[[each["role"], each["content"]] for each in messages], offered])


def seeded_replies(tasks: list[Task], groups: list[Group], seed: str) -> Replies:
    """Tasks that ask the very same get the replies that were made for the first."""
    replies: Replies = {}
    for task in tasks:
        random = Random(f"{seed} {task.id}")
        made = [make_reply(task, group, random) for group in groups]
        replies.setdefault(question(task.messages, task.functions), made)
    return replies


def replay(replies: Replies) -> Script:
    def answer(_path: str, request: Any) -> Answer:
        messages = request["messages"]
        is_native = "tools" in request
        if is_native:
            functions = [tool["function"] for tool in request["tools"]]
        else:
            messages, functions = without_tools(messages)
        reply = replies[question(messages, functions)][request["seed"]]
        if not reply.calls:
            return Answer(chat_reply(reply.text))
        return Answer(native(reply.calls) if is_native else prompted(reply.calls))

    return answer


def without_tools(messages: list[Any]) -> tuple[list[Any], list[Any]]:
    """The task's own messages, and the functions that the first one describes."""
    own_words, functions, _ = TOOLS_IN_PROMPT.split(messages[0]["content"])
    system = [{"role": "system", "content": own_words}] if own_words else []
    return system + messages[1:], json.loads(functions)


def native(calls: list[Call]) -> Any:
    body = chat_reply("")
    tool_calls = []
    for index, (name, arguments) in enumerate(calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": name, "arguments": text}
        tool_calls.append({"id": f"c{index}", "type": "function", "function": function})
    body["choices"][0]["message"]["tool_calls"] = tool_calls
    return body


def prompted(calls: list[Call]) -> Any:
    tagged = [f"<tool_call>{json.dumps(call._asdict())}</tool_call>" for call in calls]
    return chat_reply("\n".join(tagged))


def init(folder: Path, package: Package) -> list[Task]:
    """Returns the tasks that were not left out."""
    repeval(folder, "init", ".", "--from-bfcl", str(package.data))
    said = repeval(folder, "validate", ".", "--model", "vllm/m").stderr
    require("warning" not in said, f"the suite has warnings:\n{said}")
    listed = (folder / "left-out.txt").read_text()
    every_task = package.tasks()
    tasks = [task for task in every_task if f"`{task.id}`" not in listed]
    left_out = len(every_task) - len(tasks)
    require(left_out <= MOST_LEFT_OUT, f"too much was left out:\n{listed}")
    print(f"{len(tasks)} tasks, and {left_out} left out")
    return tasks


def run(
    folder: Path, manifest: str, package: Package, tasks: list[Task], seed: str
) -> list[Trial]:
    groups = REPEATS[manifest]
    replies = seeded_replies(tasks, groups, f"{seed} {manifest}")
    # The API's seed then tells the server which repeat a request is.
    path = folder / manifest
    path.write_text(f"sample_seed = 0\nrepeats = {len(groups)}\n{path.read_text()}")
    with serve(replay(replies)) as address:
        (folder / ".env").write_text(f"VLLM_BASE_URL={address}\n")
        repeval(folder, "run", manifest, "--model", "vllm/m", "--out", f"{manifest}.db")

    found = {}
    for row in rows(folder, f"{manifest}.db", "trials"):
        require(row["status"] == "replied", f"{row['task']} got no reply: {row}")
        found[row["family"], row["task"], row["repeat"]] = row["success"]
    require(len(found) == len(tasks) * len(groups), f"there are {len(found)} trials")

    trials = []
    for task in tasks:
        for index, reply in enumerate(replies[question(task.messages, task.functions)]):
            we_pass = found[task.category, task.id, index + 1]
            they_pass = package.passes(task, reply.calls)
            case = Case(package, task, reply)
            trials.append(Trial(groups[index], case, we_pass, they_pass))
    return trials


def agreement(name: str, trials: list[Trial]) -> float:
    agreed = sum(trial.we_pass == trial.they_pass for trial in trials)
    passed = sum(trial.they_pass for trial in trials)
    share = agreed / len(trials)
    print(
        f"{name}: {agreed} of {len(trials)} agree ({share:.2%}); BFCL passes {passed}"
    )
    return share


def check_agreement(trials: list[Trial]) -> None:
    """Tasks without an answer agree easily, so they must not carry the others."""
    counted = [trial for trial in trials if trial.group in COUNTED]
    parts = {"all": counted}
    for group in COUNTED:
        parts[f"{group}, of tasks with answers"] = [
            trial
            for trial in counted
            if trial.group == group and trial.case.task.answer
        ]
    parts["relevance and irrelevance"] = [
        trial for trial in counted if not trial.case.task.answer
    ]
    low = [
        name for name, part in parts.items() if agreement(name, part) < LEAST_AGREEMENT
    ]
    malformed = [trial for trial in trials if trial.group == Group.MALFORMED]
    agreement("malformed, where we differ on purpose", malformed)
    require(not low, f"too few agree: {low}")


def check_differences(trials: list[Trial]) -> None:
    counts: Counter[tuple[str, bool]] = Counter()
    unexplained = []
    for group, case, we_pass, they_pass in trials:
        if we_pass == they_pass:
            continue
        if kind := kind_of(case, we_pass):
            counts[kind, group in COUNTED] += 1
        else:
            unexplained.append(f"{case.task.id}, repeval's {we_pass}: {case.reply}")

    for name, _, _ in KINDS:
        print(f"{name}: {counts[name, True]}, and {counts[name, False]} malformed")
    require(not unexplained, "differences of no known kind:\n" + "\n".join(unexplained))


def check_manual() -> None:
    manual = (ROOT / "docs" / "reference" / "bfcl.md").read_text()
    for kind in KINDS:
        require(
            f"\n| {kind.name} |" in manual,
            f"docs/reference/bfcl.md lacks `{kind.name}`",
        )


def main() -> None:
    check_manual()
    seed = sys.argv[2] if len(sys.argv) > 2 else "0"
    with scratch_folder() as folder:
        package = Package(Path(sys.argv[1]).resolve(), folder)
        tasks = init(folder, package)
        trials = []
        for manifest in REPEATS:
            trials += run(folder, manifest, package, tasks, seed)
        check_differences(trials)
        check_agreement(trials)


if __name__ == "__main__":
    main()
