"""Parquet and JSON, whose cells have types of their own."""

from inductdb.models import caseless, identifier, literal, quoted
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.decoding import has_byte_order_mark, lines_of
from inductdb.readers.reading import Reading, file_sql
from inductdb.readers.spellings import AS_WRITTEN, SPELLINGS

_SETTINGS = "records = true, maximum_object_size = 1073741824"
_DETECTION = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
_STRINGS = [*(each for each in SPELLINGS if each.kind in ("date", "time")), AS_WRITTEN]


def parquet(reading: Reading) -> str:
    reading.allow()
    relation = f"read_parquet({file_sql(reading.path)})"
    reading.engine.columns(relation)
    return relation


def json(reading: Reading) -> str:
    """JSON has no dates, so its strings are read as text, and then as the dates of any other file are."""
    reading.allow("encoding", "dateformat", "text", "missing")
    path = reading.in_utf8(reading.path)
    file = f"{file_sql(reading.staged(lines_of(path)) if has_byte_order_mark(path) else path)}, {_SETTINGS}"
    iso = "dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S'"  # for nested strings
    detected = f"read_json({file}, {_DETECTION}, {iso})"
    types = reading.engine.columns(detected)
    strings = {name for name, kind in types.items() if kind in ("VARCHAR", "DATE", "TIME", "TIMESTAMP")}
    for name in (name for name, kind in types.items() if kind == "JSON"):
        if caseless(name) in map(caseless, reading.text_columns):
            strings.add(name)
        else:
            reading.assume(f"{identifier(name)} has no one type, so rules cannot test it", f"text = {literal(name)}")
    types |= dict.fromkeys(strings, "VARCHAR")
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
    columns = [Column(place, name, _STRINGS if name in strings else ()) for place, name in enumerate(types)]
    return typed_table(reading, cells, columns, text_marks=())
