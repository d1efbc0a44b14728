"""Reads Parquet and JSON, whose values come with types."""

import re

from inductdb.readers.columns import FileColumn, build_typed_relation
from inductdb.readers.context import ReadContext, file_arguments
from inductdb.readers.decoding import has_byte_order_mark, read_lines
from inductdb.readers.value_formats import VALUE_FORMATS, VERBATIM
from inductdb.sql_text import fold_case, literal, quoted

# The size limit of one record, from 16 MiB to 1 GiB. Each of DuckDB's threads allocates twice that for any file.
_MAX_RECORD_SIZE_SQL = (
    "SELECT least(2 ** 30, greatest(2 ** 24, "
    "TRY(parse_formatted_bytes(current_setting('memory_limit'))) / 8 / current_setting('threads')))::BIGINT"
)
_DETECTION_SETTINGS = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
_NESTED_DATE_SETTINGS = "dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S'"
_STRING_FORMATS = [*(fmt for fmt in VALUE_FORMATS if fmt.kind in ("date", "time", "duration")), VERBATIM]
# DuckDB cannot name a column by the key "". Whole strings are matched, so that a match never starts inside one.
_EMPTY_KEY_OR_STRING = re.compile(r'(""(?=\s*:))|"(?:[^"\\]|\\.)*+"')
_UNNAMED = "(unnamed)"


def read_parquet(context: ReadContext) -> str:
    context.allow_options()
    relation = f"read_parquet({file_arguments(context.path)})"
    context.engine.columns(relation)  # so that a damaged file fails here, where the error will name it
    return relation


def read_json(context: ReadContext) -> str:
    """Return a JSON file's records. JSON has no dates, so they are looked for in its strings as in a CSV file."""
    context.allow_options("encoding", "dateformat", "text", "missing")
    path = context.to_utf8(context.path)
    if has_byte_order_mark(path) or any('"":' in line or '"" :' in line for line in read_lines(path)):
        path = context.write_scratch_file(map(_name_empty_keys, read_lines(path)))
    [(max_record_size,)] = context.engine.run(_MAX_RECORD_SIZE_SQL)
    file = f"{file_arguments(path)}, records = true, maximum_object_size = {max_record_size}"

    # DuckDB detects the types, and the file is then read again with every string as text.
    with_detected_types = f"read_json({file}, {_DETECTION_SETTINGS}, {_NESTED_DATE_SETTINGS})"
    types = context.engine.columns(with_detected_types)
    formats = {}
    for name, sql_type in types.items():
        if sql_type in ("VARCHAR", "DATE", "TIME", "TIMESTAMP"):
            formats[name] = _STRING_FORMATS
        elif sql_type in ("JSON", '"NULL"'):  # a key of several types, or of none, is typed like a column of a CSV
            formats[name] = [*VALUE_FORMATS, VERBATIM]
    types = {name: "VARCHAR" if name in formats else _replace_null_types(types[name]) for name in types}
    keys = ", ".join(f"{literal(name)}: {literal(sql_type)}" for name, sql_type in types.items())
    with_declared_types = f"read_json({file}, columns = {{{keys}}})"

    # Of two keys that differ only in case DuckDB renames one, which it then cannot find in the file by its new name.
    names = set(map(fold_case, types))
    has_renamed_key = any(name.endswith("_1") and name.removesuffix("_1") in names for name in names)
    records = with_detected_types if has_renamed_key else with_declared_types
    casts = ", ".join(f"CAST({quoted(name)} AS {types[name]}) AS c{index}" for index, name in enumerate(types))
    cells = context.engine.temporary(f"SELECT {casts} FROM {records}")

    is_nested = any(sql_type.startswith("STRUCT") for sql_type in types.values())
    if is_nested and context.engine.run(f"SELECT count(*) FROM {cells}") == [(1,)]:
        context.report_guess("it holds one nested record, not a list of them; SQL's unnest can make rows of its parts")
    columns = [
        FileColumn(index, "" if name == _UNNAMED else name, formats.get(name, ())) for index, name in enumerate(types)
    ]
    return build_typed_relation(context, cells, columns, text_markers=())


def _replace_null_types(sql_type: str) -> str:
    """Return the type of a list or a struct with VARCHAR for each member that only ever held null."""
    return re.sub(r'"NULL"(?=[\[,)])', "VARCHAR", sql_type)


def _name_empty_keys(line: str) -> str:
    return _EMPTY_KEY_OR_STRING.sub(lambda match: f'"{_UNNAMED}"' if match[1] else match[0], line)
