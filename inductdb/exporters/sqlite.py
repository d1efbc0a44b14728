"""SQL that reads a cell in SQLite, where a column holds anything and a cast never fails: 'n/a' would be 0."""

from collections.abc import Sequence

from inductdb.exporters.raw_text import MARKS
from inductdb.models import Attribute, Domain, literal
from inductdb.models.codes import RESPELT, Codes
from inductdb.models.floats import FLOAT_LIMIT, SMALLEST_NORMAL, SPLIT_FACTOR, SUBNORMAL_SPLIT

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
_TRUTH = """CASE
      WHEN {cell} IS NULL OR {cell} = '' THEN NULL
      WHEN lower({cell}) IN ('1', '1.0', 'true', 't', 'yes', 'y') THEN 1
      WHEN lower({cell}) IN ('0', '0.0', 'false', 'f', 'no', 'n') THEN 0
      ELSE {failure}
    END"""
# SQLite's own functions drop microseconds, take 30 February as it stands, and give NULL for an offset such as +01.
_MOMENT = """(
      SELECT CASE
        WHEN {cell} IS NULL OR {cell} = '' THEN NULL
        WHEN datetime(second, '+0 days') = second AND fraction GLOB '.*' AND datetime(second || shift) NOT NULL{also}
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
_MOMENTS = {
    Domain.DATE: "substr(second, 1, 10)",
    Domain.TIME: "substr(second, 12) || fraction",
    Domain.TIMESTAMP: "second || fraction",
    Domain.INSTANT: "datetime(second || shift) || fraction",
}


def reading(attribute: Attribute, cell: str) -> str:
    """A cell that is not text as a number, or as ISO text that sorts. A blank is missing."""
    domain = attribute.domain
    if domain.numeric:
        number = _NUMBER.format(cell=cell, failure=_failure(attribute, cell, "is not a number"))
        return _FLOAT.format(number=number) if attribute.is_float32 else number
    if domain is Domain.BOOLEAN:
        return _TRUTH.format(cell=cell, failure=_failure(attribute, cell, "is not a boolean"))
    is_local = domain is Domain.TIMESTAMP
    return _MOMENT.format(
        cell=cell,
        iso=f"'1970-01-01 ' || {cell}" if domain is Domain.TIME else cell,
        also=" AND substr(shift, 2) = '00:00'" * is_local,
        result=_MOMENTS[domain],
        failure=_failure(attribute, cell, "is not in ISO form" + " without an offset" * is_local),
    )


def text_reading(
    attribute: Attribute, cell: str, harmless: Sequence[str], codes: Codes | None, number: str | None
) -> str:
    """`number` is a cell of the same row that should hold one. If it does, the row's padding is taken as meant."""
    text = f"CAST({cell} AS TEXT) COLLATE BINARY"
    padded = f"{text} <> trim({cell})" + (f" AND typeof({number}) = 'text'" if number else "")
    doubtful = f"{text} IN ({', '.join(map(literal, MARKS))}) OR {padded}"
    if harmless:
        doubtful = f"({doubtful}) AND {text} NOT IN ({', '.join(map(literal, harmless))})"
    faults = {doubtful: "must be trimmed, and NULL where it is missing"}
    if codes and codes.numbers:  # SQLite has no type for dates.
        numbers, spellings = (", ".join(map(literal, each)) for each in (codes.numbers, codes.spellings))
        is_code = f"typeof({cell}) IN ('integer', 'real') AND CAST({cell} AS REAL) IN ({numbers})"
        faults[f"{is_code} AND {text} NOT IN ({spellings})"] = RESPELT
    stops = (f"WHEN {test}\n      THEN {_failure(attribute, cell, fault)}" for test, fault in faults.items())
    return "\n      ".join(["CASE", *stops, f"ELSE {text}\n    END"])


def _failure(attribute: Attribute, cell: str, fault: str) -> str:
    """Only a trigger may RAISE, but a bad JSON path is an error that quotes the path."""
    return f"json_extract('0', {literal(f'the column {attribute.name} {fault}: ')} || quote({cell}))"
