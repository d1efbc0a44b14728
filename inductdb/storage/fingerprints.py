"""Fingerprints the rows of a source, to tell later whether they have changed. Their order does not matter.

A small source is hashed with MD5, which every release of DuckDB computes alike. A large one is hashed with DuckDB's own
function, which is several times quicker. If another release changes that function, unchanged rows get another
fingerprint and count as changed, which is the safe mistake. The columns' names are kept in the training spec.
"""

import hashlib
from collections.abc import Mapping

from inductdb.sql_text import quoted, without_collation
from inductdb.storage.engine import Engine
from inductdb.storage.tables import row_digest

_MAX_MD5_CELLS = 1_000_000
_QUICK = "duckdb-"  # begins a fingerprint that was made with DuckDB's own hash function

# Other types are hashed as text. DuckDB hashes the two halves of a HUGEINT alike, so that 0 and -1 collide, and it
# hashes the position of an ENUM's value and not its label.
_HASHED_AS_THEY_ARE = {
    *(f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")),
    *("BOOLEAN", "FLOAT", "DOUBLE", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"),
}


def quick_hash(types: Mapping[str, str]) -> str:
    """Return SQL for a hash of some values, given the SQL for each with its type. It may differ between releases."""
    values = (_hashable(sql, sql_type) for sql, sql_type in types.items())
    return f"hash(hash({', '.join(values)}))"  # DuckDB joins the last value by a mere XOR, so it is hashed again


def _hashable(sql: str, sql_type: str) -> str:
    if sql_type in _HASHED_AS_THEY_ARE:
        return sql
    text = without_collation(f"CAST({sql} AS VARCHAR)")
    # Two values of these types can have the same text, as the number 1 and the text '1' do.
    return f"{text}, create_sort_key({sql}, 'ASC NULLS LAST')" if "UNION" in sql_type or "VARIANT" in sql_type else text


def fingerprint(engine: Engine, relation: str) -> str:
    [(n_rows,)] = engine.run(f"SELECT count(*) FROM {relation}")
    columns = engine.columns(relation)
    return _fingerprint(engine, relation, columns, is_quick=n_rows * len(columns) > _MAX_MD5_CELLS)


def has_fingerprint(engine: Engine, relation: str, expected: str | None) -> bool:
    if expected is None:
        return False
    return expected == _fingerprint(engine, relation, engine.columns(relation), is_quick=expected.startswith(_QUICK))


def _fingerprint(engine: Engine, relation: str, columns: Mapping[str, str], *, is_quick: bool) -> str:
    digest = (
        quick_hash({quoted(name): sql_type for name, sql_type in columns.items()}) if is_quick else row_digest(columns)
    )
    [totals] = engine.run(f"SELECT count(*), sum({digest}) FROM {relation}")
    if not is_quick:
        return hashlib.md5(repr(totals).encode(), usedforsecurity=False).hexdigest()
    # The types are hashed too, since equal bits can stand for different values in different types.
    return _QUICK + hashlib.md5(repr((totals, *columns.values())).encode(), usedforsecurity=False).hexdigest()
