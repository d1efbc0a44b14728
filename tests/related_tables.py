"""A small random database of related tables, and each related term as a plain loop over its rows."""

import math
import random
from datetime import date, datetime, timedelta
from typing import NamedTuple

from inductdb.sql_text import literal

START = datetime(2024, 1, 1)
TABLES = {
    "people": {"person": "VARCHAR", "city_id": "INTEGER", "born": "DATE", "level": "VARCHAR"},
    "cities": {"city_id": "INTEGER", "size": "INTEGER"},
    "alerts": {"city_id": "INTEGER", "day": "DATE", "grade": "INTEGER"},
    "visits": {
        "visit_id": "INTEGER",
        "person": "VARCHAR",
        "came": "TIMESTAMP",
        "kind": "VARCHAR",
        "cost": "DOUBLE",
        "paid": "DATE",
        "urgent": "BOOLEAN",
    },
    "tests": {"visit_id": "INTEGER", "code": "INTEGER", "result": "DOUBLE"},
    "notes": {"visit_id": "INTEGER", "written": "TIMESTAMP", "words": "INTEGER"},
    "codes": {"code": "INTEGER", "price": "INTEGER"},
    "cases": {"n": "INTEGER", "person": "VARCHAR", "as_of": "TIMESTAMP", "called": "TIMESTAMP", "y": "DOUBLE"},
}
ROLES = """
    QUANTITY y KEY (person) IGNORE (n) ASOF as_of RELATED (
        people TIME NONE, cities OF people, alerts OF people USING (city_id), visits TIME came, tests OF visits,
        notes OF visits, codes OF tests USING (code))
"""
# For each link: its parent, the column that joins them, and its time.
LINKS = {
    "people": (None, "person", None),
    "cities": ("people", "city_id", None),
    "alerts": ("people", "city_id", "day"),
    "visits": (None, "person", "came"),
    "tests": ("visits", "visit_id", None),
    "notes": ("visits", "visit_id", "written"),
    "codes": ("tests", "code", None),
}
KINDS = ["it's", "Lab", "two\nlines"]


def random_rows(seed, n_people=12):
    """Return the rows of each table. Times are whole multiples of 12 hours, so that many fall on an edge."""
    draw = random.Random(seed)

    def moment():
        return START + timedelta(hours=12 * draw.randrange(40))

    def maybe(value):
        return None if draw.random() < 0.1 else value

    def amount():
        return draw.choice([None, math.nan, *(round(draw.uniform(-9, 90), 2) for _ in range(12))])

    people, n_visits = [f"p{number}" for number in range(n_people)], 10 * n_people
    values = {
        "people": [(name, maybe(draw.randrange(4)), maybe(moment().date()), draw.choice("ab")) for name in people[1:]],
        "cities": [(number, 10 + number) for number in range(3)],
        "alerts": [(draw.randrange(4), moment().date(), draw.randrange(5)) for _ in range(30)],
        "visits": [
            (
                number,
                maybe(draw.choice(people[:-1])),
                maybe(moment()),
                maybe(draw.choice(KINDS)),
                amount(),
                maybe(moment().date()),
                maybe(draw.random() < 0.4),
            )
            for number in range(n_visits)
        ],
        "tests": [(draw.randrange(n_visits), maybe(draw.randrange(4)), amount()) for _ in range(2 * n_visits)],
        "notes": [(draw.randrange(n_visits), moment(), draw.randrange(50)) for _ in range(n_visits)],
        "codes": [(number, 5 * number) for number in range(3)],
        "cases": [
            (number, maybe(draw.choice(people)), moment(), maybe(moment()), draw.random())
            for number in range(4 * n_people)
        ],
    }
    return {name: [dict(zip(TABLES[name], row, strict=True)) for row in rows] for name, rows in values.items()}


def load_script(rows, create="CREATE OR REPLACE TABLE", double="DOUBLE", write=literal):
    """Return SQL that makes the tables. The arguments adapt it to another database."""
    statements = []
    for name, columns in TABLES.items():
        types = ", ".join(f"{column} {double if kind == 'DOUBLE' else kind}" for column, kind in columns.items())
        values = ", ".join(f"({', '.join(map(write, row.values()))})" for row in rows[name])
        statements += [f"{create} {name} ({types})", f"INSERT INTO {name} VALUES {values}"]
    return ";\n".join(statements) + ";\n"


class Term(NamedTuple):
    function: str | None
    link: str | None
    column: str | None = None
    where: tuple | None = None
    hours: int | None = None

    def __str__(self):
        text = ".".join(filter(None, (self.link, self.column)))
        text += f" WHERE {self.where[0]} = {literal(self.where[1])}" if self.where else ""
        if self.hours:
            text += f" WITHIN {self.hours} HOURS" if self.hours % 24 else f" WITHIN {self.hours // 24} DAYS"
        return f"{self.function}({text})" if self.function else text

    @property
    def is_text(self):
        return self.function in (None, "last") and self.column in ("kind", "level")


def _as_timestamp(time):
    return time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)


def is_before(time, as_of):
    """A date is before a moment only once its day is over."""
    if time is None:
        return False
    return time < as_of if isinstance(time, datetime) else time < as_of.date()


def _seen_rows(link, case, rows):
    """Return the rows of a link that a case sees, each with its time."""
    if link is None:
        return [(case, None)]
    parent, key, time = LINKS[link]
    return [
        (row, row[time] if time else parent_time)
        for above, parent_time in _seen_rows(parent, case, rows)
        for row in rows[link]
        if row[key] is not None and row[key] == above[key] and (not time or is_before(row[time], case["as_of"]))
    ]


def naive_value(term, case, rows):
    def days_since(time):
        return (case["as_of"] - _as_timestamp(time)) / timedelta(days=1)

    def value_of(row, time):
        value = row[term.column] if term.column else time
        if isinstance(value, date):
            return days_since(value) if is_before(value, case["as_of"]) else None
        return None if value != value else value

    seen = _seen_rows(term.link, case, rows)
    if term.function in (None, "days_since"):
        return value_of(*seen[0]) if seen else None
    in_window = [(row, time) for row, time in seen if not term.hours or days_since(time) <= term.hours / 24]
    kept = [(row, time) for row, time in in_window if not term.where or row[term.where[0]] == term.where[1]]
    if term.function == "share":
        return len(kept) / len(in_window) if in_window else None
    dated = [(time, value) for row, time in kept if (value := value_of(row, time)) is not None]
    values = [value for _, value in dated]
    if term.function in ("count", "count_distinct", "sum"):
        return {"count": len, "count_distinct": lambda each: len(set(each)), "sum": math.fsum}[term.function](values)
    if not values:
        return None
    if term.function == "last":
        return max(dated)[1]
    if term.function == "avg":
        return math.fsum(values) / len(values)
    return max(values) if term.function in ("max", "days_since_first") else min(values)


def _every_kind_of_term():
    yield from (Term(None, "people", "level"), Term(None, "cities", "size"), Term("days_since", "people", "born"))
    yield Term("days_since", None, "called")
    for where, hours in ((None, None), (("kind", KINDS[0]), None), (None, 72), (("urgent", True), 36)):
        for function in ("count", "days_since_first", "days_since_last"):
            yield Term(function, "visits", None, where, hours)
            yield Term(function, "visits", "paid", where, hours)
        for function in ("count", "count_distinct", "sum", "avg", "min", "max", "last"):
            yield Term(function, "visits", "cost", where, hours)
    yield from (Term("share", "visits", None, ("kind", KINDS[2]), hours) for hours in (None, 72))
    yield from (Term("last", "visits", "kind"), Term("count_distinct", "visits", "kind"))
    yield from (Term("last", "tests", "result", ("code", 1)), Term("avg", "tests", "result", None, 96))
    yield from (Term("count", "notes"), Term("last", "notes", "words"), Term("sum", "notes", "words", None, 48))
    yield from (Term("sum", "codes", "price", None, 120), Term("avg", "codes", "price", None, 48))
    yield from (Term("days_since_last", "alerts"), Term("max", "alerts", "grade", None, 48))


TERMS = list(_every_kind_of_term())
# Each term has an irregular weight, so a prediction is right only if all of them are.
WEIGHTS = [round(1 + random.Random(place).random(), 6) for place in range(len(TERMS))]
CARD = "START 0 " + " ".join(
    f"IF {term} IN ('a', {literal(KINDS[0])}) THEN ADD {weight}"
    if term.is_text
    else f"ADD {weight} PER {term} FROM -1000 TO 9000"
    for term, weight in zip(TERMS, WEIGHTS, strict=True)
)


def naive_predictions(rows):
    def units(term, value):
        return value in ("a", KINDS[0]) if term.is_text else 0 if value is None else value + 1000

    return [
        sum(weight * units(term, naive_value(term, case, rows)) for term, weight in zip(TERMS, WEIGHTS, strict=True))
        for case in rows["cases"]
    ]
