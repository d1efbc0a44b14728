"""Cells of a text column that may not be the text that the model knows.

IMPORT trims a cell, and takes a blank or a ? as missing. Other readers of a CSV keep them, and exported code cannot
tell them from a table's own text. So it stops at them, unless the model knows that very text or would answer alike.

Other readers also make 7 of 007, and true of yes. So it stops at a number or a boolean that may have been such text.
"""

import math
from collections import defaultdict
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from inductdb.models import Domain, Predictor, Stored, Test

MARKS = ("", "?")
RESPELT = "must be text, since this may stand for a value that is spelt otherwise"
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)


class Codes(NamedTuple):
    """A number or a boolean is in doubt if it equals one of `numbers`, and prints as none of `spellings`."""

    numbers: list[float]  # that known values may be read as; true is 1
    spellings: list[str]  # the known values that no other is read alike with


def harmless_text(stored: Stored[Predictor]) -> dict[str, list[str]]:
    """For each text column that a model reads, the marks and the padded values that leave no doubt."""
    tests, harmless = _tests(stored), {}
    for name, known in _known_text(stored).items():
        alike = {mark for mark in MARKS if all(_takes_as_missing(test, mark) for test in tests[name])}
        harmless[name] = sorted(each for each in known | alike if each in MARKS or each != each.strip(" "))
    return harmless


def codes_of(stored: Stored[Predictor]) -> dict[str, Codes]:
    """For each text column with a known value that looks like a number or a boolean."""
    codes = {}
    for name, known in _known_text(stored).items():
        alike: dict[tuple[Decimal, bool], list[str]] = defaultdict(list)
        for text in known:
            if meaning := _meaning(text):
                alike[meaning].append(text)
        if alike:
            numbers = sorted({float(number) for number, _ in alike})
            codes[name] = Codes(numbers, sorted(texts[0] for texts in alike.values() if len(texts) == 1))
    return codes


def _meaning(text: str) -> tuple[Decimal, bool] | None:
    """The number that some text may be read as, and whether that is as a boolean."""
    if (word := text.strip().lower()) in _TRUTHS:
        return Decimal(_TRUTHS[word]), True
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return (number, False) if number.is_finite() and math.isfinite(number) else None


def _known_text(stored: Stored[Predictor]) -> dict[str, set[str]]:
    tests, seen = _tests(stored), {each.attribute: each.seen or () for each in stored.summaries}
    known = {}
    for name, attribute in stored.model.used.items():
        if attribute.domain is Domain.TEXT:
            named = (each for test in tests[name] for each in test.operands)
            known[name] = set(map(str, [*attribute.values, *seen.get(name, ()), *named]))
    return known


def _tests(stored: Stored[Predictor]) -> dict[str | None, list[Test]]:
    tests: dict[str | None, list[Test]] = defaultdict(list)
    for test in stored.model.tests:
        tests[test.term.column].append(test)
    return tests


def _takes_as_missing(test: Test, text: str) -> bool:
    return bool(test.accepts(text, test.operands)) == test.accepts_missing
