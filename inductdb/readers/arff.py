"""Reads Weka's ARFF files, and KEEL's dialect of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from inductdb.errors import Error
from inductdb.readers.context import ReadContext
from inductdb.readers.declarations import MISSING_CELL, AttributeDeclaration, build_declared_relation
from inductdb.readers.decoding import read_lines
from inductdb.readers.delimited import read_delimited
from inductdb.readers.value_formats import DECLARED_NUMBERS, ISO_DATES, VERBATIM, strptime_formats
from inductdb.sql_text import fold_case, identifier, literal

# A token is a string in either kind of quotes, a bare word, a brace, a comma or a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%]+|[{},]|%.*""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# ARFF declares a date by a pattern of Java's SimpleDateFormat. These are its fields in strptime's terms.
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%g", "a": "%p"}
_JAVA_FIELDS |= {"EEEE": "%A", "EEE": "%a", "z": "%Z", "zzz": "%Z", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z"}

TokenizedLine = tuple[int, list[str]]  # a line number, and that line's tokens


def read_arff_or_delimited(context: ReadContext) -> str:
    """Read a text file as ARFF if its extension or its first line says so, and otherwise as a delimited file."""
    path = context.to_utf8(context.path)
    lines = map(str.strip, read_lines(path))
    first_line = next((line for line in lines if line and not line.startswith("%")), "")
    is_arff = context.suffix == ".arff" or re.match(r"(?i)@relation\b", first_line)
    return _read_arff(context, path) if is_arff else read_delimited(context, path)


def _read_arff(context: ReadContext, path: Path) -> str:
    lines = ((number, tokens) for number, tokens in enumerate(map(_tokenize, read_lines(path)), 1) if tokens)
    declarations, targets, n_header_lines = _parse_header(lines)
    rows = _parse_rows(lines, declarations)
    lines_with_braces = (line for line in islice(read_lines(path), n_header_lines, None) if "}" in line)
    if not any(_has_weight(_tokenize(line)) for line in lines_with_braces):
        return build_declared_relation(context, declarations, ((number, cells) for number, cells, _ in rows), targets)

    is_name_taken = any(fold_case(declaration.name) == "weight" for declaration in declarations)
    name = "row_weight" if is_name_taken else "weight"
    context.report_guess(f"the rows' weights are in the column {name}; to keep it out of a model, IGNORE ({name})")
    weighted_rows = ((number, [*cells, weight]) for number, cells, weight in rows)
    with_weight = [*declarations, AttributeDeclaration(name, DECLARED_NUMBERS)]
    return build_declared_relation(context, with_weight, weighted_rows, targets)


def _parse_header(lines: Iterator[TokenizedLine]) -> tuple[list[AttributeDeclaration], list[str], int]:
    """Consume the lines up to @data. Return the attributes, the names of the targets, and the number of that line."""
    declarations: list[AttributeDeclaration] = []
    targets = ["class"]  # by custom the last attribute is the target, unless another has this name
    for number, (first_token, *tokens) in lines:
        keyword = first_token.lower()
        if keyword == "@data":
            return declarations, targets, number
        if keyword in ("@output", "@outputs"):
            targets = list(map(_unquote, tokens))
        elif keyword == "@attribute" and len(tokens) > 1:
            declarations.append(_parse_attribute(_unquote(tokens[0]), tokens[1], tokens[2:], number))
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise Error(f"line {number} is no declaration: {literal(' '.join([first_token, *tokens])[:60])}")
    raise Error("it has no @data line")


def _parse_attribute(name: str, declared_type: str, tokens: list[str], line_number: int) -> AttributeDeclaration:
    if declared_type == "{":
        # For Weka a space separates values, but for KEEL it may be inside one. The values of both readings are legal.
        weka_values = [token for token in tokens if token not in (",", "}")]
        keel_values = _split_at_commas(tokens[:-1])
        return AttributeDeclaration(name, [VERBATIM], list(map(_unquote, weka_values + keel_values)))
    if re.match(r"(?i)(numeric|real|integer|string)\b", declared_type):
        return AttributeDeclaration(name, [VERBATIM] if declared_type.lower() == "string" else DECLARED_NUMBERS)
    if declared_type.lower() != "date":
        raise Error(
            f"line {line_number}: {identifier(name)} has the type {literal(declared_type[:40])}, which cannot be read"
        )
    template = _to_strptime(_unquote(" ".join(tokens)))
    return AttributeDeclaration(name, list(strptime_formats([template])) if template else ISO_DATES)


def _to_strptime(java_pattern: str) -> str:
    """Translate a date pattern of Java's, in which a field is a run of one letter and literal text is in quotes."""
    return re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda match: match[1] or _JAVA_FIELDS.get(match[0], match[0]), java_pattern
    )


def _parse_rows(
    lines: Iterable[TokenizedLine], declarations: list[AttributeDeclaration]
) -> Iterator[tuple[int, list[str], str]]:
    """Yield each row's line number, cells and weight."""
    zeros = list(map(_sparse_zero, declarations))
    for number, tokens in lines:
        weight = "1"
        if _has_weight(tokens):
            tokens, weight = tokens[:-3], tokens[-2]
        cells = _parse_sparse_row(tokens, zeros, number) if tokens[0] == "{" else _parse_dense_row(tokens, len(zeros))
        yield number, cells, weight


def _parse_dense_row(tokens: list[str], width: int) -> list[str]:
    """Return the cells between the commas or, if only that gives the right number, between spaces too, as Weka does."""
    cells = _split_at_commas(tokens)
    if len(cells) != width:
        words = [token for token in tokens if token != ","]
        if len(words) == width:
            cells = words
    return list(map(_parse_cell, cells))


def _parse_sparse_row(tokens: list[str], zeros: list[str], line_number: int) -> list[str]:
    """Return the cells of a row such as {1 X, 3 Y}, which lists only those that are not zero, each after its index."""
    cells = list(zeros)
    entries = _split_at_commas([token for token in tokens if token not in ("{", "}")])
    for entry in filter(None, entries):
        index, _, cell = entry.partition(" ")
        if not (re.fullmatch("[0-9]{1,8}", index) and int(index) < len(cells) and cell):
            raise Error(f"line {line_number}: {literal(f'{index} {cell}'[:40])} is not an index and a value")
        cells[int(index)] = _parse_cell(cell)
    return cells


def _sparse_zero(declaration: AttributeDeclaration) -> str:
    """Return the value of a cell that a sparse row leaves out. For a nominal attribute, that is its first value."""
    if declaration.values:
        return declaration.values[0]
    return "0" if declaration.formats is DECLARED_NUMBERS else MISSING_CELL


def _parse_cell(token: str) -> str:
    return MISSING_CELL if token in ("", "?", "<null>") else _unquote(token)


def _tokenize(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _has_weight(tokens: list[str]) -> bool:
    """Return whether a row ends in a weight, such as {2.5}."""
    return len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _split_at_commas(tokens: list[str]) -> list[str]:
    """Return the text between the commas, with one space between neighbouring tokens."""
    text = " ".join("\n" if token == "," else token for token in tokens)  # no token can hold a line feed
    return [cell.strip() for cell in text.split("\n")]
