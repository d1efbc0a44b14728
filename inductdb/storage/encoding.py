"""A source's rows as arrays of numbers. DuckDB does the encoding, so no cell becomes a Python object."""

from collections.abc import Sequence

import numpy as np

from inductdb.ees.examples import Examples, Floats, canonical_order
from inductdb.models import Attribute, Domain, Target, literal, quoted
from inductdb.storage.engine import Engine


def encoded(attribute: Attribute) -> str:
    """SQL for a value's position, or a nominal value's index, as a DOUBLE that is NaN where it is missing."""
    read = attribute.read(quoted(attribute.name))
    if attribute.nominal:
        values = ", ".join(map(literal, attribute.values))
        number = (
            f"list_position(CAST([{values}] AS {attribute.domain.value}[]), {read}) - 1" if values else "NULL"
        )
        number = f"CASE WHEN {read} IS NOT NULL THEN {number} END"
    elif attribute.domain.numeric:
        number = quoted(attribute.name)
    elif attribute.domain is Domain.TIME:
        number = f"epoch_us({read})"
    else:
        finite = f"{read} - DATE '1970-01-01'" if attribute.domain is Domain.DATE else f"epoch_us({read})"
        endless = f"CASE {read} WHEN 'infinity' THEN 'inf'::DOUBLE WHEN '-infinity' THEN '-inf'::DOUBLE END"
        number = f"CASE WHEN isfinite({read}) THEN {finite} ELSE {endless} END"
    return f"coalesce(CAST({number} AS DOUBLE), 'NaN'::DOUBLE)"


def load_columns(engine: Engine, relation: str, attributes: Sequence[Attribute]) -> Floats:
    """A row of numbers for each attribute."""
    columns = ", ".join(f"{encoded(attribute)} AS c{i}" for i, attribute in enumerate(attributes))
    return np.array(engine.arrays(f"SELECT {columns} FROM {relation}"), dtype=np.float64)


def load_examples(engine: Engine, relation: str, attributes: Sequence[Attribute], target: Target) -> Examples:
    columns = load_columns(engine, relation, [*attributes, target])
    labels = columns[-1].astype(np.int32)
    order = canonical_order(columns[:-1], labels)
    return Examples(tuple(attributes), target, columns[:-1].take(order, axis=1), labels[order])
