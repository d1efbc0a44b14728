"""A small profile of each of some columns: bins that suit one set of rows, and the rows of any set in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints
from inductdb.models import Attribute, Domain, Summary, Value, literal, plain, quoted
from inductdb.storage.encoding import encoded
from inductdb.storage.engine import Engine
from inductdb.storage.profile import aggregated

_QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
_FEW_NUMBERS = 10  # so few are values, and any other is unseen
_COUNTED_VALUES = 1000  # so few are counted in all rows
_BATCH = 25  # columns in one query, since DuckDB's planning grows with the square of their tests
_SAMPLE_ROWS = 20_000  # that are enough to place the edges


class ValueCounts(NamedTuple):
    rows: dict[Value, int]  # the commonest first
    unlisted: int  # the rows of any values beyond the limit
    missing: int


class Edges(NamedTuple):
    """The least value, a number near each of some quantiles, and the greatest value."""

    all: list[float]
    shareable: list[float]  # those that tell nothing about a few rows


def with_bins(engine: Engine, relation: str, rows: int, summaries: dict[Attribute, Summary]) -> list[Summary]:
    """The summaries with their profiles. The relation has each attribute under its name."""
    ordered, binned = [each for each in summaries if not each.lists_values], {}
    for attribute, (values, counts) in zip(ordered, _sorted_values(engine, relation, rows, ordered), strict=True):
        if len(values) > (_FEW_NUMBERS if attribute.domain.numeric else 0):
            edges = _edges(values, counts)
            binned[attribute] = replace(summaries[attribute], edges=edges.all, shareable_edges=edges.shareable)
    between = counts_between(engine, relation, {each: summary.edges or [] for each, summary in binned.items()})
    binned = {each: replace(binned[each], counts=counts) for each, counts in zip(binned, between, strict=True)}
    listing = [each for each in summaries if each not in binned]
    for attribute, found in zip(listing, value_counts(engine, relation, rows, listing), strict=True):
        is_other_than_legal = attribute.lists_values and set(found.rows) != set(attribute.values)
        binned[attribute] = replace(
            summaries[attribute],
            seen=list(map(plain, sorted(found.rows))) if is_other_than_legal and not found.unlisted else None,
            values=list(map(plain, found.rows)),
            counts=[*found.rows.values(), 0, found.unlisted, found.missing],
        )
    return [binned[each] for each in summaries]


def edges_of(engine: Engine, relation: str, rows: int, attribute: Attribute) -> Edges:
    [(values, counts)] = _sorted_values(engine, relation, rows, [attribute])
    return _edges(values, counts) if len(values) else Edges([], [])


def value_counts(engine: Engine, relation: str, rows: int, attributes: Sequence[Attribute]) -> Iterator[ValueCounts]:
    """The rows of each attribute's commonest values, in a relation of so many rows."""
    for start in range(0, len(attributes), _BATCH):
        batch = attributes[start : start + _BATCH]
        names = [f"c{index}" for index in range(len(batch))]
        columns = ", ".join(f"{_exact(each)} AS {name}" for each, name in zip(batch, names, strict=True))
        owner = " ".join(f"WHEN grouping({name}) = 0 THEN {index}" for index, name in enumerate(names))
        is_null = " AND ".join(f"{name} IS NULL" for name in names)
        order = f"n DESC, {', '.join(f'{name} ASC' for name in names)}"
        groups = engine.run(f"""
            SELECT * FROM (
                SELECT CASE {owner} END AS owner, count(*) AS n, {is_null} AS absent, {", ".join(names)}
                FROM (SELECT {columns} FROM {relation}) GROUP BY GROUPING SETS ({", ".join(names)})
            )
            QUALIFY row_number() OVER (PARTITION BY owner, absent ORDER BY {order}) <= {limits.NOMINAL_VALUES}
            ORDER BY {order}
        """)
        found: list[dict[Value, int]] = [{} for _ in batch]
        missing = [0] * len(batch)
        for index, size, is_absent, *values in groups:
            if is_absent:
                missing[index] = size
            else:
                value = batch[index].coerce(values[index])
                found[index][value] = found[index].get(value, 0) + size
        for own, absent in zip(found, missing, strict=True):
            yield ValueCounts(own, rows - absent - sum(own.values()), absent)


def counts_between(engine: Engine, relation: str, edges: dict[Attribute, list[float]]) -> list[list[int]]:
    """For each attribute, the rows below its first edge, up to each edge, above the last, and with no value."""
    found = aggregated(engine, relation, "histogram({0})", [_bin(*each) for each in edges.items()], _BATCH)
    sizes = (len(each) + 3 for each in edges.values())
    return [[(own or {}).get(index, 0) for index in range(size)] for own, size in zip(found, sizes, strict=True)]


def tolerances(attribute: Attribute, numbers: Sequence[float]) -> list[float]:
    """How far a value may lie from each of some sorted numbers, and still be that number.

    A fraction changes in its last digits when it is cast to FLOAT or back, and that is no drift.
    """
    precision = float(np.finfo(np.float32).eps) if attribute.domain is Domain.REAL else 0.0
    gaps = [math.inf, *(high - low for low, high in pairwise(numbers)), math.inf]
    return [min(abs(each) * precision, gaps[index] / 4, gaps[index + 1] / 4) for index, each in enumerate(numbers)]


def _exact(attribute: Attribute) -> str:
    column = quoted(attribute.name)
    return f"CASE WHEN {attribute.read(column)} IS NOT NULL THEN {attribute.read(column, exact=True)} END"


def _bin(attribute: Attribute, edges: list[float]) -> str:
    position, margins = encoded(attribute), tolerances(attribute, edges)
    tests = [f"{position} < {literal(edges[0] - margins[0])}"] if edges else ["FALSE"]
    tests += [f"{position} <= {literal(edge + margin)}" for edge, margin in zip(edges, margins, strict=True)]
    branches = " ".join(f"WHEN {test} THEN {index}" for index, test in enumerate(tests))
    is_missing = f"{attribute.read(quoted(attribute.name))} IS NULL"
    return f"CASE WHEN {is_missing} THEN {len(tests) + 1} {branches} ELSE {len(tests)} END"


def _edges(values: Floats, counts: Ints) -> Edges:
    """A quantile that few rows have is one person's value, so a round number nearby stands in for it."""
    below, total = counts.cumsum(), int(counts.sum())
    is_common = counts >= limits.SHARED_ROWS
    rare = set(values[~is_common].tolist())
    is_shareable = {float(values[index]): bool(is_common[index]) for index in (0, -1)}
    for quantile in _QUANTILES:
        reach = max(3, total * min(0.02, quantile / 5, (1 - quantile) / 5))
        ranks = np.clip(quantile * total + np.array([-reach, 0, reach]), 0, total)
        low, middle, high = np.searchsorted(below, ranks).tolist()
        if is_common[middle]:
            is_shareable[float(values[middle])] = True
        elif (edge := _roundest(values[low], values[min(max(high, low + 1), len(values) - 1)], rare)) is not None:
            rows_below = counts[values <= edge].sum()
            is_shareable[edge] = bool(min(rows_below, total - rows_below) >= limits.SHARED_ROWS)
    edges = sorted(is_shareable)
    return Edges(edges, [each for each in edges if is_shareable[each]])


def _roundest(low: float, high: float, avoided: set[float]) -> float | None:
    """The number with the fewest digits between two others, if a DOUBLE can hold one."""
    start = Decimal(float(low))
    for exponent in count(Decimal(max(abs(low), abs(high))).adjusted() + 1, -1):
        step = Decimal(10) ** exponent
        candidate = float((math.floor(start / step) + 1) * step)
        if low < candidate < high and candidate not in avoided:
            return candidate
        if step < math.ulp(max(abs(low), abs(high))):
            break
    return None


def _sorted_values(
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
            [ends] = engine.run(f"SELECT min(x), max(x) FROM {finite}")
            for index, end in zip((0, -1), ends, strict=True):
                if values[index] != end:
                    values[index], counts[index] = end, 1
        yield values, counts
