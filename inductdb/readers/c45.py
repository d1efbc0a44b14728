"""Reads C4.5's pair of files: a .names file that declares the attributes, and a .data or .test file with the rows."""

import re
from collections.abc import Sequence

from inductdb.errors import Error
from inductdb.readers.arff import read_arff_or_delimited
from inductdb.readers.context import ReadContext
from inductdb.readers.declarations import MISSING_CELL, AttributeDeclaration, build_declared_relation
from inductdb.readers.decoding import read_lines
from inductdb.readers.value_formats import DECLARED_NUMBERS, TEXT, VALUE_FORMATS, ValueFormat
from inductdb.sql_text import fold_case, literal

_TYPES: dict[str, Sequence[ValueFormat]] = {
    "continuous": DECLARED_NUMBERS,
    "label": [TEXT],
    "ignore": [],
    **dict.fromkeys(("date", "time", "timestamp"), (*VALUE_FORMATS, TEXT)),
}
# A backslash takes away the special meaning of the character after it.
_COMMENT = re.compile(r"(?<!\\)\|.*")
_FINAL_PERIOD = re.compile(r"(?<!\\)\.$")
_END_OF_ENTRY = re.compile(r"(?<!\\)\.(?=\s|$)|(?<![,:\s])[ \t]*\n")  # a period, or a line that is not continued
_NAME_AND_TYPE = re.compile(r"(?s)(.+?)(?<!\\):\s*(?:\[ordered\])?(.+)")


def read_c45(context: ReadContext) -> str:
    """Return the rows of a C4.5 data set. A .data or .test file without usable declarations is read as a CSV file."""
    names_path = context.path.with_suffix(".names")
    try:
        first_entry, declarations = _parse_names("".join(read_lines(context.to_utf8(names_path))))
    except (Error, FileNotFoundError):  # the .names files of the UCI repository are prose, and declare nothing
        if context.suffix == ".names":
            raise
        return read_arff_or_delimited(context)

    # In C5.0 the first entry may name the target. Otherwise it lists the classes, which are a last, unnamed column.
    names = [declaration.name for declaration in declarations]
    if len(first_entry) == 1 and first_entry[0] in names:
        target = first_entry[0]
    else:
        target = "class_1" if "class" in map(fold_case, names) else "class"
        declarations.append(AttributeDeclaration(target, [TEXT], first_entry))

    path = context.to_utf8(names_path.with_suffix(".data") if context.suffix == ".names" else context.path)
    lines = (_FINAL_PERIOD.sub("", _COMMENT.sub("", line).strip()) for line in read_lines(path))
    rows = ((number, _split_cells(line)) for number, line in enumerate(lines, 1) if line)
    return build_declared_relation(context, declarations, rows, [target])


def _parse_names(text: str) -> tuple[list[str], list[AttributeDeclaration]]:
    """Return the items of the first entry of a .names file, and the attributes that the other entries declare."""
    entries = [entry.strip() for entry in _END_OF_ENTRY.split(_COMMENT.sub("", text)) if entry.strip()]
    declarations = [_parse_declaration(entry) for entry in entries[1:] or [text]]
    return _split_cells(entries[0]), declarations


def _parse_declaration(entry: str) -> AttributeDeclaration:
    match = _NAME_AND_TYPE.fullmatch(entry)
    if not match:
        raise Error(f"{literal(entry[:60])} declares no attribute; for bare rows, read the .data file")
    name, declared_type = _split_cells(match[1])[0].replace(MISSING_CELL, ""), match[2]
    if declared_type in _TYPES:
        return AttributeDeclaration(name, _TYPES[declared_type])
    if re.fullmatch(r"discrete \d+", declared_type):
        return AttributeDeclaration(name, [TEXT])
    return AttributeDeclaration(name, [TEXT], _split_cells(declared_type))


def _split_cells(text: str) -> list[str]:
    """Split text at its commas. In each cell, white space is collapsed and escapes are undone."""
    cells = (re.sub(r"\\(.)", r"\1", " ".join(cell.split())) for cell in re.split(r"(?<!\\),", text))
    return [MISSING_CELL if cell in ("", "?") else cell for cell in cells]
