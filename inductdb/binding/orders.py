"""The order of a column under ORDERED: one that the statement lists, one that its type declares, or that of codes."""

import re
from collections.abc import Sequence
from itertools import pairwise

from inductdb.binding.context import Context
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.models import Attribute, Domain, identifier, literal, plain, quoted
from inductdb.wording import listed

_CODE_PART = re.compile(r"^-[0-9]+|[0-9]+|[^\W\d_]+|.", re.DOTALL)
_MONTH_NAME = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_MONTH = re.compile(rf"[\d\W]*({_MONTH_NAME})[\d\W]*", re.IGNORECASE)
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?/\d\d?(/\d\d)?")
_UNIT_OF_TIME = re.compile(r"\d\W*(minute|hour|day|week|month|year)", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(.{1,8}?[\W_]|[QH]\d)((?:19|20)\d\d)")
_SHOWN_VALUES = 8


def enum_type(column: Attribute, values: Sequence[nodes.Literal]) -> str:
    """The type that a column is read as when ORDERED lists its values, since an ENUM already carries an order."""
    if column.domain not in (Domain.TEXT, Domain.INTEGER):
        raise Error(f"ORDERED lists the values of text or whole numbers, not of {column.domain.noun}", values[0].at)
    labels: list[str] = []
    for value in values:
        with placed(value.at):
            label = plain(column.coerce(value.value))
        if label in labels:
            raise Error(f"{literal(value.value)} is given twice", value.at)
        labels.append(label)
    return f"ENUM({', '.join(map(literal, labels))})"


def require_known_order(attribute: Attribute, rows: str, context: Context) -> None:
    """Refuse an ORDERED column whose order would be a guess. `rows` is fit to follow FROM."""
    if attribute.declared_order:
        _require_listed(attribute, rows, context)
    elif not _are_codes(list(map(str, attribute.values))):
        raise _unknown_order(attribute)


def require_deliberate_enum(attribute: Attribute) -> None:
    """Refuse an ENUM of words in alphabetical order. That is how pandas and SELECT DISTINCT list unordered values."""
    labels = list(map(str, attribute.declared_order))
    if len(labels) > 2 and labels == sorted(labels) and not _are_codes(labels):
        raise _unknown_order(attribute)


def _unknown_order(attribute: Attribute) -> Error:
    name, shown = identifier(attribute.name), [literal(value) for value in attribute.values[:_SHOWN_VALUES]]
    more = ", ..." if len(attribute.values) > _SHOWN_VALUES else ""
    return Error(
        f"the order of the values of {name} is not known, and that of the alphabet may be wrong; "
        f"LEARN or CREATE the model with a list, as in ORDERED ({name} ({', '.join(shown)}{more})), "
        "after you have sorted it from the lowest to the highest"
    )


def _require_listed(attribute: Attribute, rows: str, context: Context) -> None:
    values = f"SELECT DISTINCT {attribute.read(quoted(attribute.name))} AS value FROM {rows}"
    order = ", ".join(map(literal, attribute.declared_order))
    found = context.engine.run(f"FROM ({values}) WHERE value NOT IN ({order}) ORDER BY value ASC LIMIT {_SHOWN_VALUES}")
    if unlisted := [value for (value,) in found]:
        hint = suggestion(unlisted[0], map(plain, attribute.declared_order), literal)
        raise Error(
            f"{identifier(attribute.name)} holds {listed(map(literal, unlisted))}, which its order does not list{hint}"
        )


def _are_codes(values: Sequence[str]) -> bool:
    """Whether code-point order is plainly the one that people mean, as for A to G, A1 to G5, or 2024-01."""
    if _are_initials(values) or are_unsorted_periods(values):
        return False
    return all(_plainly_precedes(*pair) for pair in pairwise(values))


def are_unsorted_periods(values: Sequence[str]) -> bool:
    """Whether some texts name periods whose code-point order is not that of time, as 'Q3 2023' and 'Jan-2018' do."""
    if len(values) > 1 and all(_MONTH.fullmatch(value) or _DAY_OR_MONTH_FIRST.fullmatch(value) for value in values):
        return True
    if len({unit.lower() for value in values for unit in _UNIT_OF_TIME.findall(value)}) > 1:
        return True
    ends = [found.groups() for value in values if (found := _YEAR_LAST.fullmatch(value))]
    return len({period for period, _ in ends}) > 1 and len({year for _, year in ends}) > 1


def _are_initials(values: Sequence[str]) -> bool:
    """S, M and L are letters, but no scale: they neither begin with A nor fill most of their span."""
    if len(values) < 2 or not all(len(value) == 1 and value.isalpha() for value in values):
        return False
    letters = {value.upper() for value in values}
    if {"L", "M"} <= letters and "K" not in letters:  # low and medium, or medium and large
        return True
    return values[0] not in "Aa" and 2 * len(values) <= ord(values[-1]) - ord(values[0]) + 1


def _plainly_precedes(one: str, other: str) -> bool:
    """Whether the first parts in which two codes differ are rising numbers, or single letters of one case."""
    parts, other_parts = _CODE_PART.findall(one), _CODE_PART.findall(other)
    for part, other_part in zip(parts, other_parts, strict=False):
        if part == other_part:
            continue
        if _is_number(part) and _is_number(other_part):
            return int(part) < int(other_part)
        are_letters = len(part) == len(other_part) == 1 and (part + other_part).isalpha()
        return are_letters and part.isupper() == other_part.isupper()
    return len(parts) < len(other_parts) and _is_number(other_parts[len(parts)])


def _is_number(part: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,18}", part) is not None
