"""A script's transcript: each statement, then its notices and its result or error."""

import re
from textwrap import indent

import inductdb
from inductdb.language.scripts import split

_CLOCK_COLUMNS = ("created_at", "approved_at", "seconds")
_CLOCK_TEXT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC")


def transcript(db, script):
    """Run a script and return its transcript. It goes on after an error, so that one script can show many."""
    statements = (script[tokens[0].start : tokens[-1].end] for tokens in split(script))
    parts = ["\n".join([indent(each, "> ", lambda _: True), *_answer(db, each)]) for each in statements]
    return "\n".join(line.rstrip() for line in _CLOCK_TEXT.sub("<now>", "\n\n".join(parts)).split("\n")) + "\n"


def _answer(db, statement):
    try:
        result = db.execute(statement)
    except inductdb.Error as error:
        yield f"error: {error}"
        return
    yield from (f"notice: {each}" for each in result.notices)
    if result._text is not None:
        yield result._text
    if result.columns not in (["Count"], ["Success"], ["topic", "help"]):
        yield " | ".join(result.columns)
        yield from (" | ".join(map(_cell, result.columns, row)) for row in result.rows)


def _cell(column, value):
    if column in _CLOCK_COLUMNS:
        return "<clock>"
    if isinstance(value, float):
        return repr(round(value, 9))
    return "NULL" if value is None else str(value)
