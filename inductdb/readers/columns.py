"""From cells of text to named, typed columns. A column gets a type only if all of its cells allow it."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.models import caseless, identifier, literal, quoted
from inductdb.readers.codes import are_codes, could_be_codes
from inductdb.readers.reading import Reading
from inductdb.readers.spellings import (
    AS_WRITTEN,
    BLANKS,
    CELL,
    SPELLINGS,
    TEXT,
    Spelling,
    dates_as,
    looks_typed,
    unit_of,
    with_unit,
)
from inductdb.readers.survey import Survey, findings, settle, trimmed
from inductdb.wording import listed

_SAMPLED_ROWS = 50
_ORDERS = ("day first", "month first")


class Column(NamedTuple):
    place: int  # among the cells
    name: str
    spellings: Sequence[Spelling] = (*SPELLINGS, TEXT)  # that its format allows; none if it is typed already


def typed_table(
    reading: Reading, cells: str, columns: list[Column], text_marks: Sequence[str] = ("?",), delimiter: str = ","
) -> str:
    """A relation over the columns c0, c1 and so on of `cells`."""
    engine, names = reading.engine, list(_names([each.name for each in columns], reading))
    for name in reading.options.text or ():
        if caseless(name) not in map(caseless, names):
            raise Error(f'text names no column "{name}"{suggestion(name, names) or f"; it has {listed(names)}"}')
    sample, text = engine.run(f"FROM {cells} LIMIT {_SAMPLED_ROWS}"), set(map(caseless, reading.text_columns))
    surveys = {}
    for name, (place, _, spellings) in zip(names, columns, strict=True):
        if spellings:
            first = [row[place] for row in sample if row[place]]
            surveys[name] = survey = Survey(place, spellings, reading.options.missing, text_marks, first)
            as_typed = [spellings[-1] if spellings[-1].kind == "text" else TEXT]
            survey.spellings = as_typed if caseless(name) in text else _allowed(survey, reading)
    settle(engine, cells, list(surveys.values()))
    chosen = _chosen(reading, cells, surveys, delimiter)
    chosen |= dict.fromkeys(_columns_of_codes(reading, cells, surveys, chosen), TEXT)
    selected = [
        f"{surveys[name].value(chosen[name]) if each.spellings else f'c{each.place}'} AS {quoted(name)}"
        for name, each in zip(names, columns, strict=True)
        if each.name or not each.spellings or not surveys[name].is_blank  # else it is a margin
    ]
    if not selected:
        raise Error("it is empty")
    _report(reading, surveys, chosen)
    return f"(SELECT {', '.join(selected)} FROM {cells})"


def _allowed(survey: Survey, reading: Reading) -> list[Spelling]:
    """The spellings that the options leave, or add."""
    options, allowed = reading.options, list(survey.spellings)
    if options.decimal:
        allowed = [each for each in allowed if each.convention != {".": ",", ",": "."}[options.decimal]]
    if options.dateformat and any(each.convention in _ORDERS for each in allowed):
        allowed = [*dates_as([options.dateformat]), *(each for each in allowed if each.convention not in _ORDERS)]
    if options.units and (unit := unit_of(survey.values)):
        allowed = [with_unit(each, unit) if each.kind == "number" else each for each in allowed]
    return allowed


def _columns_of_codes(
    reading: Reading, cells: str, surveys: dict[str, Survey], chosen: dict[str, Spelling]
) -> Iterator[str]:
    """The columns that could be read as fractions, but must stay text."""
    marks = {name: each.convention for name, each in chosen.items() if each.convention and "DOUBLE" in each.sql}
    names = [
        name
        for name, mark in marks.items()
        if surveys[name].spellings[-1].kind == "text" and could_be_codes(name, surveys[name].values, mark)
    ]
    trials = [(surveys[name].place, CELL) for name in names]
    for name, distinct in zip(names, findings(reading.engine, cells, trials, limits.NOMINAL_VALUES), strict=True):
        if are_codes(name, set(surveys[name].unmarked(distinct)), marks[name]):
            surveys[name].spellings = [TEXT]
            settle(reading.engine, cells, [surveys[name]])
            reading.assume(
                f"{identifier(name)} is text, since it may hold codes, where 2.10 is not 2.1 nor 1E2 a hundred; "
                "if they are numbers, CAST the column"
            )
            yield name


def _chosen(reading: Reading, cells: str, surveys: dict[str, Survey], delimiter: str) -> dict[str, Spelling]:
    """Each column's spelling. Of two that read it differently, the one that the file's other columns use."""
    fitting = {name: survey.contenders() for name, survey in surveys.items()}
    for name, survey in surveys.items():
        if not fitting[name]:
            declared, wrong = survey.spellings[-1], literal(survey.misfit(survey.spellings[-1]))
            raise Error(f"{identifier(name)} is declared as a {declared.kind}, but holds {wrong}")
    settled = {fits[0].convention for fits in fitting.values() if len(fits) == 1}
    fitting = {name: [each for each in fits if each.convention in settled] or fits for name, fits in fitting.items()}
    chosen = {name: fits[0] for name, fits in fitting.items()}
    rivals, cell = {name: fits for name, fits in fitting.items() if len(fits) == 2}, trimmed(CELL)
    trials = [
        (surveys[name].place, f"if({one.read(cell)} <> {other.read(cell)}, {cell}, NULL)")
        for name, (one, other) in rivals.items()
    ]
    for name, disputed in zip(rivals, findings(reading.engine, cells, trials), strict=True):
        if disputed and surveys[name].spellings[-1] is AS_WRITTEN:
            doubt = f"{identifier(name)} is text, since nothing tells the day from the month in {literal(disputed[0])}"
            reading.assume(doubt, "dateformat = '...'")
            chosen[name], surveys[name].proven[AS_WRITTEN] = AS_WRITTEN, []
        elif disputed and rivals[name][0].kind == "date":
            raise _ambiguous_date(name, disputed[0])
        elif disputed:
            chosen[name] = _decimal_mark(reading, name, disputed[0], surveys[name], cells, delimiter)
    return chosen


def _ambiguous_date(name: str, example: str) -> Error:
    gap = "/" if "/" in example else "-"
    year = "%Y" if len(example.split()[0].rpartition(gap)[2]) == 4 else "%y"
    return Error(
        f"{identifier(name)} holds {literal(example)}, and nothing tells the day from the month; "
        f"IMPORT it WITH (dateformat = '%d{gap}%m{gap}{year}') or WITH (dateformat = '%m{gap}%d{gap}{year}')"
    )


def _decimal_mark(reading: Reading, name: str, example: str, survey: Survey, cells: str, delimiter: str) -> Spelling:
    """The spelling of a column in which every mark has three digits after it, as in 1,395 or 1.395."""
    with_point, with_comma = survey.contenders()
    if "." in example and delimiter != ";":
        return with_point
    if "," in example:
        # Thousands are marked from 1000 on, so such a column has shorter numbers without a mark, and no longer ones.
        unmarked = f"CAST(length(NULLIF(regexp_extract({CELL}, '^[^0-9.,]*([0-9]+)[^0-9.,]*$', 1), '')) AS VARCHAR)"
        longest = max(map(int, findings(reading.engine, cells, [(survey.place, unmarked)])[0]), default=0)
        if delimiter == ";" and longest != 3:
            return with_comma
        if delimiter != ";" and (longest == 3 or (delimiter == "," and 0 < longest < 3)):
            return with_point
    raise Error(
        f"{identifier(name)} holds {literal(example)}, whose {'point' if '.' in example else 'comma'} may mark a "
        "fraction or thousands; IMPORT it WITH (decimal = ',') or WITH (decimal = '.')"
    )


def _names(given: list[str], reading: Reading) -> Iterator[str]:
    taken = set(map(caseless, given))
    seen: set[str] = set()
    for place, name in enumerate(given, 1):
        stem = name or f"column{place}"
        if not name or caseless(name) in seen:
            spare = (f"{stem}_{number}" if number else stem for number in count())
            stem = next(each for each in spare if caseless(each) not in taken)
            taken.add(caseless(stem))
            if name:
                reading.assume(f"a second column is named {identifier(name)}, so it becomes {identifier(stem)}")
        seen.add(caseless(stem))
        yield stem


def _report(reading: Reading, surveys: dict[str, Survey], chosen: dict[str, Spelling]) -> None:
    for name, survey in surveys.items():
        if chosen[name] is TEXT and len(survey.spellings) > 1 and survey.values:
            _explain_text(reading, identifier(name), survey)
        elif chosen[name].convention == "," and len(survey.contenders()) > 1:
            for cell in [cell for cell in survey.values if "." in cell][:1]:
                doubt = f"{identifier(name)} holds {literal(cell)}, whose point is read as marking thousands"
                reading.assume(doubt, "decimal = '.'")
    conventions = {each.convention for each in chosen.values()}
    if "," in conventions and not reading.options.decimal:
        reading.assume("the decimal mark is a comma", "decimal = '.'")
    for order in filter(conventions.__contains__, _ORDERS):
        reading.assume(f"dates are read {order}", "dateformat = '...'")
    if short := [identifier(name) for name, each in chosen.items() if "%y" in each.sql]:
        reading.assume(f"the two-digit years of {listed(short)} are read as 1930 to 2029")
    if durations := [identifier(name) for name, each in chosen.items() if each.kind == "duration"]:
        reading.assume(f"the durations in {listed(durations)} are read as numbers of seconds")
    met = {mark.strip(BLANKS) for name, survey in surveys.items() for mark in survey.proven[chosen[name]]}
    if (marks := sorted(met - {""})) and reading.options.missing is None:
        reading.assume(f"{listed(map(literal, marks))} marks a missing value", "missing = ''")
        for name, survey in surveys.items():
            if chosen[name] is TEXT and (kept := sorted(set(marks) & set(survey.cells) - set(survey.marks))):
                reading.assume(f"in {identifier(name)}, {literal(kept[0])} is text", f"missing = {literal(kept[0])}")


def _explain_text(reading: Reading, name: str, survey: Survey) -> None:
    """Say which cell keeps a column that is nearly all numbers, or dates, from being so."""
    values = survey.values
    if unit_of(values) and not reading.options.units:
        reading.assume(f"{name} is text, since its numbers carry a unit, as in {literal(values[0])}", "units = TRUE")
    elif unit_of(values) or sum(map(looks_typed, values)) >= 0.75 * len(values):
        typed = reversed(survey.spellings[:-1])
        nearest = max(typed, key=lambda each: (sum(map(each.fits, values)), each.convention == "."))
        if not (wrong := survey.misfit(nearest)[:40]).isdecimal():
            remedy = None
            if not re.search(r"[1-9]", wrong) and not looks_typed(wrong):  # an amount must not become missing
                remedy = f"missing = {literal(wrong)}"
            elif any(each.kind == nearest.kind and each.fits(wrong) for each in SPELLINGS):
                remedy = {"number": "decimal = '...'", "date": "dateformat = '...'"}.get(nearest.kind)
            reading.assume(f"{name} is text, since it holds {literal(wrong)}", remedy)
