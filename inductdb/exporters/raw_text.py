"""Decides which blank or padded texts exported code may accept.

IMPORT trims each cell, and takes an empty cell or ? as missing. Other CSV readers keep such cells as they are, and
exported code cannot tell them from a table's real text. So that code raises an error at such a cell, unless the model
knows that very text, or answers the same for it as for a missing value.
"""

from inductdb.models import Domain, Predictor, Stored, Test

MISSING_MARKERS = ("", "?")


def harmless_text(stored: Stored[Predictor]) -> dict[str, list[str]]:
    """Return, for each text column that a model reads, the markers and padded values that need not raise an error."""
    model, harmless = stored.model, {}
    for name, attribute in model.inputs.items():
        if attribute.domain is Domain.TEXT:
            tests = model.tests_on(name)
            like_missing = {text for text in MISSING_MARKERS if all(_treats_as_missing(test, text) for test in tests)}
            accepted = model.known_text(attribute, stored.seen) | like_missing
            harmless[name] = sorted(text for text in accepted if text in MISSING_MARKERS or text != text.strip(" "))
    return harmless


def _treats_as_missing(test: Test, text: str) -> bool:
    return bool(test.accepts(text, test.operands)) == test.accepts_missing
