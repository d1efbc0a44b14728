"""Computes the histogram of each column that a model tests, which is stored with the model as part of a Summary.

A nominal column, or a numeric one with few values, gets a count for each value. Any other gets bins whose edges are
near its quantiles. DRIFT later counts new rows in the same bins. A "position" here is a value as encoding.py encodes
it, so that dates and times are numbers too. Weighted rows are counted as in counted_rows.py, but the edges
are chosen by real rows.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints
from inductdb.models import Attribute, Domain, Summary
from inductdb.sql_text import Value, literal, plain, quoted
from inductdb.storage.column_batches import Selection, batches
from inductdb.storage.counted_rows import CountedRows, Group
from inductdb.storage.encoding import encoded_sql
from inductdb.storage.engine import Engine
from inductdb.storage.profile import Profile

_QUANTILES = [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
_MAX_UNBINNED_VALUES = 10  # a numeric column with no more distinct values is counted by value, like a nominal one
_SAMPLE_ROWS = 20_000  # about this many rows are sampled to choose the edges
_MAX_UNSAMPLED_VALUES = 1000  # but a column with no more distinct values is counted in all rows


class ValueCounts(NamedTuple):
    rows: dict[Value, int]  # the number of rows with each value, the most common first
    unlisted: int  # the number of rows whose values were left out, because there were too many values
    missing: int


class Edges(NamedTuple):
    """The edges of a histogram's bins: the minimum, a number near each of some quantiles, and the maximum."""

    all: list[float]
    shareable: list[float]  # the edges that an export may include, since they reveal nothing about a few rows


def add_histograms(
    engine: Engine,
    rows: CountedRows,
    summaries: dict[Attribute, Summary],
    profiles: Mapping[str, Profile],
) -> list[Summary]:
    """Return the summaries with their histograms added. The relation must have a column for each attribute.

    Where `profiles` already has a column's values or extremes in these same rows, they are not read again.
    """
    ordered = [attribute for attribute in summaries if not attribute.lists_values]
    edges: dict[Attribute, Edges] = {}
    for attribute, (values, counts) in zip(ordered, _sorted_values(engine, rows, ordered, profiles), strict=True):
        max_unbinned = _MAX_UNBINNED_VALUES if attribute.domain.numeric else 0
        if len(values) > max_unbinned:
            chosen = _choose_edges(values, counts)
            # The ends of the amounts are edges too, even if a special code lies beyond them.
            amounts = values[~np.isin(values, list(map(attribute.position, attribute.special)))]
            edges[attribute] = chosen._replace(all=sorted({*chosen.all, *amounts[:1].tolist(), *amounts[-1:].tolist()}))

    completed = {}
    bin_counts = counts_between(engine, rows, {attribute: edges[attribute].all for attribute in edges})
    for (attribute, (all_edges, shareable)), histogram in zip(edges.items(), bin_counts, strict=True):
        summary = summaries[attribute]
        completed[attribute] = replace(summary, edges=all_edges, shareable_edges=shareable, counts=histogram)
    unbinned = [attribute for attribute in summaries if attribute not in edges]
    value_rows = {name: column.value_rows for name, column in profiles.items() if column.value_rows is not None}
    to_count = [attribute for attribute in unbinned if attribute.name not in value_rows]
    all_counts = dict(zip(to_count, value_counts(engine, rows, to_count), strict=True))
    for attribute in unbinned:
        counted = all_counts.get(attribute) or _commonest_first(attribute, value_rows[attribute.name], rows.n_rows)
        completed[attribute] = _with_value_counts(summaries[attribute], attribute, counted)
    return [completed[attribute] for attribute in summaries]


def _commonest_first(attribute: Attribute, value_rows: Mapping[Value, int], n_rows: int) -> ValueCounts:
    counts = sorted((-count, attribute.coerce(value)) for value, count in value_rows.items())
    return ValueCounts({value: -count for count, value in counts}, 0, n_rows - sum(value_rows.values()))


def _with_value_counts(summary: Summary, attribute: Attribute, counts: ValueCounts) -> Summary:
    differs_from_legal_values = attribute.lists_values and set(counts.rows) != set(attribute.values)
    seen = None
    if differs_from_legal_values and not counts.unlisted:
        seen = list(map(plain, sorted(counts.rows)))
    # The 0 counts the rows with a value that was seen but has no count of its own. There are none in these rows.
    histogram = [*counts.rows.values(), 0, counts.unlisted, counts.missing]
    return replace(summary, seen=seen, values=list(map(plain, counts.rows)), counts=histogram)


def choose_histogram_edges(engine: Engine, rows: CountedRows, attribute: Attribute) -> Edges:
    """Choose the edges of a histogram for one attribute. There are none if it has no finite values."""
    [(values, counts)] = _sorted_values(engine, rows, [attribute], {})
    return _choose_edges(values, counts) if len(values) else Edges([], [])


def value_counts(engine: Engine, rows: CountedRows, attributes: Sequence[Attribute]) -> Iterator[ValueCounts]:
    """Yield the counts of each attribute's most common values."""
    for batch in batches(attributes):
        groups: list[dict[Value, Group]] = [{} for _ in batch]
        missing = [Group()] * len(batch)
        for index, weight, n_rows, is_missing, *values in engine.run(_value_counts_sql(rows, batch)):
            if is_missing:
                missing[index] = Group(weight, n_rows)
            else:
                value = batch[index].coerce(values[index])
                groups[index][value] = groups[index].get(value, Group()).plus(Group(weight, n_rows))
        for by_value, without_value in zip(groups, missing, strict=True):
            counted = [*by_value.values(), without_value]
            *listed, n_missing, unlisted = rows.histogram([*counted, rows.rest(counted)])
            yield ValueCounts(dict(zip(by_value, listed, strict=True)), unlisted, n_missing)


def _value_counts_sql(rows: CountedRows, attributes: Sequence[Attribute]) -> str:
    """Return a query that groups the rows by each attribute separately, in one scan.

    A row of its result holds the index of an attribute, a weight and a count, whether those are of missing values,
    and then a column for each attribute. The value is in the column with that index, and the others are NULL.
    """
    aliases = [f"c{index}" for index in range(len(attributes))]
    columns = ", ".join(f"{_exact_value_sql(attribute)} AS c{index}" for index, attribute in enumerate(attributes))
    index_cases = " ".join(f"WHEN grouping({alias}) = 0 THEN {index}" for index, alias in enumerate(aliases))
    is_missing = " AND ".join(f"{alias} IS NULL" for alias in aliases)
    weight = f"sum({rows.weight})" if rows.weight else "count(*)"
    order = f"n DESC, {', '.join(f'{alias} ASC' for alias in aliases)}"
    return f"""
        SELECT * FROM (
            SELECT CASE {index_cases} END AS owner, {weight} AS n, count(*) AS size,
                   {is_missing} AS absent, {", ".join(aliases)}
            FROM (SELECT {columns}, {rows.weight or 1} FROM {rows.sql}) GROUP BY GROUPING SETS ({", ".join(aliases)})
        )
        QUALIFY row_number() OVER (PARTITION BY owner, absent ORDER BY {order}) <= {limits.NOMINAL_VALUES}
        ORDER BY {order}
    """


def counts_between(engine: Engine, rows: CountedRows, edges: dict[Attribute, list[float]]) -> list[list[int]]:
    """Return the histogram of each attribute, which has three more counts than the attribute has edges.

    They count the rows below the first edge, the rows up to each edge, those above the last, and those with no value.
    """
    histograms = []
    for batch in batches(list(edges)):
        # Counting the rows up to each edge is several times quicker than finding each row's bin.
        tests = [_running_tests(f"c{index}", attribute, edges[attribute]) for index, attribute in enumerate(batch, 1)]
        totals = ", ".join(f"[{', '.join(_total_sql(test, rows) for test in of_column)}]" for of_column in tests)
        positions = Selection(rows.sql).select([rows.weight or "1", *map(encoded_sql, batch)])
        for running in engine.run(f"SELECT {totals} FROM {positions}")[0]:
            # Without weights, a total is only the number of rows, which is then also their weight.
            ends = [Group(), *(Group(total[0] or 0, total[-1] or 0) for total in running)]
            bins = [Group(end.weight - start.weight, end.n_rows - start.n_rows) for start, end in pairwise(ends)]
            histograms.append(rows.histogram([*bins, rows.rest(bins)]))
    return histograms


def _total_sql(test: str, rows: CountedRows) -> str:
    """Return SQL for a list of the weight, if there is one, and the number of the rows that pass a test."""
    return f"[sum(if({test}, c0, 0)), count_if({test})]" if rows.weight else f"[count_if({test})]"


def tolerances(attribute: Attribute, numbers: Sequence[float]) -> list[float]:
    """Return how far a value may be from each of some sorted numbers and still count as equal to it.

    A cast to FLOAT or back changes the last digits of a fraction, and that must not be reported as drift. No
    tolerance exceeds a quarter of the gap to a neighbouring number.
    """
    precision = float(np.finfo(np.float32).eps) if attribute.domain is Domain.REAL else 0.0
    gaps = [math.inf, *(high - low for low, high in pairwise(numbers)), math.inf]
    return [min(abs(number) * precision, gaps[index] / 4, gaps[index + 1] / 4) for index, number in enumerate(numbers)]


def _exact_value_sql(attribute: Attribute) -> str:
    column = quoted(attribute.name)
    return f"CASE WHEN {attribute.read(column)} IS NOT NULL THEN {attribute.read(column, exact=True)} END"


def _running_tests(position: str, attribute: Attribute, edges: list[float]) -> list[str]:
    """Return SQL for whether a row lies in each bin or an earlier one. No row without a value does."""
    margins = tolerances(attribute, edges)
    tests = [f"{position} < {literal(edges[0] - margins[0])}"] if edges else ["FALSE"]
    tests += [f"{position} <= {literal(edge + margin)}" for edge, margin in zip(edges, margins, strict=True)]
    return [*tests, f"{position} <= {literal(math.inf)}"]  # DuckDB sorts NaN after infinity


def _choose_edges(values: Floats, counts: Ints) -> Edges:
    """Choose a histogram's edges, given the distinct values in order and the number of rows with each.

    A quantile that few rows share may be one person's value. So a round number nearby is used in its place.
    """
    cumulative_counts, total = counts.cumsum(), int(counts.sum())
    is_common = counts >= limits.SHARED_ROWS
    rare_values = set(values[~is_common].tolist())
    is_shareable = {float(values[index]): bool(is_common[index]) for index in (0, -1)}  # by edge
    for quantile in _QUANTILES:
        # The edge may be this many rows away from the exact quantile.
        slack = max(3, total * min(0.02, quantile / 5, (1 - quantile) / 5))
        ranks = np.clip(quantile * total + np.array([-slack, 0, slack]), 0, total)
        low, middle, high = np.searchsorted(cumulative_counts, ranks).tolist()
        if is_common[middle]:
            is_shareable[float(values[middle])] = True
            continue
        high = min(max(high, low + 1), len(values) - 1)
        edge = _roundest_between(values[low], values[high], rare_values)
        if edge is not None:
            rows_below = counts[values <= edge].sum()
            is_shareable[edge] = bool(min(rows_below, total - rows_below) >= limits.SHARED_ROWS)
    edges = sorted(is_shareable)
    return Edges(edges, [edge for edge in edges if is_shareable[edge]])


def _roundest_between(low: float, high: float, excluded: set[float]) -> float | None:
    """Return a number with as few digits as possible strictly between two others, or None if no DOUBLE fits."""
    start = Decimal(float(low))
    for exponent in count(Decimal(max(abs(low), abs(high))).adjusted() + 1, -1):
        step = Decimal(10) ** exponent
        candidate = float((math.floor(start / step) + 1) * step)
        if low < candidate < high and candidate not in excluded:
            return candidate
        if step < math.ulp(max(abs(low), abs(high))):
            break
    return None


def _sorted_values(
    engine: Engine, rows: CountedRows, attributes: list[Attribute], profiles: Mapping[str, Profile]
) -> Iterator[tuple[Floats, Ints]]:
    """Yield each attribute's distinct finite positions in order, and the number of rows with each.

    A large relation is sampled, and the true minimum and maximum are then put at the ends. Rows are sampled by a hash
    of their content, so their order does not matter. That takes or leaves duplicate rows all together, so a column with
    few distinct values is counted in full instead.
    """
    if not attributes:
        return
    positions = ", ".join(
        f"{encoded_sql(attribute)} AS c{column_index}" for column_index, attribute in enumerate(attributes)
    )
    numbers = f"(SELECT {positions} FROM {rows.sql})"
    step = max(math.ceil(rows.n_rows / _SAMPLE_ROWS), 1)
    samples = engine.arrays(f"FROM {numbers} WHERE {step} = 1 OR hash(*COLUMNS(*)) % {step} = 0")
    for column_index, (attribute, sample) in enumerate(zip(attributes, samples, strict=True)):
        values, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
        finite = f"(SELECT c{column_index} AS x FROM {numbers} WHERE isfinite(x))"
        if step > 1 and len(values) <= _MAX_UNSAMPLED_VALUES:
            values, counts = engine.arrays(f"SELECT x, count(*) FROM {finite} GROUP BY x ORDER BY x ASC")
        elif step > 1:
            column = profiles.get(attribute.name)
            extremes = (column.low, column.high) if column else (None, None)
            if not all(isinstance(extreme, float) and math.isfinite(extreme) for extreme in extremes):
                [extremes] = engine.run(f"SELECT min(x), max(x) FROM {finite}")
            for index, extreme in zip((0, -1), extremes, strict=True):
                if values[index] != extreme:
                    values[index], counts[index] = extreme, 1
        yield values, counts
