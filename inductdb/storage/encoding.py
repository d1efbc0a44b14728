"""A source's rows as arrays of numbers. DuckDB does the encoding, so no cell becomes a Python object."""

from collections.abc import Sequence

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order, evenly_spaced, quotas
from inductdb.models import Attribute, Domain, Task, literal, quoted
from inductdb.models.spelling import list_literal
from inductdb.storage.engine import Engine

_LONGEST_LIST = 64  # past this many values, a hash lookup beats a search of the list


def encoded(attribute: Attribute) -> str:
    """SQL for a value's position, or a nominal value's index, as a DOUBLE that is NaN where it is missing."""
    read = attribute.read(quoted(attribute.name))
    if attribute.lists_values:
        values = ", ".join(map(literal, attribute.values))
        if not values:
            number = "NULL"
        elif attribute.domain is Domain.TEXT and len(attribute.values) > _LONGEST_LIST:
            number = f"enum_code(TRY_CAST({read} AS ENUM({values})))"
        else:
            place = f"list_position({list_literal(attribute.values, attribute.domain.value)}, {read})"
            number = f"CASE WHEN {read} IS NOT NULL THEN {place} - 1 END"
    elif attribute.domain.numeric:
        number = quoted(attribute.name)
    elif attribute.domain is Domain.TIME:
        number = f"epoch_us({read})"
    else:
        finite = f"{read} - DATE '1970-01-01'" if attribute.domain is Domain.DATE else f"epoch_us({read})"
        endless = f"CASE {read} WHEN 'infinity' THEN 'inf'::DOUBLE WHEN '-infinity' THEN '-inf'::DOUBLE END"
        number = f"CASE WHEN isfinite({read}) THEN {finite} ELSE {endless} END"
    return f"coalesce(CAST({number} AS DOUBLE), 'NaN'::DOUBLE)"


def stratum(target: Task) -> str:
    return target.stratum(quoted(target.name)) or encoded(target)


def _expressions(attributes: Sequence[Attribute], target: Task) -> list[str]:
    """Each attribute, then any amount, and last the stratum."""
    amount = [target.actual(quoted(target.name))] if target.predicts_number else []
    return [*map(encoded, attributes), *amount, stratum(target)]


def load_columns(engine: Engine, relation: str, attributes: Sequence[Attribute], target: Task) -> Floats:
    """A row of numbers for each attribute, for any amount, and for the stratum, in the source's order."""
    columns = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(_expressions(attributes, target)))
    return np.array(engine.arrays(f"SELECT {columns} FROM {relation}"), dtype=np.float64)


def load_dataset(
    engine: Engine, relation: str, attributes: Sequence[Attribute], target: Task, most: int, seed: int
) -> Dataset:
    """All the rows, or past `most` a stratified sample of them."""
    if sum(target.rows) > most:
        columns = _sampled_columns(engine, relation, attributes, target, most, seed)
    else:
        columns = load_columns(engine, relation, attributes, target)
    labels = columns[-1].astype(np.int32)
    order = canonical_order(columns[:-1], labels)
    return dataset_of(attributes, target, columns, order)


def dataset_of(attributes: Sequence[Attribute], target: Task, columns: Floats, order: Ints) -> Dataset:
    """Loaded columns in some order, which they take in place, since they may fill much of the memory."""
    for column in columns:
        column[:] = column[order]
    y = columns[-2] if target.predicts_number else columns[-1]
    return Dataset(tuple(attributes), target, columns[: len(attributes)], columns[-1].astype(np.int32), y)


def _sampled_columns(
    engine: Engine, relation: str, attributes: Sequence[Attribute], target: Task, size: int, seed: int
) -> Floats:
    """Each stratum is sorted by a hash of its rows' content and picked at even steps.

    So the order of the source plays no part, and equal rows are drawn in proportion rather than together.
    """
    everything = [*attributes, target]
    key = f"hash({seed}::BIGINT, {', '.join(each.read(quoted(each.name)) for each in everything)})"
    keys, labels = engine.arrays(f"SELECT {key} AS k, CAST({stratum(target)} AS SMALLINT) AS c FROM {relation}")
    drawn = []
    for label, quota in enumerate(quotas(target.rows, size)):
        own = keys[labels == label]
        own.sort()
        drawn.append(own[evenly_spaced(len(own), quota)])
    del keys, labels, own
    wanted, copies = np.unique(np.concatenate(drawn), return_counts=True)
    with engine.lent({"wanted": wanted}) as table:
        columns = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(_expressions(attributes, target)))
        rows = f"SELECT DISTINCT ON ({key}) * FROM {relation} WHERE {key} IN (FROM {table})"
        found, *values = engine.arrays(f"SELECT {key} AS k, {columns} FROM ({rows})")
    return np.array(values, dtype=np.float64).take(np.repeat(np.argsort(found), copies), axis=1)
