"""The benchmark's work, written once for each harness.

Each task routes a ticket, and is scored by the schema and by one field.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from harness import simulated_model, write_lines, write_suite

REPLY_BYTES = 300
TEAMS = ["billing", "technical", "account", "sales"]
FACTS = {"ticket": {"type": "integer"}, "refund": {"type": "boolean"}}
FIELDS = {
    "decision": {"type": "string", "enum": ["answer", "refuse"]},
    "team": {"enum": [*TEAMS, None]},
    "priority": {"type": "integer", "minimum": 1, "maximum": 3},
    "reason": {"type": "string", "minLength": 1},
    "evidence": {"type": "array", "items": {"type": "string"}},
    "facts": {
        "type": ["object", "null"],
        "properties": FACTS,
        "required": list(FACTS),
        "additionalProperties": False,
    },
}
SCHEMA = {
    "type": "object",
    "properties": FIELDS,
    "required": list(FIELDS),
    "additionalProperties": False,
}
PROMPT = (
    "Say which team this ticket is for, as one JSON object that follows this schema: "
    f"{json.dumps(SCHEMA)}\n"
)

PEER_TASK = """
task: tickets
dataset_path: json
dataset_kwargs: {data_files: {test: peer.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: !function peer_hooks.prompt
doc_to_target: team
process_results: !function peer_hooks.score
generation_kwargs: {until: [], temperature: 0, do_sample: false, max_gen_toks: 2048}
metric_list:
  - {metric: valid, aggregation: mean, higher_is_better: true}
  - {metric: right, aggregation: mean, higher_is_better: true}
"""
PEER_HOOKS = f"""
import json
import jsonschema

CONTRACT = jsonschema.Draft202012Validator({SCHEMA!r})

def prompt(task):
    return {PROMPT!r} + task["text"]

def score(task, replies):
    output = json.loads(replies[0])
    is_valid = CONTRACT.is_valid(output)
    is_right = output["team"] == task["team"]
    return {{"valid": int(is_valid), "right": int(is_right)}}
"""


class Ticket(NamedTuple):
    id: str
    text: str
    team: str


def reply_of_size(size: int) -> str:
    """It names the first team, so three tasks in four get a finding."""
    output: dict[str, Any] = {
        "decision": "answer",
        "team": TEAMS[0],
        "priority": 2,
        "reason": "",
        "evidence": ["charged twice", "order 1182"],
        "facts": {"ticket": 1182, "refund": True},
    }
    room = size - len(json.dumps(output))
    filler = "The customer asks about a charge. " * size
    output["reason"] = filler[:room]
    return json.dumps(output)


REPLY = reply_of_size(REPLY_BYTES)


def make_ticket(number: int) -> Ticket:
    order = number * 7 % 9973
    return Ticket(
        id=f"t{number}",
        text=f"Ticket {number}: something went wrong with order {order}, please help.",
        team=TEAMS[number % len(TEAMS)],
    )


def make_tasks(count: int) -> list[dict[str, Any]]:
    return [
        {
            "id": ticket.id,
            "input": {"text": ticket.text},
            "expect": {"team": ticket.team},
        }
        for ticket in map(make_ticket, range(count))
    ]


def write_function_tasks(folder: Path, count: int) -> None:
    target = "[models.function]\nprovider = 'python'\nfunction = 'app:answer'\n"
    write_suite(folder, target, SCHEMA, make_tasks(count))
    (folder / "app.py").write_text(f"def answer(input):\n    return {REPLY!r}\n")


def write_tasks(folder: Path, address: str, count: int, repeats: int = 1) -> None:
    write_suite(folder, simulated_model(address, repeats), SCHEMA, make_tasks(count))
    template = "{% raw %}" + PROMPT + "{% endraw %}{{ input.text }}"
    (folder / "prompt.md").write_text(template)


def write_peer_task(folder: Path, count: int) -> None:
    tickets = map(make_ticket, range(count))
    tasks = [{"text": ticket.text, "team": ticket.team} for ticket in tickets]
    write_lines(folder / "peer.jsonl", tasks)
    (folder / "peer.yaml").write_text(PEER_TASK)
    (folder / "peer_hooks.py").write_text(PEER_HOOKS)
