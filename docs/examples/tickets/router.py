"""Routes a ticket by keywords. It stands in for a pipeline around a model.

It has two faults, which the tutorial finds. The tickets in tickets.csv are invented
and model-labelled.
"""

KEYWORDS = {
    "billing": ["charge", "invoice", "refund"],
    "Shipping": ["parcel", "deliver", "courier"],
}


def route(text: str) -> dict[str, str]:
    for team, words in KEYWORDS.items():
        if any(word in text.lower() for word in words):
            return {"team": team}
    return {"team": "technical"}
