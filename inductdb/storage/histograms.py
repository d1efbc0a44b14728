"""A small profile of each of some columns: bins that suit one set of rows, and the rows of any set in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from inductdb.ees.examples import Floats, Ints
from inductdb.models import Attribute, Summary, Value, literal, plain, quoted
from inductdb.models.spelling import list_literal
from inductdb.storage.encoding import encoded
from inductdb.storage.engine import Engine
from inductdb.storage.profile import aggregated, with_legal_values

_QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
_MOST_VALUES = 30  # of a nominal column, that have a bin each
_FEW_NUMBERS = 10  # so few are values, and any other is unseen
_COUNTED_VALUES = 1000  # so few are counted in all rows
_BATCH = 25  # columns in one query, since DuckDB's planning grows with the square of their tests
_SAMPLE_ROWS = 20_000  # that are enough to place the edges


def with_bins(engine: Engine, relation: str, rows: int, summaries: dict[Attribute, Summary]) -> list[Summary]:
    """The summaries with their profiles. The relation has each attribute under its name."""
    listing = [each for each in summaries if each.is_ranked or each.values]
    legal = {each.name: each for each in with_legal_values(engine, relation, [_nominal(each) for each in listing])}
    bins = _ordered_bins(engine, relation, rows, [each for each in summaries if not each.lists_values])
    binned = {}
    for attribute, summary in summaries.items():
        if known := legal.get(attribute.name):
            seen = list(map(plain, known.values)) if known.values != attribute.values else None
            binned[attribute] = replace(summary, seen=seen, values=_commonest(engine, relation, known))
        elif attribute.nominal:  # with too many values to list
            binned[attribute] = replace(summary, values=_commonest(engine, relation, attribute))
        else:
            binned[attribute] = replace(summary, values=bins[attribute][0], edges=bins[attribute][1])
    counts = counted(engine, relation, binned)
    return [replace(summary, counts=own) for summary, own in zip(binned.values(), counts, strict=True)]


def counted(engine: Engine, relation: str, summaries: dict[Attribute, Summary]) -> list[list[int]]:
    """A relation's rows in the bins of each summary."""
    found = aggregated(engine, relation, "histogram({0})", [_bin(*each) for each in summaries.items()], _BATCH)
    sizes = (len(each.edges or each.values or ()) + 3 for each in summaries.values())
    return [[(own or {}).get(place, 0) for place in range(size)] for own, size in zip(found, sizes, strict=True)]


def unseen(attribute: Attribute, summary: Summary) -> str:
    """SQL for whether a value is none of those that a summary of values knows."""
    known = summary.seen if summary.seen is not None else [*map(plain, attribute.values), *(summary.values or ())]
    return f"{attribute.read(quoted(attribute.name))} NOT IN ({_listed(attribute, known)})" if known else "TRUE"


def _bin(attribute: Attribute, summary: Summary) -> str:
    read = attribute.read(quoted(attribute.name))
    if summary.edges:
        position = encoded(attribute)
        tests = [f"{position} < {literal(summary.edges[0])}", *(f"{position} <= {literal(e)}" for e in summary.edges)]
        place, count = (
            f"CASE {' '.join(f'WHEN {test} THEN {at}' for at, test in enumerate(tests))} ELSE {len(tests)} END",
            len(summary.edges),
        )
    else:
        values: list[Value] = [attribute.coerce(each) for each in summary.values or ()]
        own, count = f"list_position({list_literal(values, attribute.domain.value)}, {read}) - 1", len(values)
        place = f"coalesce({own}, if({unseen(attribute, summary)}, {count + 1}, {count}))"
    return f"CASE WHEN {read} IS NULL THEN {count + 2} ELSE {place} END"


def _listed(attribute: Attribute, values: Sequence[str]) -> str:
    return ", ".join(literal(attribute.coerce(each)) for each in dict.fromkeys(values))


def _nominal(attribute: Attribute) -> Attribute:
    return replace(attribute, nominal=True)


def _commonest(engine: Engine, relation: str, attribute: Attribute) -> list[str]:
    if 0 < len(attribute.values) <= _MOST_VALUES:
        return list(map(plain, attribute.values))
    read = attribute.read(quoted(attribute.name), exact=True)
    groups = f"SELECT {read} AS value FROM {relation} WHERE {read} IS NOT NULL GROUP BY 1"
    found = engine.run(f"{groups} ORDER BY count(*) DESC, value ASC LIMIT {_MOST_VALUES}")
    return [plain(attribute.coerce(value)) for (value,) in found]


def _ordered_bins(
    engine: Engine, relation: str, rows: int, attributes: list[Attribute]
) -> dict[Attribute, tuple[list[str] | None, list[float] | None]]:
    """The values of each attribute if it has few, or else its edges."""
    bins: dict[Attribute, tuple[list[str] | None, list[float] | None]] = {}
    for attribute, (values, counts) in zip(attributes, _value_counts(engine, relation, rows, attributes), strict=True):
        if len(values) <= _FEW_NUMBERS and attribute.domain.numeric:
            bins[attribute] = [plain(attribute.value_at(each)) for each in values.tolist()], None
        elif len(values):
            quantiles = np.searchsorted(counts.cumsum(), np.multiply(_QUANTILES, counts.sum()))
            bins[attribute] = None, np.unique(values[[0, *quantiles, -1]]).tolist()
        else:
            bins[attribute] = None, None
    return bins


def _value_counts(
    engine: Engine, relation: str, rows: int, attributes: list[Attribute]
) -> Iterator[tuple[Floats, Ints]]:
    """The finite positions of each attribute in order, with their rows: of many, a sample and the two ends.

    The sample follows from the rows' content, so that their order plays no part. But it takes equal rows together,
    so a column that repeats its values is counted whole.
    """
    if not attributes:
        return
    positions = ", ".join(f"{encoded(each)} AS c{at}" for at, each in enumerate(attributes))
    numbers = f"(SELECT {positions} FROM {relation})"
    step = max(math.ceil(rows / _SAMPLE_ROWS), 1)
    samples = engine.arrays(f"FROM {numbers} WHERE {step} = 1 OR hash(*COLUMNS(*)) % {step} = 0")
    for at, sample in enumerate(samples):
        values, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
        finite = f"(SELECT c{at} AS x FROM {numbers} WHERE isfinite(x))"
        if step > 1 and len(values) <= _COUNTED_VALUES:
            values, counts = engine.arrays(f"SELECT x, count(*) FROM {finite} GROUP BY x ORDER BY x ASC")
        elif step > 1:
            [(values[0], values[-1])] = engine.run(f"SELECT min(x), max(x) FROM {finite}")
        yield values, counts
