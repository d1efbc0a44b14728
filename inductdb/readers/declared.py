"""Files that declare their attributes: ARFF, KEEL's dialect of it, and C4.5's pair of files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.models import caseless, identifier, literal
from inductdb.readers import delimited
from inductdb.readers.columns import Column, typed_table
from inductdb.readers.decoding import lines_of
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import AS_WRITTEN, DECLARED_NUMBERS, ISO_DATES, SPELLINGS, TEXT, Spelling, dates_as
from inductdb.wording import how_many

_WORD = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%]+|[{},]|%.*""")
_MISSING = "\x1e"  # a control character stands for a missing cell, since '' and '?' are values in ARFF
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%g", "a": "%p"}
_JAVA_FIELDS |= {"EEEE": "%A", "EEE": "%a", "z": "%Z", "zzz": "%Z", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z"}
_C45_TYPES: dict[str, Sequence[Spelling]] = {"continuous": DECLARED_NUMBERS, "label": [TEXT], "ignore": []}
_C45_TYPES |= dict.fromkeys(("date", "time", "timestamp"), (*SPELLINGS, TEXT))


class _Declaration(NamedTuple):
    name: str
    spellings: Sequence[Spelling]  # none if it is to be left out
    values: Sequence[str] = ()


def arff_or_delimited(reading: Reading) -> str:
    path = reading.in_utf8(reading.path)
    first = next((line for line in map(str.strip, lines_of(path)) if line[:1] not in "%"), "")
    is_arff = reading.suffix == ".arff" or re.match(r"(?i)@relation\b", first)
    return _arff(reading, path) if is_arff else delimited.table(reading, path)


def _words(line: str) -> list[str]:
    return [word for word in _WORD.findall(line) if word[0] != "%"]


def _has_weight(words: list[str]) -> bool:
    return len(words) > 3 and words[-3::2] == ["{", "}"]


def _arff(reading: Reading, path: Path) -> str:
    lines = ((number, words) for number, words in enumerate(map(_words, lines_of(path)), 1) if words)
    declarations: list[_Declaration] = []
    outputs = ["class"]  # the class is last by custom, unless another is plainly named so
    for number, (keyword, *words) in lines:
        if keyword.lower() == "@data":
            rows = _arff_rows(lines, declarations)
            data = (_words(line) for line in islice(lines_of(path), number, None) if "}" in line)
            if not any(map(_has_weight, data)):
                return _table(reading, declarations, ((line, cells) for line, cells, _ in rows), outputs)
            name = "row_weight" if any(caseless(each.name) == "weight" for each in declarations) else "weight"
            reading.assume(f"the rows' weights are in the column {name}; to keep it out of a model, IGNORE ({name})")
            weighted = ((line, [*cells, weight]) for line, cells, weight in rows)
            return _table(reading, [*declarations, _Declaration(name, DECLARED_NUMBERS)], weighted, outputs)
        if keyword.lower() in ("@output", "@outputs"):
            outputs = list(map(_unquoted, words))
        elif keyword.lower() == "@attribute" and len(words) > 1:
            declarations.append(_arff_declaration(_unquoted(words[0]), words[1], words[2:], number))
        elif keyword.lower() not in ("@relation", "@input", "@inputs"):
            raise Error(f"line {number} is no declaration: {literal(' '.join([keyword, *words])[:60])}")
    raise Error("it has no @data line")


def _arff_declaration(name: str, kind: str, words: list[str], line: int) -> _Declaration:
    if kind == "{":  # a blank parts values for Weka, but may be inside one for KEEL
        values = [word for word in words if word not in ",}"]
        return _Declaration(name, [AS_WRITTEN], list(map(_unquoted, values + _between_commas(words[:-1]))))
    if re.match(r"(?i)(numeric|real|integer|string)\b", kind):
        return _Declaration(name, [AS_WRITTEN] if kind.lower() == "string" else DECLARED_NUMBERS)
    if kind.lower() != "date":
        raise Error(f"line {line}: {identifier(name)} has the type {literal(kind[:40])}, which cannot be read")
    spelt = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _JAVA_FIELDS.get(m[0], m[0]), _unquoted(" ".join(words))
    )
    return _Declaration(name, list(dates_as([spelt])) if spelt else ISO_DATES)


def _unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[0] != word[-1]:
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _between_commas(words: list[str]) -> list[str]:
    return [cell.strip() for cell in " ".join("\n" if word == "," else word for word in words).split("\n")]


def _arff_rows(
    lines: Iterable[tuple[int, list[str]]], declarations: list[_Declaration]
) -> Iterator[tuple[int, list[str], str]]:
    """Each row's line number, cells and weight."""
    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    zeros = [
        each.values[0] if each.values else "0" if each.spellings is DECLARED_NUMBERS else _MISSING
        for each in declarations
    ]
    for number, words in lines:
        words, weight = (words[:-3], words[-2]) if _has_weight(words) else (words, "1")
        cells = [word for word in words if word != ","]
        if words[0] == "{":
            given, cells = _between_commas([word for word in words if word not in "{}"]), list(zeros)
            for place, _, cell in (each.partition(" ") for each in given if each):
                if not (re.fullmatch("[0-9]{1,8}", place) and int(place) < len(cells) and cell):
                    raise Error(f"line {number}: {literal(f'{place} {cell}'[:40])} is not an index and a value")
                cells[int(place)] = _arff_value(cell)
            yield number, cells, weight
        else:
            parted = _between_commas(words)  # Weka parts cells by blanks too
            yield number, list(map(_arff_value, cells if len(parted) != len(cells) == len(zeros) else parted)), weight


def _arff_value(word: str) -> str:
    return _MISSING if word in ("", "?", "<null>") else _unquoted(word)


def c45(reading: Reading) -> str:
    names = reading.path.with_suffix(".names")
    try:
        classes, declarations = _c45_names("".join(lines_of(reading.in_utf8(names))))
    except (Error, FileNotFoundError):  # UCI's names files are prose, and declare nothing
        if reading.suffix == ".names":
            raise
        return arff_or_delimited(reading)
    if not (len(classes) == 1 and classes[0] in (each.name for each in declarations)):  # C5.0 names its target
        is_taken = any(caseless(each.name) == "class" for each in declarations)
        declarations.append(_Declaration("class_1" if is_taken else "class", [TEXT], classes))
        classes = [declarations[-1].name]
    path = reading.in_utf8(names.with_suffix(".data") if reading.suffix == ".names" else reading.path)
    lines = (re.sub(r"(?<!\\)\.$", "", re.sub(r"(?<!\\)\|.*", "", line).strip()) for line in lines_of(path))
    rows = ((number, _c45_cells(line)) for number, line in enumerate(lines, 1) if line)
    return _table(reading, declarations, rows, classes)


def _c45_names(text: str) -> tuple[list[str], list[_Declaration]]:
    bare = re.sub(r"(?<!\\)\|.*", "", text)
    entries = [each.strip() for each in re.split(r"(?<!\\)\.(?=\s|$)|(?<![,:\s])[ \t]*\n", bare) if each.strip()]
    declarations = []
    for entry in entries[1:] or [text]:
        if not (match := re.fullmatch(r"(?s)(.+?)(?<!\\):\s*(?:\[ordered\])?(.+)", entry)):
            raise Error(f"{literal(entry[:60])} declares no attribute; for bare rows, read the .data file")
        spellings = _C45_TYPES.get(match[2], [TEXT])
        is_listed = match[2] not in _C45_TYPES and not re.fullmatch(r"discrete \d+", match[2])
        declarations.append(
            _Declaration(
                _c45_cells(match[1])[0].replace(_MISSING, ""), spellings, _c45_cells(match[2]) if is_listed else ()
            )
        )
    return _c45_cells(entries[0]), declarations


def _c45_cells(text: str) -> list[str]:
    cells = (re.sub(r"\\(.)", r"\1", " ".join(cell.split())) for cell in re.split(r"(?<!\\),", text))
    return [_MISSING if cell in ("", "?") else cell for cell in cells]


def _table(
    reading: Reading, declarations: list[_Declaration], rows: Iterable[tuple[int, list[str]]], classes: list[str]
) -> str:
    reading.allow("missing", "encoding", "text")
    columns = [Column(place, each.name, each.spellings) for place, each in enumerate(declarations) if each.spellings]
    if not columns:
        raise Error("it declares no attributes")
    columns.sort(key=lambda column: caseless(column.name) in map(caseless, classes))
    cells = reading.cells_of(_checked(rows, declarations), len(declarations), _MISSING)
    return typed_table(reading, cells, columns, text_marks=())


def _checked(rows: Iterable[tuple[int, list[str]]], declarations: list[_Declaration]) -> Iterator[list[str]]:
    legal = [{*each.values, _MISSING} if each.values else None for each in declarations]
    for number, cells in rows:
        if len(cells) != len(declarations):
            raise Error(f"line {number} has {how_many(len(cells), 'value')}, where {len(declarations)} are declared")
        for cell, values, (name, *_) in zip(cells, legal, declarations, strict=True):
            if values and cell not in values:
                raise Error(f"line {number}: {literal(cell[:40])} is not a declared value of {identifier(name)}")
        yield cells
