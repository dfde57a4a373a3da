"""The benchmark of `import`: the tickets' replies, as records in JSONL or CSV."""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

from bench_work import REPLY, SCHEMA, make_ticket

# A smaller number tries the benchmark out.
RECORDS = int(os.environ.get("REPEVAL_BENCH_RECORDS", "1000000"))
COLUMNS = ["id", "input", "expect.team", "output"]


def records(repeats: int) -> Iterator[dict[str, str]]:
    """A task's repeats lie as far apart as they can, which is the hardest order."""
    for _ in range(repeats):
        for ticket in map(make_ticket, range(RECORDS // repeats)):
            values = [ticket.id, ticket.text, ticket.team, REPLY]
            yield dict(zip(COLUMNS, values, strict=True))


def write_records(path: Path, repeats: int) -> None:
    """In the format that the file's ending names, with their schema beside them."""
    path.with_name("schema.json").write_text(json.dumps(SCHEMA))
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(record) + "\n" for record in records(repeats))
        else:
            table = csv.DictWriter(file, COLUMNS)
            table.writeheader()
            table.writerows(records(repeats))
