"""Parquet and JSON, whose cells have types of their own."""

import re

from inductdb.models import caseless, literal, quoted
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.decoding import has_byte_order_mark, lines_of
from inductdb.readers.reading import Reading, file_sql
from inductdb.readers.spellings import AS_WRITTEN, SPELLINGS

# The most bytes in a record, from 16 MiB to 1 GiB. Each of DuckDB's threads allocates twice that for any file.
_RECORD_SIZE = (
    "SELECT least(2 ** 30, greatest(2 ** 24, "
    "TRY(parse_formatted_bytes(current_setting('memory_limit'))) / 8 / current_setting('threads')))::BIGINT"
)
_DETECTION = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
_STRINGS = [*(each for each in SPELLINGS if each.kind in ("date", "time", "duration")), AS_WRITTEN]
# DuckDB cannot name a column by the key "". Whole strings are matched, so that a match never starts inside one.
_EMPTY_KEY_OR_STRING = re.compile(r'(""(?=\s*:))|"(?:[^"\\]|\\.)*+"')
_UNNAMED = "(unnamed)"


def parquet(reading: Reading) -> str:
    reading.allow()
    relation = f"read_parquet({file_sql(reading.path)})"
    reading.engine.columns(relation)
    return relation


def json(reading: Reading) -> str:
    """JSON has no dates, so its strings are read as text, and then as the dates of any other file are."""
    reading.allow("encoding", "dateformat", "text", "missing")
    path = reading.in_utf8(reading.path)
    if has_byte_order_mark(path) or any('"":' in line or '"" :' in line for line in lines_of(path)):
        path = reading.staged(map(_with_named_keys, lines_of(path)))
    [(record_size,)] = reading.engine.run(_RECORD_SIZE)
    file = f"{file_sql(path)}, records = true, maximum_object_size = {record_size}"
    iso = "dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S'"  # for nested strings
    detected = f"read_json({file}, {_DETECTION}, {iso})"
    types = reading.engine.columns(detected)
    strings = {name for name, kind in types.items() if kind in ("VARCHAR", "DATE", "TIME", "TIMESTAMP")}
    # A key of several types, or of none, is typed as a column of a CSV file is.
    untyped = {name for name, kind in types.items() if kind in ("JSON", '"NULL"')}
    types = {name: re.sub(r'"NULL"(?=[\[,)])', "VARCHAR", kind) for name, kind in types.items()}  # in lists and structs
    types |= dict.fromkeys(strings | untyped, "VARCHAR")
    keys = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items())
    declared = f"read_json({file}, columns = {{{keys}}})"
    # Of two keys that differ only in case DuckDB renames one, and could not find it by its new name.
    known = set(map(caseless, types))
    has_twins = any(name.endswith("_1") and name.removesuffix("_1") in known for name in known)
    casts = ", ".join(f"CAST({quoted(name)} AS {types[name]}) AS c{place}" for place, name in enumerate(types))
    cells = reading.engine.temporary(f"SELECT {casts} FROM {detected if has_twins else declared}")
    is_nested = any(kind.startswith("STRUCT") for kind in types.values())
    if is_nested and reading.engine.run(f"SELECT count(*) FROM {cells}") == [(1,)]:
        reading.assume("it holds one nested record, not a list of them; SQL's unnest can make rows of its parts")
    spellings = dict.fromkeys(strings, _STRINGS) | {name: [*SPELLINGS, AS_WRITTEN] for name in untyped}
    columns = [Column(at, "" if name == _UNNAMED else name, spellings.get(name, ())) for at, name in enumerate(types)]
    return typed_table(reading, cells, columns, text_marks=())


def _with_named_keys(line: str) -> str:
    return _EMPTY_KEY_OR_STRING.sub(lambda match: f'"{_UNNAMED}"' if match[1] else match[0], line)
