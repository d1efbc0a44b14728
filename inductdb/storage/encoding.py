"""Loads the rows of a source into arrays of numbers, as the Dataset that learners take.

DuckDB does the encoding, so no cell ever becomes a Python object. A number stays as it is. A date becomes days since
1970, a timestamp microseconds since 1970, and a time microseconds since midnight. A nominal value becomes its index in
`attribute.values`, and a missing value becomes NaN.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order, evenly_spaced, quotas
from inductdb.models import Attribute, Domain, Task
from inductdb.models.related.terms import TermName
from inductdb.sql_text import list_literal, literal, quoted
from inductdb.storage.engine import Engine
from inductdb.storage.tables import row_digest

_MAX_LIST_SEARCH = 64  # with more values than this, a cast to an ENUM is faster than searching a list
_HASH_BITS = 63 - limits.CLASSES.bit_length()  # the bits above them hold the label
_MAX_TIED_SHARE = 0.001  # If a larger share of the rows have another row's hash, the hash must cover more columns.
_HEAVY_WEIGHT_SHARE = 0.001  # A row with more of the total weight is in every sample.
_VAST_AMOUNT_SHARE = 0.05  # A row with more of the total amount may be an error.
_MIN_WEIGHT_RATIO = 1e-30  # so that a FLOAT holds it


def encoded_sql(attribute: Attribute) -> str:
    """Return SQL that encodes an attribute's column as a DOUBLE."""
    column = quoted(attribute.name)
    value = attribute.read(column)
    if attribute.lists_values:
        number = _value_index_sql(attribute, value)
    elif attribute.domain.numeric:
        number = column
    elif attribute.domain is Domain.TIME:
        number = f"epoch_us({value})"
    else:
        finite = f"{value} - DATE '1970-01-01'" if attribute.domain is Domain.DATE else f"epoch_us({value})"
        infinite = f"CASE {value} WHEN 'infinity' THEN 'inf'::DOUBLE WHEN '-infinity' THEN '-inf'::DOUBLE END"
        number = f"CASE WHEN isfinite({value}) THEN {finite} ELSE {infinite} END"
    return f"coalesce(CAST({number} AS DOUBLE), 'NaN'::DOUBLE)"


def _value_index_sql(attribute: Attribute, value: str) -> str:
    """Return SQL for the index of a value in `attribute.values`. It is NULL if the value is missing or not listed."""
    if not attribute.values:
        return "NULL"
    if attribute.domain is Domain.TEXT and len(attribute.values) > _MAX_LIST_SEARCH:
        return f"enum_code(TRY_CAST({value} AS ENUM({', '.join(map(literal, attribute.values))})))"
    position = f"list_position({list_literal(attribute.values, attribute.domain.value)}, {value})"
    return f"CASE WHEN {value} IS NOT NULL THEN {position} - 1 END"


def stratum(target: Task) -> str:
    """Return SQL for the label of a row, as in `Dataset.labels`."""
    return target.stratum(quoted(target.name)) or encoded_sql(target)


def _role_sql(engine: Engine, relation: str, target: Task) -> list[str]:
    """Return SQL for each of the task's `role_columns`.

    Only the ratios of weights matter. So they are divided by the largest and rounded, which leaves the same numbers,
    and so the same model, in whatever unit they came.
    """
    expressions = {role: f"CAST({quoted(column.name)} AS DOUBLE)" for role, column in target.role_columns.items()}
    if weight := expressions.get("weight"):
        [(largest,)] = engine.run(f"SELECT coalesce(max({weight}), 1) FROM {relation}")
        ratio = f"greatest({weight} / CAST({literal(largest)} AS DOUBLE), {_MIN_WEIGHT_RATIO})"
        expressions["weight"] = f"CAST(CAST({ratio} AS FLOAT) AS DOUBLE)"
    return list(expressions.values())


def _group_sql(key: Sequence[str]) -> list[str]:
    """Return SQL for a number that stands for a row's KEY, if there is one. A DOUBLE holds its 53 bits."""
    return [f"CAST({row_digest(key)} >> 11 AS DOUBLE)"] if key else []


def _select_list(attributes: Sequence[Attribute], target: Task, roles: Sequence[str], key: Sequence[str]) -> str:
    """Return the SELECT list for the columns that `load_columns` describes."""
    expressions = [*map(encoded_sql, attributes), *_group_sql(key), *roles]
    if target.predicts_number:
        expressions.append(target.predicted_value())
    expressions.append(stratum(target))
    return ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(expressions))


def load_columns(
    engine: Engine, relation: str, attributes: Sequence[Attribute], target: Task, key: Sequence[str] = ()
) -> Floats:
    """Return the encoded rows in the source's order, as an array of shape (n_columns, n_rows).

    The columns are the attributes, the group if there is a `key`, the task's `role_columns`, then `y` if it predicts a
    number, and last the label.
    """
    select_list = _select_list(attributes, target, _role_sql(engine, relation, target), key)
    return np.array(engine.arrays(f"SELECT {select_list} FROM {relation}"), dtype=np.float64)


def load_dataset(
    engine: Engine,
    relation: str,
    attributes: Sequence[Attribute],
    target: Task,
    max_rows: int,
    seed: int,
    key: Sequence[str] = (),
) -> Dataset:
    """Load all the rows, or a stratified sample if there are more than `max_rows`.

    The rows are put in an order that depends only on their content, so the source's order cannot affect a model.
    """
    has_negative = has_vast_row = False
    if sum(target.rows) > max_rows:
        if not target.nominal:
            amount = " * ".join([target.predicted_value(), *_role_sql(engine, relation, target)])
            [(has_negative, has_vast_row)] = engine.run(f"""
                SELECT min(amount) < 0, max(abs(amount)) > {_VAST_AMOUNT_SHARE} * sum(abs(amount))
                FROM (SELECT {amount} AS amount FROM {relation})
            """)
        columns = _load_sample(engine, relation, attributes, target, max_rows, seed, key)
        if target.weight_column and max_rows * _HEAVY_WEIGHT_SHARE > 1:  # in a smaller sample, most rows might be heavy
            columns = _with_heavy_rows(columns, engine, relation, attributes, target, key)
    else:
        columns = load_columns(engine, relation, attributes, target, key)
    labels = columns[-1].astype(np.int32)
    order = canonical_order([*stable_content(attributes, columns), *columns[len(attributes) : -1]], labels)
    dataset = make_dataset(attributes, target, columns, order, has_groups=bool(key))
    return replace(dataset, source_has_negative=has_negative, source_has_vast_row=has_vast_row)


def stable_content(attributes: Sequence[Attribute], columns: Floats) -> list[Floats]:
    """Return the attributes' columns as they decide the order of the rows, which must be the same in every run."""
    with np.errstate(over="ignore"):
        return [
            column if _is_stable(attribute) else column.astype(np.float32).astype(np.float64)
            for attribute, column in zip(attributes, columns, strict=False)
        ]


def _is_stable(attribute: Attribute) -> bool:
    """Whether its values are the same in every run. The last digit of a large sum depends on the order of adding."""
    return not (isinstance(attribute.name, TermName) and attribute.name.term.function in ("sum", "avg"))


def make_dataset(
    attributes: Sequence[Attribute], target: Task, columns: Floats, order: Ints, *, has_groups: bool
) -> Dataset:
    """Make a data set from the result of `load_columns`, with its rows in the given order.

    The array is reordered in place, since it may fill much of the memory.
    """
    for column in columns:
        column[:] = column[order]
    y_index = -2 if target.predicts_number else -1
    roles = dict(zip(target.role_columns, columns[y_index - len(target.role_columns) : y_index], strict=True))
    groups = columns[y_index - len(roles) - 1].astype(np.int64) if has_groups else None
    return Dataset(
        tuple(attributes),
        target,
        columns[: len(attributes)],
        columns[-1].astype(np.int32),
        columns[y_index],
        row_weights=roles.get("weight"),
        exposures=roles.get("exposure"),
        durations=roles.get("duration"),
        groups=groups,
    )


def _load_sample(
    engine: Engine,
    relation: str,
    attributes: Sequence[Attribute],
    target: Task,
    size: int,
    seed: int,
    key: Sequence[str],
) -> Floats:
    """Return a stratified sample of `size` rows, in the form that `load_columns` returns.

    The rows of each label are sorted by a hash of their content, and picked at even steps. So the source's order does
    not matter, and duplicate rows are drawn in proportion to their number rather than all together.
    """
    roles = _role_sql(engine, relation, target)

    def hash_of(columns: Sequence[Attribute]) -> str:
        stable = [_hashed_value(column) for column in filter(_is_stable, columns)]
        if not target.nominal:
            stable.append(target.read(quoted(target.name)))
        sums = [f"TRY_CAST({quoted(column.name)} AS FLOAT)" for column in columns if not _is_stable(column)]
        values = ", ".join([f"{seed}::BIGINT", *stable, *sums, *_group_sql(key), *roles])
        # The label takes the highest bits, so that one array of hashes is all that is held of a long source.
        return f"((CAST({stratum(target)} AS UBIGINT) << {_HASH_BITS}) | (hash({values}) >> {64 - _HASH_BITS}))"

    # Text is many times slower to hash than numbers are, and is not needed if the numbers tell the rows apart.
    row_hash = full_hash = hash_of(attributes)
    numbers = [attribute for attribute in attributes if attribute.domain is not Domain.TEXT]
    if len(numbers) < len(attributes) and any(attribute.domain is Domain.REAL for attribute in numbers):
        row_hash = hash_of(numbers)
    drawn, tied_share = _draw_hashes(engine, relation, row_hash, target, size)
    if row_hash != full_hash and tied_share > _MAX_TIED_SHARE:
        row_hash = full_hash
        drawn, tied_share = _draw_hashes(engine, relation, row_hash, target, size)

    # The second query reads the rows with those hashes. A row is then repeated as often as its hash was drawn.
    with engine.view_of_arrays({"wanted": np.unique(drawn)}) as view:
        distinct = f"DISTINCT ON ({row_hash})" if tied_share > _MAX_TIED_SHARE else ""
        rows = f"SELECT {distinct} * FROM {relation} WHERE {row_hash} IN (FROM {view})"
        query = (
            f"SELECT {row_hash} AS k, {full_hash} AS f, {_select_list(attributes, target, roles, key)} FROM ({rows})"
        )
        hashes, full_hashes, *columns = engine.arrays(query)
    order = np.lexsort((full_hashes, hashes))  # of several rows with one hash, the first in this order is taken
    return np.array(columns, dtype=np.float64).take(order[hashes[order].searchsorted(np.sort(drawn))], axis=1)


def _hashed_value(attribute: Attribute) -> str:
    value = attribute.read(quoted(attribute.name))
    # A whole number that is read as it is may be a HUGEINT, of which DuckDB hashes 0 and -1 alike.
    return f"CAST({value} AS VARCHAR)" if value == quoted(attribute.name) else value


def _with_heavy_rows(
    sample: Floats, engine: Engine, relation: str, attributes: Sequence[Attribute], target: Task, key: Sequence[str]
) -> Floats:
    """Return a sample with all the source's heaviest rows. Whether a few of them were drawn must not decide a model."""
    roles = _role_sql(engine, relation, target)
    position = list(target.role_columns).index("weight")
    [(total,)] = engine.run(f"SELECT sum({roles[position]}) FROM {relation}")
    limit, weight_index = float(f"{_HEAVY_WEIGHT_SHARE * total:.6g}"), len(attributes) + bool(key) + position
    select_list = _select_list(attributes, target, roles, key)
    heavy = np.array(engine.arrays(f"SELECT {select_list} FROM {relation} WHERE {roles[position]} > {literal(limit)}"))
    rows = np.hstack([sample[:, sample[weight_index] <= limit], heavy])
    # A row of a sample stands for several of the source, but a heavy row stands only for itself.
    labels = rows[-1].astype(np.intp)
    drawn_shares = np.bincount(labels, minlength=len(target.rows)) / np.maximum(target.rows, 1)
    rows[weight_index] *= np.where(rows[weight_index] > limit, drawn_shares[labels], 1)
    return rows


def _draw_hashes(engine: Engine, relation: str, row_hash: str, target: Task, size: int) -> tuple[Words, float]:
    """Return the hashes of a stratified sample, and the share of rows whose hash is a repeat, in the worst label."""
    [hashes] = engine.arrays(f"SELECT {row_hash} FROM {relation}")
    hashes.sort()
    starts = hashes.searchsorted(np.arange(len(target.rows) + 1, dtype=np.uint64) << np.uint64(_HASH_BITS))
    drawn, tied_share = [], 0.0
    for label, quota in enumerate(quotas(target.rows, size)):
        label_hashes = hashes[starts[label] : starts[label + 1]]
        drawn.append(label_hashes[evenly_spaced(len(label_hashes), quota)])
        n_tied = np.count_nonzero(label_hashes[1:] == label_hashes[:-1])
        tied_share = max(tied_share, n_tied / max(len(label_hashes), 1))
    return np.concatenate(drawn), tied_share
