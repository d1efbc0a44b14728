"""Finds the order of a column under ORDERED, and refuses to guess it.

The statement may list the values, or the column may be an ENUM. Failing that, the values must be codes such as A to G,
whose alphabetical order is plainly the one that is meant.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from inductdb.binding.context import Context
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.models import Attribute, Domain
from inductdb.sql_text import identifier, literal, plain, quoted
from inductdb.wording import listed

_CODE_PART = re.compile(r"^-[0-9]+|[0-9]+|[^\W\d_]+|.", re.DOTALL)
_MONTH_NAME = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_MONTH = re.compile(rf"[\d\W]*({_MONTH_NAME})[\d\W]*", re.IGNORECASE)
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?/\d\d?(/\d\d)?")
_UNIT_OF_TIME = re.compile(r"\d\W*(minute|hour|day|week|month|year)", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(.{1,8}?[\W_]|[QH]\d)((?:19|20)\d\d)")
_MAX_VALUES_SHOWN = 8


def enum_type(column: Attribute, values: Sequence[nodes.Literal]) -> str:
    """Return the ENUM type that a column is read as when ORDERED lists its values. The ENUM carries their order."""
    if column.domain not in (Domain.TEXT, Domain.INTEGER):
        raise Error(f"ORDERED lists the values of text or whole numbers, not of {column.domain.noun}", values[0].at)
    labels: list[str] = []
    for value in values:
        with errors_at(value.at):
            label = plain(column.coerce(value.value))
        if label in labels:
            raise Error(f"{literal(value.value)} is given twice", value.at)
        labels.append(label)
    return f"ENUM({', '.join(map(literal, labels))})"


def require_known_order(attribute: Attribute, rows: str, context: Context) -> None:
    """Refuse an ORDERED column whose order would be a guess. `rows` is SQL that can follow FROM."""
    if attribute.declared_order:
        _require_listed(attribute, rows, context)
    elif not _are_codes(list(map(str, attribute.values))):
        raise _unknown_order_error(attribute)


def require_deliberate_enum(attribute: Attribute) -> None:
    """Refuse an ENUM of words in alphabetical order. That is how pandas and SELECT DISTINCT list unordered values."""
    labels = list(map(str, attribute.declared_order))
    if len(labels) > 2 and labels == sorted(labels) and not _are_codes(labels):
        raise _unknown_order_error(attribute)


def _unknown_order_error(attribute: Attribute) -> Error:
    name, shown = identifier(attribute.name), [literal(value) for value in attribute.values[:_MAX_VALUES_SHOWN]]
    more = ", ..." if len(attribute.values) > _MAX_VALUES_SHOWN else ""
    return Error(
        f"the order of the values of {name} is not known, and that of the alphabet may be wrong; "
        f"LEARN or CREATE the model with a list, as in ORDERED ({name} ({', '.join(shown)}{more})), "
        "after you have sorted it from the lowest to the highest"
    )


def _require_listed(attribute: Attribute, rows: str, context: Context) -> None:
    """Refuse a column that holds a value which its declared order lacks."""
    values = f"SELECT DISTINCT {attribute.read(quoted(attribute.name))} AS value FROM {rows}"
    order = ", ".join(map(literal, attribute.declared_order))
    result = context.engine.run(
        f"FROM ({values}) WHERE value NOT IN ({order}) ORDER BY value ASC LIMIT {_MAX_VALUES_SHOWN}"
    )
    if unlisted := [value for (value,) in result]:
        hint = suggestion(unlisted[0], map(plain, attribute.declared_order), literal)
        raise Error(
            f"{identifier(attribute.name)} holds {listed(map(literal, unlisted))}, which its order does not list{hint}"
        )


def _are_codes(values: Sequence[str]) -> bool:
    """Return whether some sorted texts are plainly in the intended order, as A to G, A1 to G5 or 2024-01 are."""
    if _are_initials(values) or are_unsorted_periods(values):
        return False
    return all(_plainly_precedes(*pair) for pair in pairwise(values))


def are_unsorted_periods(values: Sequence[str]) -> bool:
    """Return whether some texts name periods that do not sort by time, as 'Q3 2023' and 'Jan-2018' do not."""
    if len(values) > 1 and all(_MONTH.fullmatch(value) or _DAY_OR_MONTH_FIRST.fullmatch(value) for value in values):
        return True
    if len({unit.lower() for value in values for unit in _UNIT_OF_TIME.findall(value)}) > 1:
        return True
    periods_and_years = [match.groups() for value in values if (match := _YEAR_LAST.fullmatch(value))]
    return len({period for period, _ in periods_and_years}) > 1 and len({year for _, year in periods_and_years}) > 1


def _are_initials(values: Sequence[str]) -> bool:
    """Return whether some letters are initials such as S, M and L.

    The letters of a real scale begin with A, or fill more than half of the alphabet between the first and the last.
    """
    if len(values) < 2 or not all(len(value) == 1 and value.isalpha() for value in values):
        return False
    letters = {value.upper() for value in values}
    if {"L", "M"} <= letters and "K" not in letters:  # low and medium, or medium and large
        return True
    alphabet_span = ord(values[-1]) - ord(values[0]) + 1
    return values[0] not in "Aa" and 2 * len(values) <= alphabet_span


def _plainly_precedes(code: str, next_code: str) -> bool:
    """Return whether the first parts in which two codes differ are rising numbers, or single letters of one case."""
    parts, next_parts = _CODE_PART.findall(code), _CODE_PART.findall(next_code)
    for part, next_part in zip(parts, next_parts, strict=False):
        if part == next_part:
            continue
        if _is_number(part) and _is_number(next_part):
            return int(part) < int(next_part)
        are_letters = len(part) == len(next_part) == 1 and (part + next_part).isalpha()
        return are_letters and part.isupper() == next_part.isupper()
    return len(parts) < len(next_parts) and _is_number(next_parts[len(parts)])


def _is_number(part: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,18}", part) is not None
