"""Finds the rows that a model learned from. Those include the rows of every version that it was made from."""

from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.binding.recorded_sources import holds_training_rows, readable_sources
from inductdb.binding.sources import Relation
from inductdb.models import Model, Stored


class Training(NamedTuple):
    """A version, and what its source holds today. `source` is None if that cannot be read."""

    version: Stored[Model]
    source: Relation | None
    is_unchanged: bool


def find_training(stored: Stored[Model], context: Context) -> list[Training]:
    """Return the training of a model, and then that of each ancestor which had other rows."""
    trainings: dict[tuple[object, object], Training] = {}
    for position, row in enumerate(context.knowledge.lineage(stored.name, stored.version)):
        identity = row["source"], row["fingerprint"]
        if identity not in trainings and (row["source"] is not None or not position):
            version = context.knowledge.load(row["name"], row["version"]) if position else stored
            trainings[identity] = _training_of(version, context)
    return list(trainings.values())


def _training_of(version: Stored[Model], context: Context) -> Training:
    changed = None
    for source in readable_sources(version, context):
        if holds_training_rows(source, version, context):
            return Training(version, source, True)
        changed = changed or source
    return Training(version, changed, False)
