"""The kinds of reply on which repeval and BFCL's checker differ, by their names in
docs/reference/bfcl.md."""

import json
from collections.abc import Callable
from itertools import permutations
from typing import Any, NamedTuple

from bfcl_data import Package, Task
from bfcl_replies import OPTIONAL, UNKNOWN_FUNCTION, Reply, places

# The checker reads texts loosely at these places in an argument: as the whole, as an
# item, as a key's value, and as the value of an item's key.
LOOSE_PLACES = [[], [int], [str], [int, str]]
PYTHON_TYPES = {"string": str, "any": str, "array": list, "tuple": list, "dict": dict}


class Case(NamedTuple):
    package: Package
    task: Task
    reply: Reply

    def is_refused_for_its_change(self) -> bool:
        return self.package.passes(self.task, self.reply.original)

    def is_refused_for(self, reason: str) -> bool:
        return reason in json.dumps(self.package.check(self.task, self.reply.calls))

    def changed_value(self) -> Any:
        return dict(places(self.reply.calls)).get(self.reply.path)

    def right_values(self, call: int, argument: str) -> list[Any]:
        [answer] = self.task.answer[call].values()
        return [value for value in answer.get(argument, []) if value != OPTIONAL]

    def declared(self, call: int, argument: str) -> Any:
        parameters = self.task.parameters(self.reply.calls[call].name)
        return parameters["properties"].get(argument, {})


def is_mute(case: Case) -> bool:
    return case.task.wants_no_call() and case.reply.change == "nothing"


def is_unread_call(case: Case) -> bool:
    changes = ("call as text", "broken JSON")
    return case.task.wants_no_call() and case.reply.change in changes


def is_unknown_function(case: Case) -> bool:
    names = [call.name for call in case.reply.calls]
    return case.task.category == "live_relevance" and UNKNOWN_FUNCTION in names


def is_deep_float(case: Case) -> bool:
    inside = case.reply.path[2:]
    is_deep = len(inside) > 1 or any(isinstance(key, str) for key in inside)
    return case.reply.change == "integer as float" and is_deep


def is_blank_extra(case: Case) -> bool:
    is_blank = case.changed_value() in (None, "", [])
    is_added = case.reply.path not in dict(places(case.reply.original))
    return is_blank and is_added and case.is_refused_for("unexpected_param")


def is_in_another_order(case: Case) -> bool:
    orders = permutations(case.reply.calls)
    return any(case.package.passes(case.task, list(order)) for order in orders)


def is_integer_among_floats(case: Case) -> bool:
    is_item = len(case.reply.path) > 2
    is_changed = case.reply.change == "float as integer"
    return is_changed and is_item and case.is_refused_for("type_error:nested")


def is_compared_exactly(case: Case) -> bool:
    if not isinstance(case.changed_value(), str | list):
        return False
    call, argument, *inside = case.reply.path
    if [type(key) for key in inside] not in LOOSE_PLACES:
        return case.is_refused_for_its_change()
    declared = PYTHON_TYPES.get(case.declared(call, argument).get("type"))
    first_type = next(map(type, case.right_values(call, argument)), declared)
    return first_type != declared and case.is_refused_for_its_change()


class Kind(NamedTuple):
    name: str
    we_pass: bool
    explains: Callable[[Case], bool]


KINDS = [
    Kind("silence", False, is_mute),
    Kind("unread call", False, is_unread_call),
    Kind("unknown function", False, is_unknown_function),
    Kind("deep float", False, is_deep_float),
    Kind("blank extra", True, is_blank_extra),
    Kind("integer among floats", True, is_integer_among_floats),
    Kind("exact text", True, is_compared_exactly),
    Kind("pairing", True, is_in_another_order),
]


def kind_of(case: Case, we_pass: bool) -> str | None:
    for kind in KINDS:
        if kind.we_pass == we_pass and kind.explains(case):
            return kind.name
    return None
