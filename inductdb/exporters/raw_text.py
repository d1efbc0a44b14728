"""Cells of a text column that IMPORT would have cleaned.

IMPORT trims a cell, and takes a blank or a ? as missing. Other readers of a CSV keep them, and exported code cannot
tell them from a table's own text. So it stops at them, unless the model knows that very text or would answer alike.
"""

from inductdb.models import Domain, Predictor, Stored, Test

MARKS = ("", "?")


def harmless_text(stored: Stored[Predictor]) -> dict[str, list[str]]:
    """For each text column that a model reads, the marks and the padded values that leave no doubt."""
    model, harmless = stored.model, {}
    for name, attribute in model.inputs.items():
        if attribute.domain is Domain.TEXT:
            tests = model.tests_on(name)
            alike = {mark for mark in MARKS if all(_takes_as_missing(test, mark) for test in tests)}
            known = model.known_text(attribute, stored.seen) | alike
            harmless[name] = sorted(each for each in known if each in MARKS or each != each.strip(" "))
    return harmless


def _takes_as_missing(test: Test, text: str) -> bool:
    return bool(test.accepts(text, test.operands)) == test.accepts_missing
