"""The benchmark's work, written once for each harness: route a ticket, scored by the schema and by one field."""

import json
from pathlib import Path
from typing import Any

from harness import write_suite

TEAMS = ["billing", "technical", "account", "sales"]
FACTS = {"ticket": {"type": "integer"}, "refund": {"type": "boolean"}}
FIELDS = {
    "decision": {"type": "string", "enum": ["answer", "refuse"]},
    "team": {"enum": [*TEAMS, None]},
    "priority": {"type": "integer", "minimum": 1, "maximum": 3},
    "reason": {"type": "string", "minLength": 1},
    "evidence": {"type": "array", "items": {"type": "string"}},
    "facts": {"type": ["object", "null"], "properties": FACTS, "required": list(FACTS), "additionalProperties": False},
}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS), "additionalProperties": False}
PROMPT = f"Say which team this ticket is for, as one JSON object that follows this schema: {json.dumps(SCHEMA)}\n"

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
metric_list: [{metric: valid, aggregation: mean, higher_is_better: true}, {metric: right, aggregation: mean, higher_is_better: true}]
"""
PEER_HOOKS = f"""
import json
import jsonschema

CONTRACT = jsonschema.Draft202012Validator({SCHEMA!r})

def prompt(task):
    return {PROMPT!r} + task["text"]

def score(task, replies):
    output = json.loads(replies[0])
    return {{"valid": int(CONTRACT.is_valid(output)), "right": int(output["team"] == task["team"])}}
"""


def large_reply(size: int) -> str:
    """It names the first team, so three tasks in four get a finding."""
    output: dict[str, Any] = {"decision": "answer", "team": TEAMS[0], "priority": 2, "reason": ""}
    output |= {"evidence": ["charged twice", "order 1182"], "facts": {"ticket": 1182, "refund": True}}
    output["reason"] = ("The customer asks about a charge. " * size)[: size - len(json.dumps(output))]
    return json.dumps(output)


REPLY = large_reply(300)


def ticket(number: int) -> tuple[str, str]:
    return f"Ticket {number}: something went wrong with order {number * 7 % 9973}, please help.", TEAMS[
        number % len(TEAMS)
    ]


def write_tasks(folder: Path, address: str, count: int, repeats: int = 1) -> None:
    tickets = enumerate(map(ticket, range(count)))
    tasks = [
        {"id": f"t{number}", "input": {"text": text}, "expect": {"team": team}} for number, (text, team) in tickets
    ]
    route = f"provider = 'vllm'\nmodel = 'm'\nbase_url = '{address}'\nprice = {{ input = 1, output = 2 }}"
    write_suite(folder, f"repeats = {repeats}\n[models.simulated]\n{route}", SCHEMA, tasks)
    (folder / "prompt.md").write_text("{% raw %}" + PROMPT + "{% endraw %}{{ input.text }}")


def write_peer_task(folder: Path, count: int) -> None:
    lines = (json.dumps({"text": text, "team": team}) + "\n" for text, team in map(ticket, range(count)))
    (folder / "peer.jsonl").write_text("".join(lines))
    (folder / "peer.yaml").write_text(PEER_TASK)
    (folder / "peer_hooks.py").write_text(PEER_HOOKS)
