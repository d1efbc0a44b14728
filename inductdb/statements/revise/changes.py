"""What a revision did, in words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inductdb.learners.revision.prices import in_order
from inductdb.models import Predictor, RuleFamily, Scorecard, Stored, condition_text, literal
from inductdb.wording import listed


class Entry(NamedTuple):
    """A rule or a line in words."""

    text: str
    subject: str  # what must stay for it to count as kept; an estimate or some points may move
    answer: str


def rule_entries(family: RuleFamily) -> dict[int, Entry]:
    entries = {}
    for rule in family.rules:
        opening, answer = (
            f"IF {condition_text(rule.condition)} THEN" if rule.condition else "ELSE",
            literal(rule.label),
        )
        text = f"{opening} {answer}"
        entries[rule.number] = Entry(text, opening if family.target.predicts_number else text, answer)
    return entries


def line_entries(card: Scorecard) -> dict[int, Entry]:
    entries = {}
    for number, line in enumerate(card.lines):
        points = literal(line.points)
        text = f"ADD {points} {line.subject}" if line.slope else f"IF {line.subject} THEN ADD {points}"
        entries[number] = Entry(text if number else f"START {points}", line.subject, points)
    return entries


def changes(
    stored: Stored[Predictor], old: Mapping[int, Entry], new: Mapping[int, Entry], origins: Mapping[int, int]
) -> Iterator[str]:
    part = stored.model.part

    def named(number: int) -> str:
        return f"{number}" if origins[number] == number else f"{number} (was {origins[number]})"

    kept = [number for number, origin in origins.items() if new[number].subject == old[origin].subject]
    numbers = f": {listed(map(named, kept), most=len(kept))}" if kept else ""
    yield f"kept {len(kept)} of the {len(old)} {part}s of {stored}{numbers}"
    unmoved = in_order(list(origins.values()))
    for number, entry in new.items():
        if number not in origins:
            yield f"added {part} {number}: {entry.text}"
            continue
        before = old[origins[number]]
        if number not in kept:
            yield f"changed {part} {named(number)}"
            yield f"from: {before.text}"
            yield f"into: {entry.text}"
        elif before.answer != entry.answer:
            yield f"estimated {part} {named(number)} again: from {before.answer} to {entry.answer}"
        if origins[number] not in unmoved:
            yield f"moved {part} {named(number)}"
    yield from (
        f"dropped old {part} {each}: {entry.text}" for each, entry in old.items() if each not in origins.values()
    )
