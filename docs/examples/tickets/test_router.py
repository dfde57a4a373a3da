from pathlib import Path

import repeval
from router import route

HERE = Path(__file__).parent


def test_tickets_reach_the_right_team(tmp_path):
    run = repeval.evaluate(
        route,
        HERE / "tickets.csv",
        schema=HERE / "contract.json",
        repeats=1,
        out=tmp_path / "run.db",
    )
    run.gate("structure>=1", "success>=0.9")
