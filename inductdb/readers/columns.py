"""Turns cells of text into named, typed columns. A column gets a type only if every one of its cells fits it."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.readers.codes import are_codes, could_be_codes
from inductdb.readers.context import ReadContext
from inductdb.readers.format_checks import ColumnCheck, distinct_results, run_checks, trim_sql
from inductdb.readers.value_formats import (
    BLANKS,
    CELL,
    TEXT,
    VALUE_FORMATS,
    VERBATIM,
    ValueFormat,
    common_unit,
    looks_typed,
    strptime_formats,
    with_unit,
)
from inductdb.sql_text import fold_case, identifier, literal, quoted
from inductdb.wording import listed

_SAMPLED_ROWS = 50
_DATE_ORDERS = ("day first", "month first")

Checks = dict[str, ColumnCheck]  # by column name
ChosenFormats = dict[str, ValueFormat]  # by column name


class FileColumn(NamedTuple):
    """A column as a reader found it."""

    position: int  # its index among the cells
    name: str  # empty if the file gives none
    formats: Sequence[ValueFormat] = (*VALUE_FORMATS, TEXT)  # that it may have; none if its cells are typed already


def build_typed_relation(
    context: ReadContext,
    cells: str,
    columns: list[FileColumn],
    text_markers: Sequence[str] = ("?",),
    delimiter: str = ",",
) -> str:
    """Return a relation that names and parses the columns c0, c1 and so on of `cells`.

    `text_markers` stand for a missing value even in a column of text. The `delimiter` hints at the decimal mark.
    """
    names = list(_unique_names([column.name for column in columns], context))
    for name in context.options.text or ():
        if fold_case(name) not in map(fold_case, names):
            raise Error(f'text names no column "{name}"{suggestion(name, names) or f"; it has {listed(names)}"}')
    named_columns = dict(zip(names, columns, strict=True))

    checks = _start_checks(context, cells, named_columns, text_markers)
    run_checks(context.engine, cells, list(checks.values()))
    chosen = _choose_formats(context, cells, checks, delimiter)
    chosen |= dict.fromkeys(_keep_codes_as_text(context, cells, checks, chosen), TEXT)

    selected = []
    for name, column in named_columns.items():
        if not column.formats:
            selected.append(f"c{column.position} AS {quoted(name)}")
        elif column.name or not checks[name].is_blank:  # a blank column without a name is just a margin
            selected.append(f"{checks[name].value_sql(chosen[name])} AS {quoted(name)}")
    if not selected:
        raise Error("it is empty")
    _report_columns(context, checks, chosen)
    _report_conventions(context, chosen)
    _report_markers(context, checks, chosen)
    return f"(SELECT {', '.join(selected)} FROM {cells})"


def _unique_names(names: list[str], context: ReadContext) -> Iterator[str]:
    """Yield the names, with column1, column2 and so on for empty ones, and a suffix for each that is repeated."""
    taken = set(map(fold_case, names))
    seen: set[str] = set()
    for number, name in enumerate(names, 1):
        unique = name
        if not name or fold_case(name) in seen:
            stem = name or f"column{number}"
            candidates = (f"{stem}_{suffix}" if suffix else stem for suffix in count())
            unique = next(candidate for candidate in candidates if fold_case(candidate) not in taken)
            taken.add(fold_case(unique))
            if name:
                context.report_guess(f"a second column is named {identifier(name)}, so it becomes {identifier(unique)}")
        seen.add(fold_case(unique))
        yield unique


def _start_checks(
    context: ReadContext, cells: str, columns: dict[str, FileColumn], text_markers: Sequence[str]
) -> Checks:
    """Return a check for each column that needs a type, with its first cells and the formats that it may have."""
    sample = context.engine.run(f"FROM {cells} LIMIT {_SAMPLED_ROWS}")
    text_columns = set(map(fold_case, context.text_columns))
    checks = {}
    for name, (position, _, formats) in columns.items():
        if not formats:
            continue
        first_cells = [row[position] for row in sample if row[position]]
        check = ColumnCheck(position, formats, context.options.missing, text_markers, first_cells)
        if fold_case(name) in text_columns:
            check.formats = [formats[-1] if formats[-1].kind == "text" else TEXT]
        else:
            check.formats = _apply_options(check, context)
        checks[name] = check
    return checks


def _apply_options(check: ColumnCheck, context: ReadContext) -> list[ValueFormat]:
    """Return a column's formats as the options decimal, dateformat and units change them."""
    options, formats = context.options, list(check.formats)
    if options.decimal:
        other_mark = "," if options.decimal == "." else "."
        formats = [fmt for fmt in formats if fmt.convention != other_mark]
    if options.dateformat and any(fmt.convention in _DATE_ORDERS for fmt in formats):
        unambiguous = [fmt for fmt in formats if fmt.convention not in _DATE_ORDERS]
        formats = [*strptime_formats([options.dateformat]), *unambiguous]
    if options.units and (unit := common_unit(check.values)):
        formats = [with_unit(fmt, unit) if fmt.kind == "number" else fmt for fmt in formats]
    return formats


def _choose_formats(context: ReadContext, cells: str, checks: Checks, delimiter: str) -> ChosenFormats:
    """Return each column's format. Where two fit, the convention that the file's other columns follow wins."""
    fitting = {name: check.candidates() for name, check in checks.items()}
    for name, check in checks.items():
        if not fitting[name]:
            declared = check.formats[-1]
            misfit = literal(check.misfit(declared))
            raise Error(f"{identifier(name)} is declared as a {declared.kind}, but holds {misfit}")
    known_conventions = {formats[0].convention for formats in fitting.values() if len(formats) == 1}
    for name, formats in fitting.items():
        fitting[name] = [fmt for fmt in formats if fmt.convention in known_conventions] or formats
    chosen = {name: formats[0] for name, formats in fitting.items()}

    # If two formats are still left, that matters only where they read some cell differently.
    undecided = {name: formats for name, formats in fitting.items() if len(formats) == 2}
    cell = trim_sql(CELL)
    comparisons = [
        (checks[name].position, f"if({first.read(cell)} <> {second.read(cell)}, {cell}, NULL)")
        for name, (first, second) in undecided.items()
    ]
    for name, ambiguous_cells in zip(undecided, distinct_results(context.engine, cells, comparisons), strict=True):
        if not ambiguous_cells:
            continue
        check, example = checks[name], ambiguous_cells[0]
        if check.formats[-1] is VERBATIM:
            guess = f"{identifier(name)} is text, since nothing tells the day from the month in {literal(example)}"
            context.report_guess(guess, "dateformat = '...'")
            chosen[name] = VERBATIM
            check.confirmed[VERBATIM] = []
        elif chosen[name].kind == "date":
            raise _ambiguous_date_error(name, example)
        else:
            chosen[name] = _choose_decimal_mark(context, name, example, check, cells, delimiter)
    return chosen


def _ambiguous_date_error(name: str, example: str) -> Error:
    gap = "/" if "/" in example else "-"
    year_digits = example.split()[0].rpartition(gap)[2]
    year = "%Y" if len(year_digits) == 4 else "%y"
    return Error(
        f"{identifier(name)} holds {literal(example)}, and nothing tells the day from the month; "
        f"IMPORT it WITH (dateformat = '%d{gap}%m{gap}{year}') or WITH (dateformat = '%m{gap}%d{gap}{year}')"
    )


def _choose_decimal_mark(
    context: ReadContext, name: str, example: str, check: ColumnCheck, cells: str, delimiter: str
) -> ValueFormat:
    """Return the format of a column in which every point or comma has three digits after it, as in 1,395 or 1.395."""
    decimal_point, decimal_comma = check.candidates()
    if "." in example and delimiter != ";":
        return decimal_point
    if "," in example:
        # If commas separate thousands, the numbers without one have up to three digits, and never more.
        n_digits = f"CAST(length(NULLIF(regexp_extract({CELL}, '^[^0-9.,]*([0-9]+)[^0-9.,]*$', 1), '')) AS VARCHAR)"
        [lengths] = distinct_results(context.engine, cells, [(check.position, n_digits)])
        max_digits = max(map(int, lengths), default=0)
        if delimiter == ";" and max_digits != 3:
            return decimal_comma
        if (delimiter != ";" and max_digits == 3) or (delimiter == "," and 0 < max_digits < 3):
            return decimal_point
    raise Error(
        f"{identifier(name)} holds {literal(example)}, whose {'point' if '.' in example else 'comma'} may mark a "
        "fraction or thousands; IMPORT it WITH (decimal = ',') or WITH (decimal = '.')"
    )


def _keep_codes_as_text(context: ReadContext, cells: str, checks: Checks, chosen: ChosenFormats) -> list[str]:
    """Find the columns that parse as fractions but hold codes. Check them again as text, and return their names."""
    decimal_marks = {name: fmt.convention for name, fmt in chosen.items() if fmt.convention and "DOUBLE" in fmt.sql}
    suspects = [
        name
        for name, mark in decimal_marks.items()
        if checks[name].formats[-1].kind == "text" and could_be_codes(name, checks[name].values, mark)
    ]
    expressions = [(checks[name].position, CELL) for name in suspects]
    distinct_cells = distinct_results(context.engine, cells, expressions, limits.NOMINAL_VALUES)
    code_columns = []
    for name, distinct in zip(suspects, distinct_cells, strict=True):
        check = checks[name]
        if are_codes(name, set(check.drop_missing(distinct)), decimal_marks[name]):
            check.formats = [TEXT]
            run_checks(context.engine, cells, [check])
            context.report_guess(
                f"{identifier(name)} is text, since it may hold codes, where 2.10 is not 2.1 nor 1E2 a hundred; "
                "if they are numbers, CAST the column"
            )
            code_columns.append(name)
    return code_columns


def _report_columns(context: ReadContext, checks: Checks, chosen: ChosenFormats) -> None:
    """Tell the user about each column that may not have been read as they expect."""
    for name, check in checks.items():
        if chosen[name] is TEXT and len(check.formats) > 1 and check.values:
            _explain_text_column(context, identifier(name), check)
        elif chosen[name].convention == "," and len(check.candidates()) > 1:
            example = next((cell for cell in check.values if "." in cell), None)
            if example:
                guess = f"{identifier(name)} holds {literal(example)}, whose point is read as marking thousands"
                context.report_guess(guess, "decimal = '.'")


def _explain_text_column(context: ReadContext, name: str, check: ColumnCheck) -> None:
    """If a text column holds mostly numbers or dates, tell the user which cell keeps it from having that type."""
    values = check.values
    has_unit = common_unit(values) is not None
    if has_unit and not context.options.units:
        guess = f"{name} is text, since its numbers carry a unit, as in {literal(values[0])}"
        context.report_guess(guess, "units = TRUE")
        return
    if not has_unit and sum(map(looks_typed, values)) < 0.75 * len(values):
        return
    typed_formats = reversed(check.formats[:-1])  # so that the most lenient format wins a tie
    closest = max(typed_formats, key=lambda fmt: (sum(map(fmt.fits, values)), fmt.convention == "."))
    misfit = check.misfit(closest)[:40]
    if misfit.isdecimal():  # a code such as 007, which is rightly text
        return
    remedy = None
    if not re.search(r"[1-9]", misfit) and not looks_typed(misfit):  # an amount must not become missing
        remedy = f"missing = {literal(misfit)}"
    elif any(fmt.kind == closest.kind and fmt.fits(misfit) for fmt in VALUE_FORMATS):
        remedy = {"number": "decimal = '...'", "date": "dateformat = '...'"}.get(closest.kind)
    context.report_guess(f"{name} is text, since it holds {literal(misfit)}", remedy)


def _report_conventions(context: ReadContext, chosen: ChosenFormats) -> None:
    """Tell the user how numbers, dates and durations were read."""
    conventions = {fmt.convention for fmt in chosen.values()}
    if "," in conventions and not context.options.decimal:
        context.report_guess("the decimal mark is a comma", "decimal = '.'")
    for order in _DATE_ORDERS:
        if order in conventions:
            context.report_guess(f"dates are read {order}", "dateformat = '...'")
    if short_years := [identifier(name) for name, fmt in chosen.items() if "%y" in fmt.sql]:
        context.report_guess(f"the two-digit years of {listed(short_years)} are read as 1930 to 2029")
    if durations := [identifier(name) for name, fmt in chosen.items() if fmt.kind == "duration"]:
        context.report_guess(f"the durations in {listed(durations)} are read as numbers of seconds")


def _report_markers(context: ReadContext, checks: Checks, chosen: ChosenFormats) -> None:
    """Tell the user which cells were taken as missing, and in which text columns the same cells were kept."""
    markers = {marker.strip(BLANKS) for name, check in checks.items() for marker in check.confirmed[chosen[name]]}
    markers.discard("")
    if not markers or context.options.missing is not None:
        return
    context.report_guess(f"{listed(map(literal, sorted(markers)))} marks a missing value", "missing = ''")
    for name, check in checks.items():
        if chosen[name] is TEXT and (kept := markers.intersection(check.cells).difference(check.markers)):
            example = literal(min(kept))
            context.report_guess(f"in {identifier(name)}, {example} is text", f"missing = {example}")
