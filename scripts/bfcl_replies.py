"""Seeded replies to BFCL's tasks: right ones, and ones with a single change.

They are made from the package's data, and know nothing of the suite that init writes.
"""

import json
from collections.abc import Callable, Iterator
from copy import deepcopy
from enum import StrEnum
from random import Random
from typing import Any, NamedTuple

from bfcl_data import Call, Task, sent_name

WORDS = "None of these functions can do that."
# Among an argument's right values, it means that the argument may be left out.
OPTIONAL = ""
UNKNOWN_KEY = "made_up"
UNKNOWN_FUNCTION = "made_up_function"


class Group(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    RESPELLED = "respelled"
    MALFORMED = "malformed"


# The index of a call, the name of an argument, and then keys and indexes inside it.
Path = tuple[Any, ...]


class Reply(NamedTuple):
    calls: list[Call]
    # The right calls that it was made from.
    original: list[Call]
    change: str = "none"
    path: Path = ()
    # Sent where there is no call.
    text: str = WORDS


class Change(NamedTuple):
    """Turns a value of one type into another value."""

    name: str
    of: type
    apply: Callable[[Any], Any]


WRONG_VALUES = [
    Change("other text", str, lambda text: text + " x"),
    Change("shorter text", str, lambda text: text[:-1]),
    Change("other integer", int, lambda number: number + 1),
    Change("other float", float, lambda number: number * 1.01 + 0.001),
    Change("other sign", int, lambda number: -number),
    Change("other boolean", bool, lambda flag: not flag),
    Change("number as text", int, str),
    Change("boolean as text", bool, json.dumps),
    Change("text in a list", str, lambda text: [text]),
    Change("fewer items", list, lambda items: items[:-1]),
    Change("more items", list, lambda items: items + items[:1]),
    Change("reversed items", list, lambda items: items[::-1]),
    Change("fewer keys", dict, lambda fields: dict(list(fields.items())[1:])),
    Change("more keys", dict, lambda fields: fields | {UNKNOWN_KEY: 1}),
    Change("null", object, lambda _: None),
]

RESPELLED_VALUES = [
    Change("upper case", str, str.upper),
    Change("lower case", str, str.lower),
    Change("no spaces", str, lambda text: text.replace(" ", "")),
    Change("underscores", str, lambda text: text.replace(" ", "_")),
    Change("slashes", str, lambda text: text.replace("-", "/")),
    Change("no commas", str, lambda text: text.replace(",", "")),
    Change("powers", str, lambda text: text.replace("**", "^")),
    Change("other quotes", str, lambda text: text.replace("'", '"')),
    Change("no quotes", str, lambda text: text.replace("'", "")),
    Change("full stop", str, lambda text: text + "."),
    Change("exclamation mark", str, lambda text: text + "!"),
    Change("integer as float", int, float),
    Change("float as integer", float, lambda x: int(x) if x.is_integer() else x),
    Change("reversed keys", dict, lambda fields: dict(reversed(fields.items()))),
]


def make_reply(task: Task, group: Group, random: Random) -> Reply:
    """Each kind of change that can be made is as likely as any other."""
    calls = right_calls(task, random)
    right = Reply(calls, calls)
    by_change: dict[str, list[Reply]] = {}
    for reply in variants(task, group, right):
        by_change.setdefault(reply.change, []).append(reply)
    if not by_change:
        return right
    return random.choice(random.choice(list(by_change.values())))


def variants(task: Task, group: Group, right: Reply) -> Iterator[Reply]:
    if group == Group.WRONG:
        yield from wrong_calls(task, right)
        yield from wrong_arguments(task, right)
        yield from changed_values(right, WRONG_VALUES)
    elif group == Group.RESPELLED:
        yield from respelled_calls(task, right)
        yield from changed_values(right, RESPELLED_VALUES)
    elif group == Group.MALFORMED:
        yield from malformed(task, right)


def right_calls(task: Task, random: Random) -> list[Call]:
    if not task.answer:
        return [] if task.wants_no_call() else [any_call(task)]
    calls = []
    for wanted in task.answer:
        [(name, answer)] = wanted.items()
        required = task.parameters(sent_name(name))["required"]
        calls.append(Call(sent_name(name), pick_fields(answer, required, random)))
    return calls


def pick_fields(answer: Any, required: list[str], random: Random) -> Any:
    fields = {}
    for key, values in answer.items():
        if key in required:
            written = [value for value in values if value != OPTIONAL]
            fields[key] = pick(random.choice(written or values), random)
        elif (value := random.choice(values)) != OPTIONAL:
            fields[key] = pick(value, random)
    return fields


def pick(value: Any, random: Random) -> Any:
    if isinstance(value, list):
        return [pick(item, random) for item in value]
    if isinstance(value, dict) and all(type(each) is list for each in value.values()):
        return pick_fields(value, [], random)
    return value


def any_call(task: Task) -> Call:
    function = task.functions[0]
    arguments = dict.fromkeys(function["parameters"]["required"], "x")
    return Call(sent_name(function["name"]), arguments)


def wrong_calls(task: Task, right: Reply) -> Iterator[Reply]:
    calls = right.calls
    yield right._replace(change="another call", calls=[*calls, any_call(task)])
    if not calls:
        return
    yield right._replace(change="no call", calls=[])
    yield right._replace(change="fewer calls", calls=calls[:-1])
    yield right._replace(change="repeated call", calls=[*calls, calls[0]])
    names = [sent_name(function["name"]) for function in task.functions]
    for name in [*names, UNKNOWN_FUNCTION]:
        if name != calls[0].name:
            renamed = calls[0]._replace(name=name)
            yield right._replace(change="other function", calls=[renamed, *calls[1:]])


def wrong_arguments(task: Task, right: Reply) -> Iterator[Reply]:
    for index, call in enumerate(right.calls):
        yield with_value(right, "unknown argument", (index, UNKNOWN_KEY), 1)
        for name, schema in task.parameters(call.name)["properties"].items():
            if name in call.arguments:
                calls = deepcopy(right.calls)
                del calls[index].arguments[name]
                yield Reply(calls, right.calls, "fewer arguments", (index, name))
            else:
                default = schema.get("default")
                yield with_value(right, "default given", (index, name), default)


def respelled_calls(task: Task, right: Reply) -> Iterator[Reply]:
    calls = right.calls
    if not calls:
        name = task.functions[0]["name"]
        yield right._replace(change="other words", text=f"I cannot use {name} here.")
    if len(calls) > 1:
        yield right._replace(change="reversed calls", calls=calls[::-1])
    for index, call in enumerate(calls):
        if len(call.arguments) > 1:
            turned = call._replace(arguments=dict(reversed(call.arguments.items())))
            changed = [*calls[:index], turned, *calls[index + 1 :]]
            yield right._replace(change="reversed arguments", calls=changed)
        for name, schema in task.parameters(call.name)["properties"].items():
            if name not in call.arguments:
                blank = [] if schema["type"] in ("array", "tuple") else ""
                yield with_value(right, "blank given", (index, name), blank)


def malformed(task: Task, right: Reply) -> Iterator[Reply]:
    call = right.calls[0] if right.calls else any_call(task)
    written = json.dumps(call._asdict())
    broken = call._replace(arguments=json.dumps(call.arguments)[:-1])
    yield right._replace(change="nothing", calls=[], text="")
    yield right._replace(change="call as text", calls=[], text=written)
    yield right._replace(change="broken JSON", calls=[broken, *right.calls[1:]])
    if right.calls:
        yield with_value(right, "unknown null", (0, UNKNOWN_KEY), None)


def changed_values(right: Reply, changes: list[Change]) -> Iterator[Reply]:
    for path, value in places(right.calls):
        for change in changes:
            if change.of in (type(value), object):
                changed = change.apply(value)
                # Python takes 1 and 1.0 for equal.
                if repr(changed) != repr(value):
                    yield with_value(right, change.name, path, changed)


def places(calls: list[Call]) -> Iterator[tuple[Path, Any]]:
    """Each argument, and each value inside one."""
    for index, call in enumerate(calls):
        yield from places_inside((index,), call.arguments)


def places_inside(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key), value[key]
            yield from places_inside((*path, key), value[key])


def with_value(right: Reply, change: str, path: Path, value: Any) -> Reply:
    index, *keys = path
    call = right.calls[index]
    calls = right.calls.copy()
    calls[index] = call._replace(arguments=replaced(call.arguments, keys, value))
    return Reply(calls, right.calls, change, path)


def replaced(holder: Any, keys: list[Any], value: Any) -> Any:
    first, *rest = keys
    copy = holder.copy()
    copy[first] = replaced(holder[first], rest, value) if rest else value
    return copy
