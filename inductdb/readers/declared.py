"""Files that declare their attributes: ARFF, KEEL's dialect of it, and C4.5's pair of files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from inductdb.errors import Error
from inductdb.models import caseless, identifier, literal
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import DECLARED_NUMBERS, SPELLINGS, Spelling, dates_as
from inductdb.wording import how_many

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ARFF_WORD = re.compile(rf"{_QUOTED}|[^\s,{{}}%]+|[{{}}%,]")
_ARFF_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%g", "a": "%p", "Z": "%z"}
_MISSING = ("?", "<null>")


@dataclass(frozen=True)
class _Declaration:
    name: str
    spellings: list[Spelling]
    values: tuple[str, ...] = ()


def is_arff(reading: Reading, text: str) -> bool:
    return reading.suffix == ".arff" or bool(re.match(r"(?i)(\s|%[^\n]*+)*+@relation\b", text))


def arff(reading: Reading, text: str) -> str:
    reading.allow("missing", "encoding")
    lines = ((number, bare) for number, line in enumerate(text.split("\n"), 1) if (bare := line.strip())[:1] not in "%")
    declarations, outputs = [], []
    for number, line in lines:
        keyword, *words = _arff_cells(line.replace(" ", ",").replace("\t", ",")) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() in ("@output", "@outputs"):
            outputs = words
        elif match := _ARFF_ATTRIBUTE.fullmatch(line):
            declarations.append(_arff_declaration(_unquoted(match[1]), match[2], number))
        elif keyword.lower() not in ("@relation", "@input", "@inputs"):
            raise Error(f"line {number} is no declaration: {literal(line[:60])}")
    else:
        raise Error("it has no @data line")
    rows = ((number, _arff_row(line, declarations, number)) for number, line in lines)
    return _table(reading, declarations, rows, outputs)


def _arff_declaration(name: str, kind: str, line: int) -> _Declaration:
    word, rest = re.match(r"(\w*)\s*(.*)", kind).groups()  # type: ignore[union-attr]
    if kind.startswith("{"):
        return _Declaration(name, [], tuple(_arff_cells(kind[1:])))
    if word.lower() in ("numeric", "real", "integer"):
        return _Declaration(name, DECLARED_NUMBERS)
    if word.lower() == "string":
        return _Declaration(name, [])
    if word.lower() != "date":
        raise Error(f"line {line}: {identifier(name)} has the type {literal(kind[:40])}, which cannot be read")
    if not (spelt := _arff_cells(rest)):
        return _Declaration(name, [each for each in SPELLINGS if each.kind == "date"][:3])
    fields = re.sub(r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _JAVA_FIELDS.get(m[0], m[0]), spelt[0])
    return _Declaration(name, list(dates_as([fields])))


def _unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[0] != word[-1]:
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _arff_groups(text: str) -> list[list[str]]:
    """The words between commas, up to a brace or a comment."""
    groups: list[list[str]] = [[]]
    for word in _ARFF_WORD.findall(text):
        if word in "{}%":
            break
        groups.append([]) if word == "," else groups[-1].append(_unquoted(word))
    return groups


def _arff_cells(text: str) -> list[str]:
    return [" ".join(words) for words in _arff_groups(text) if words]


def _arff_row(line: str, declarations: list[_Declaration], number: int) -> list[str]:
    if not line.startswith("{"):
        groups = _arff_groups(line)
        if len(groups) == 1 < len(declarations):  # Weka also parts values by blanks
            return groups[0]
        return [
            " ".join(words) for words in (groups[:-1] if len(groups) > len(declarations) and not groups[-1] else groups)
        ]
    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    cells = [
        each.values[0] if each.values else "0" if each.spellings is DECLARED_NUMBERS else "" for each in declarations
    ]
    for place, *words in filter(None, _arff_groups(line[1:])):
        if not (place.isascii() and place.isdecimal() and len(place) < 9 and int(place) < len(cells) and words):
            raise Error(f"line {number}: {literal(' '.join([place, *words])[:40])} is not an index and a value")
        cells[int(place)] = " ".join(words)
    return cells


def names_beside(reading: Reading) -> list[_Declaration] | None:
    """What a C4.5 names file declares, the class last. UCI's names files are prose, and declare nothing."""
    path = reading.path.with_suffix(".names")
    if not path.exists():
        return None
    try:
        return _c45_declarations(reading.text(path))
    except Error:
        if reading.suffix == ".names":
            raise
        return None


def _c45_declarations(text: str) -> list[_Declaration]:
    bare = re.sub(r"(?<!\\)\|.*", "", text)
    entries = [each.strip() for each in re.split(r"(?<!\\)\.(?=\s|$)|(?<![,:\s])[ \t]*\n", bare) if each.strip()]
    declarations = []
    for entry in entries[1:]:
        name, *kind = re.split(r"(?<!\\):", entry, maxsplit=1)
        values = tuple(_c45_cells(kind[0])) if kind else ()
        if not any(values):
            raise Error(
                f"{literal(entry[:60])} declares no attribute; for rows without declarations, read the .data file"
            )
        listing = (
            () if len(values) == 1 and re.fullmatch(r"continuous|ignore|label|discrete \d+", values[0]) else values
        )
        declarations.append(
            _Declaration(_c45_cells(name)[0], DECLARED_NUMBERS if values == ("continuous",) else [], listing)
        )
    if not declarations:
        raise Error("it declares no attributes")
    classes = tuple(_c45_cells(entries[0]))
    taken = {caseless(each.name) for each in declarations}
    return [*declarations, _Declaration("class_1" if "class" in taken else "class", [], classes)]


def _c45_cells(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", " ".join(cell.split())) for cell in re.split(r"(?<!\\),", text)]


def c45(reading: Reading, declarations: list[_Declaration]) -> str:
    reading.allow("missing", "encoding")
    path: Path = reading.path.with_suffix(".data") if reading.suffix == ".names" else reading.path
    lines = enumerate((re.sub(r"(?<!\\)\|.*", "", line).strip() for line in reading.text(path).split("\n")), 1)
    rows = ((number, _c45_cells(re.sub(r"(?<!\\)\.$", "", line))) for number, line in lines if line)
    *attributes, target = declarations
    if len(target.values) == 1 and target.values[0] in (each.name for each in attributes):  # C5.0 names its target
        return _table(reading, attributes, rows, list(target.values))
    return _table(reading, declarations, rows, [target.name])


def _table(
    reading: Reading, declarations: list[_Declaration], rows: Iterable[tuple[int, list[str]]], outputs: list[str]
) -> str:
    if not declarations:
        raise Error("it declares no attributes")
    columns = [Column(each.name, each.spellings, place) for place, each in enumerate(declarations)]
    # ARFF's class is its last attribute by custom, unless another is plainly named so.
    classes = set(map(caseless, outputs or ["class"]))
    columns.sort(key=lambda column: caseless(column.name) in classes)
    return typed_table(reading, reading.cells_of(_checked(rows, declarations), len(columns)), columns)


def _checked(rows: Iterable[tuple[int, list[str]]], declarations: list[_Declaration]) -> Iterator[list[str]]:
    legal = [{*map(str.strip, each.values), *_MISSING, ""} if each.values else None for each in declarations]
    for number, cells in rows:
        if len(cells) != len(declarations):
            raise Error(f"line {number} has {how_many(len(cells), 'value')}, where {len(declarations)} are declared")
        for cell, values, declaration in zip(cells, legal, declarations, strict=True):
            if values and cell.strip() not in values:
                raise Error(
                    f"line {number}: {literal(cell[:40])} is not a declared value of {identifier(declaration.name)}"
                )
        yield ["?" if cell in _MISSING else cell for cell in cells]
