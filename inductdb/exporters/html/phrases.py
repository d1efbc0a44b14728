"""The words in which a page names what a model predicts.

A class such as 1 or TRUE would mean nothing on its own, so it is named with its column.
"""

from dataclasses import replace

from inductdb.models import Domain, Duration, Rate, Task
from inductdb.models.related.terms import AGE, AGES_OF_ROWS, RelatedTerm, TermName
from inductdb.sql_text import Value, literal, plain
from inductdb.wording import how_many

# The words for each aggregate of a column, and for the same aggregate of whole rows.
_AGGREGATE_WORDS = {
    "count": ("the number of {rows} that have {column}", "the number of {rows}"),
    "count_distinct": ("the number of different {column} among the {rows}", ""),
    "sum": ("the sum of {column} over the {rows}", ""),
    "avg": ("the average {column} of the {rows}", ""),
    "min": ("the lowest {column} of the {rows}", ""),
    "max": ("the highest {column} of the {rows}", ""),
    "last": ("the latest {column} of the {rows}", ""),
    "days_since_first": (
        "the days since the first {column} of the {rows}",
        "the days since the first of the {rows}",
    ),
    "days_since_last": ("the days since the latest {column} of the {rows}", "the days since the last of the {rows}"),
}


def needs_column(label: Value, target: Task) -> bool:
    """Return whether a class is named with its column. Text needs none, nor does what stands for unknown classes."""
    return target.domain is not Domain.TEXT and label in target.values


def class_name(label: Value, target: Task) -> str:
    """Return a class as a heading or a cell shows it: `good`, or `default = 1`."""
    if not target.is_observed:
        return f"Group {label}"
    return class_in_sentence(label, target) if needs_column(label, target) else plain(label)


def class_in_sentence(label: Value, target: Task) -> str:
    """Return a class as it stands among other words: `'good'`, or `default = 1`."""
    return f"{target.name} = {literal(label)}" if needs_column(label, target) else literal(label)


def subject(target: Task) -> str:
    """Return what is predicted, such as "claims per years" or "risk that default is 1"."""
    if isinstance(target, Rate):
        return f"{target.name} per {target.exposure_column.name}"
    if not (target.predicts_number and target.values):
        return target.name
    risk = f"risk that {target.name} is {literal(target.values[0])}"
    return f"{risk} {deadline(target)}" if isinstance(target, Duration) else risk


def deadline(target: Duration) -> str:
    return f"by the time {target.duration_column.name} reaches {literal(target.horizon)}"


def title(target: Task) -> str:
    """Return the heading of a predictor's page."""
    words = subject(target)
    if target.predicts_number and target.values:
        return f"The {words}"
    return f"Estimating {words}" if target.predicts_number else f"Predicting {words}"


def term_in_words(name: str) -> str | None:
    """Return a related term as one would say it, or None for a plain column."""
    if not isinstance(name, TermName):
        return None
    term, column = name.term, name.term.column.name if name.term.column else ""
    if not term.is_aggregate:
        value = f"{column} in {term.link.name}" if term.link else column
        return f"the days since {value}" if term.function == AGE else value
    rows = _rows_in_words(term)
    if term.function == "share":
        assert term.where
        among = _rows_in_words(replace(term, function="count", where=None))
        return f"the share of the {among} whose {term.where.column.name} is {literal(term.where.value)}"
    with_column, without_column = _AGGREGATE_WORDS[term.function or ""]
    return (with_column if column else without_column).format(rows=rows, column=column)


def _rows_in_words(term: RelatedTerm) -> str:
    assert term.link
    words = [term.link.name]
    if term.where:
        words.append(f"with {term.where.column.name} {literal(term.where.value)}")
    if term.window:
        unit = term.window.unit.lower().removesuffix("s")
        words.append(f"in the last {unit if term.window.length == 1 else how_many(term.window.length, unit)}")
    elif term.link.dated_by and term.function not in ("last", *AGES_OF_ROWS):
        words.append("so far")
    return " ".join(words)


def capitalised(text: str) -> str:
    """Return text with a capital first letter. Unlike `str.capitalize`, this leaves the others as they are."""
    return text[:1].upper() + text[1:]
