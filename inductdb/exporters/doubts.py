"""Text that means one thing in a table and another in a file.

IMPORT trims a cell, and takes a blank or a ? as missing. Other readers of a CSV keep them, and exported code cannot
tell them from a table's own text. So it stops at them, unless the model knows that very text or would answer alike.
"""

from collections import defaultdict

from inductdb.models import Domain, Predictor, Stored, Test

MARKS = ("", "?")


def harmless_text(stored: Stored[Predictor]) -> dict[str, list[str]]:
    """For each text column that a model reads, the marks and the padded values that leave no doubt."""
    tests: dict[str | None, list[Test]] = defaultdict(list)
    for test in stored.model.tests:
        tests[test.term.column].append(test)
    seen = {each.attribute: each.seen or () for each in stored.summaries}
    harmless = {}
    for name, attribute in stored.model.used.items():
        if attribute.domain is Domain.TEXT:
            known = {*attribute.values, *seen.get(name, ()), *(each for test in tests[name] for each in test.operands)}
            known |= {mark for mark in MARKS if all(_takes_as_missing(test, mark) for test in tests[name])}
            harmless[name] = sorted(each for each in map(str, known) if each in MARKS or each != each.strip(" "))
    return harmless


def _takes_as_missing(test: Test, text: str) -> bool:
    return bool(test.accepts(text, test.operands)) == test.accepts_missing
