"""Parquet and JSON, whose cells have types of their own."""

from inductdb.models import literal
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
    reading.allow("encoding", "dateformat", "text")
    path = reading.in_utf8(reading.path)
    file = f"{file_sql(reading.staged(lines_of(path)) if has_byte_order_mark(path) else path)}, {_SETTINGS}"
    iso = "dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S'"  # for nested strings
    types = reading.engine.columns(f"read_json({file}, {_DETECTION}, {iso})")
    strings = {name for name, kind in types.items() if kind in ("VARCHAR", "DATE", "TIME", "TIMESTAMP")}
    declared = ", ".join(f"{literal(name)}: {literal('VARCHAR' if name in strings else types[name])}" for name in types)
    places = ", ".join(f"c{place}" for place in range(len(types)))
    cells = reading.engine.temporary(f"FROM read_json({file}, columns = {{{declared}}}) AS cells({places})")
    columns = [Column(place, name, _STRINGS if name in strings else ()) for place, name in enumerate(types)]
    return typed_table(reading, cells, columns, text_marks=())
