"""The report that REVISE prints: what was kept, changed, added, moved and dropped."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inductdb.learners.revision.edit_costs import longest_increasing_subsequence
from inductdb.models import Predictor, RuleFamily, Scorecard, Stored, condition_text
from inductdb.sql_text import literal
from inductdb.wording import listed


class Entry(NamedTuple):
    """A rule or a line in words."""

    text: str
    identity: str  # it counts as kept if this stays the same, even where its estimate or its points change
    answer: str


def rule_entries(family: RuleFamily) -> dict[int, Entry]:
    entries = {}
    for rule in family.rules:
        opening = f"IF {condition_text(rule.condition)} THEN" if rule.condition else "ELSE"
        answer = literal(rule.label)
        text = f"{opening} {answer}"
        entries[rule.number] = Entry(text, opening if family.target.predicts_number else text, answer)
    return entries


def line_entries(card: Scorecard) -> dict[int, Entry]:
    entries, verb = {}, card.form.verb
    for number, line in enumerate(card.lines):
        points = literal(line.points)
        text = f"{verb} {points} {line.subject}" if line.slope else f"IF {line.subject} THEN {verb} {points}"
        entries[number] = Entry(text if number else f"START {points}", line.subject, points)
    return entries


def describe_changes(
    stored: Stored[Predictor], old: Mapping[int, Entry], new: Mapping[int, Entry], origins: Mapping[int, int]
) -> Iterator[str]:
    """Yield the lines of the report. Both mappings of entries are by number, and `origins` leads from new to old."""
    part = stored.model.part

    def named(number: int) -> str:
        return f"{number}" if origins[number] == number else f"{number} (was {origins[number]})"

    kept = [number for number, origin in origins.items() if new[number].identity == old[origin].identity]
    is_refitted = any(new[number].answer != old[origins[number]].answer for number in kept)
    numbers = f": {listed(map(named, kept), max_items=len(kept))}" if kept else ""
    what_is_kept = "kept the conditions of" if is_refitted else "kept"
    yield f"{what_is_kept} {len(kept)} of the {len(old)} {part}s of {stored}{numbers}"
    unmoved = longest_increasing_subsequence(list(origins.values()))
    yield from (f"added {part} {number}: {entry.text}" for number, entry in new.items() if number not in origins)
    for number, origin in sorted(origins.items()):
        before, entry = old[origin], new[number]
        if number not in kept:
            yield f"changed {part} {named(number)}"
            yield f"from: {before.text}"
            yield f"into: {entry.text}"
        elif before.answer != entry.answer:
            yield f"refitted {part} {named(number)}: from {before.answer} to {entry.answer}"
        if origin not in unmoved:
            yield f"moved {part} {named(number)}"
    for number, entry in old.items():
        if number not in origins.values():
            yield f"dropped old {part} {number}: {entry.text}"
