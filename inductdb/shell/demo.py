"""Generates the sample table `robots`. The VINLEN paper gives four rules about robots, but no rows."""

from random import Random
from threading import Event

from inductdb.runtime.session import Session
from inductdb.storage import tables

_VALUES = {
    "head": ("round", "square", "triangle", "pentagon"),
    "body": ("round", "square", "triangle"),
    "smile": ("yes", "no"),
    "holding": ("sword", "balloon", "flag"),
    "height": ("short", "medium", "tall"),
    "antenna": ("red", "yellow", "green", "blue"),
    "jacket": ("red", "yellow", "green", "blue"),
    "tie": ("yes", "no"),
}
_ROWS = 200


def add_robots(session: Session) -> None:
    """Create the table unless it exists. In a read-only database it is temporary."""
    engine = session.engine
    if tables.exists(engine, ["robots"]):
        return
    draw = Random(0).random
    robots = [[values[int(draw() * len(values))] for values in _VALUES.values()] for _ in range(_ROWS)]
    rows = [[*robot, _group(*robot[:2])] for robot in robots]
    create = "CREATE TEMP TABLE" if engine.read_only else "CREATE TABLE"
    with engine.statement(Event()):
        query = tables.query_for_rows(engine, dict.fromkeys([*_VALUES, "group"], "VARCHAR"), rows)
        engine.run(f"{create} robots AS {query}")


def _group(head: str, body: str) -> str:
    if head == "pentagon":
        return "do not know"
    return "good" if head == "round" or body == "triangle" else "bad"
