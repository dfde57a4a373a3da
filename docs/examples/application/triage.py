"""Routes a support ticket by keywords. It stands in for a pipeline around a model."""

import re
from dataclasses import dataclass

KEYWORDS = {
    "billing": ["charge", "invoice", "refund"],
    "shipping": ["parcel", "deliver", "courier"],
}
URGENT_WORDS = ["urgent", "today", "immediately"]


@dataclass
class Triage:
    team: str
    urgent: bool
    order: int | None


def classify(text: str) -> Triage:
    text = text.lower()
    order = re.search(r"order #?(\d+)", text)
    return Triage(
        team=team_for(text),
        urgent=any(word in text for word in URGENT_WORDS),
        order=int(order[1]) if order else None,
    )


def team_for(text: str) -> str:
    for team, words in KEYWORDS.items():
        if any(word in text for word in words):
            return team
    return "technical"
