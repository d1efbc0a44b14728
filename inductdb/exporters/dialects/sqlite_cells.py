"""SQL that converts and checks a cell in SQLite, where a cast never fails: it would turn 'n/a' into 0."""

from collections.abc import Sequence

from inductdb.exporters.raw_text import MISSING_MARKERS
from inductdb.models import Attribute, Domain
from inductdb.models.codes import MUST_BE_TEXT, Codes
from inductdb.models.floats import FLOAT_LIMIT, SMALLEST_NORMAL, SPLIT_FACTOR, SUBNORMAL_SPLIT
from inductdb.sql_text import literal

_NUMBER = """CASE
      WHEN typeof({cell}) IN ('integer', 'real') OR CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS NUMERIC)
      WHEN {cell} IS NULL OR lower({cell}) IN ('', 'nan') THEN NULL
      WHEN lower({cell}) IN ('inf', 'infinity') THEN 9e999
      WHEN lower({cell}) IN ('-inf', '-infinity') THEN -9e999
      ELSE {failure}
    END"""
# SQLite has no FLOAT to cast to, so this rounds by arithmetic.
_FLOAT = f"""(
      SELECT split - (split - number) FROM (
        SELECT number, CASE WHEN abs(number) < {SMALLEST_NORMAL} THEN {SUBNORMAL_SPLIT}
          WHEN abs(number) < {FLOAT_LIMIT} THEN number * {SPLIT_FACTOR} ELSE 0 END AS split
        FROM (SELECT CAST({{number}} AS REAL) AS number)
      )
    )"""
_BOOLEAN = """CASE
      WHEN {cell} IS NULL OR {cell} = '' THEN NULL
      WHEN lower({cell}) IN ('1', '1.0', 'true', 't', 'yes', 'y') THEN 1
      WHEN lower({cell}) IN ('0', '0.0', 'false', 'f', 'no', 'n') THEN 0
      ELSE {failure}
    END"""
# SQLite's own functions drop microseconds, take 30 February as it stands, and give NULL for an offset such as +01.
_TEMPORAL = """(
      SELECT CASE
        WHEN {cell} IS NULL OR {cell} = '' THEN NULL
        WHEN datetime(second, '+0 days') = second AND fraction GLOB '.*' AND datetime(second || shift) NOT NULL{no_tz}
        THEN {result}
        ELSE {failure}
      END
      FROM (
        SELECT substr(moment, 1, 19) AS second, substr(moment || '00000', 20, 7) AS fraction,
          CASE WHEN zone IN ('', 'Z') THEN '+00:00' WHEN length(zone) = 3 THEN zone || ':00'
          ELSE substr(zone, 1, 3) || ':' || ltrim(substr(zone, 4), ':') END AS shift
        FROM (
          SELECT zone, replace(substr(iso, 1, length(iso) - length(zone)), 'T', ' ')
            || substr(' 00:00:00.0', length(iso) - length(zone) - 9) AS moment
          FROM (SELECT {iso} AS iso, ltrim(substr({iso}, 12), '0123456789:.') AS zone)
        )
      )
    )"""
_TEMPORAL_RESULTS = {
    Domain.DATE: "substr(second, 1, 10)",
    Domain.TIME: "substr(second, 12) || fraction",
    Domain.TIMESTAMP: "second || fraction",
    Domain.INSTANT: "datetime(second || shift) || fraction",
}


def convert_cell(attribute: Attribute, cell: str) -> str:
    """Return SQL that converts the cell of a column other than text to a number, or to ISO text that sorts.

    A blank is missing, and any other value that cannot be read stops the query.
    """
    domain = attribute.domain
    if domain.numeric:
        number = _NUMBER.format(cell=cell, failure=_complain(attribute, cell, "is not a number"))
        return _FLOAT.format(number=number) if attribute.is_float32 else number
    if domain is Domain.BOOLEAN:
        return _BOOLEAN.format(cell=cell, failure=_complain(attribute, cell, "is not a boolean"))
    offset_check, complaint = "", "is not in ISO form"
    if domain is Domain.TIMESTAMP:
        offset_check, complaint = " AND substr(shift, 2) = '00:00'", f"{complaint} without an offset"
    return _TEMPORAL.format(
        cell=cell,
        iso=f"'1970-01-01 ' || {cell}" if domain is Domain.TIME else cell,
        no_tz=offset_check,
        result=_TEMPORAL_RESULTS[domain],
        failure=_complain(attribute, cell, complaint),
    )


def convert_text_cell(
    attribute: Attribute, cell: str, harmless: Sequence[str], codes: Codes | None, numeric_cell: str | None
) -> str:
    """Return SQL that reads a cell as text. It stops at text that IMPORT would have cleaned, and at ambiguous codes.

    `numeric_cell` is a cell of the same row that should hold a number. If it really does, the row did not come
    straight from a text file, so spaces around the text are taken to be intended.
    """
    text = f"CAST({cell} AS TEXT) COLLATE BINARY"
    is_padded = f"{text} <> trim({cell})"
    if numeric_cell:
        is_padded += f" AND typeof({numeric_cell}) = 'text'"
    is_uncleaned = f"{text} IN ({', '.join(map(literal, MISSING_MARKERS))}) OR {is_padded}"
    if harmless:
        is_uncleaned = f"({is_uncleaned}) AND {text} NOT IN ({', '.join(map(literal, harmless))})"
    complaints = {is_uncleaned: "must be trimmed, and NULL where it is missing"}
    if codes and codes.numbers:  # SQLite has no type for dates, so only numbers can be ambiguous.
        numbers, spellings = (", ".join(map(literal, values)) for values in (codes.numbers, codes.spellings))
        is_code = f"typeof({cell}) IN ('integer', 'real') AND CAST({cell} AS REAL) IN ({numbers})"
        complaints[f"{is_code} AND {text} NOT IN ({spellings})"] = MUST_BE_TEXT
    branches = [
        f"WHEN {test}\n      THEN {_complain(attribute, cell, complaint)}" for test, complaint in complaints.items()
    ]
    return "\n      ".join(["CASE", *branches, f"ELSE {text}\n    END"])


def _complain(attribute: Attribute, cell: str, complaint: str) -> str:
    return raise_error(f"{literal(f'the column {attribute.name} {complaint}: ')} || quote({cell})")


def raise_error(message: str) -> str:
    # Only a trigger may RAISE, but a bad JSON path is an error that quotes the path.
    return f"json_extract('0', {message})"
