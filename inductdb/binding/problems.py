"""What a learner is to learn, and from which columns and rows."""

from dataclasses import dataclass

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.dirty_columns import require_clean_columns
from inductdb.binding.orders import require_deliberate_enum, require_known_order
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import question_of
from inductdb.errors import Error
from inductdb.models import Attribute, Task, domain_of, identifier
from inductdb.readers.spellings import unit_of
from inductdb.storage.profile import Profile, profile, with_legal_values
from inductdb.wording import how_many, listed

_UNITS = "text, since its numbers carry a unit; IMPORT ... WITH (units = TRUE) reads them as numbers"


@dataclass(frozen=True)
class Problem:
    source: Relation
    labelled: str
    target: Task
    attributes: tuple[Attribute, ...]
    complete: frozenset[str]  # the attributes that have a value in every labelled row
    flaws: dict[str, str]  # why each input that is not among the attributes cannot help


def survey(roles: Roles, context: Context) -> tuple[dict[str, Profile], dict[str, str]]:
    """A profile of each input that rules could test, and why some inputs cannot help."""
    types = roles.source.columns
    readable = [roles.attribute(name) for name in roles.inputs if domain_of(types[name])]
    profiles = {each.attribute.name: each for each in profile(context.engine, roles.labelled_clauses, readable)}
    flaws = {}
    for name in () if roles.chosen else roles.inputs:
        if name not in profiles:
            flaws[name] = f"of type {types[name]}, which rules cannot test"
        elif flaw := profiles[name].flaw(others=[each for each in roles.inputs[:2] if each != name]):
            flaws[name] = _UNITS if _has_unit(profiles[name]) else flaw
    return profiles, flaws


def _has_unit(column: Profile) -> bool:
    ends = [each for each in {column.low, column.high} if isinstance(each, str)]
    return len(ends) == 2 and unit_of(ends) is not None


def problem_of(roles: Roles, context: Context, *, learning: bool = True, may_estimate: bool = True) -> Problem:
    """Read what the columns hold. Only `learning` needs rows with different answers."""
    context.work.begin(f"reading {roles.source.title}")
    roles, target = question_of(roles, context, may_estimate=may_estimate)
    if roles.trends and not target.predicts_number:
        raise Error("MONOTONE holds an estimate to a trend, so it needs RISK or QUANTITY")
    if learning:
        _require_learnable(roles, target)
    profiles, flaws = survey(roles, context)
    if learning or not may_estimate:  # DISCRETIZE learns its cuts, though it needs no classes
        require_clean_columns(roles, profiles, context)
    for flaw in dict.fromkeys(flaws.values()) if learning else ():
        names = [identifier(name) for name in flaws if flaws[name] == flaw]
        context.notice(f"left out {listed(names, most=len(names))}: {flaw}")
    kept = [each for name, each in profiles.items() if name not in flaws]
    for each in kept:
        name = identifier(each.attribute.name)
        if each.attribute.lists_values and (each.distinct or 0) > limits.NOMINAL_VALUES:
            raise Error(f"{name} has {each.distinct:,} values; the limit is {limits.NOMINAL_VALUES:,}")
        if each.is_inexact:
            context.notice(f"{name} has whole numbers past 2^53, where a learner cannot tell neighbours apart")
        if learning and each.is_like_a_row_number and not roles.chosen and len(kept) > 1:
            context.notice(f"{name} never repeats, like a row number; if it is one, IGNORE ({name})")
    attributes = with_legal_values(context.engine, roles.labelled_clauses, [each.attribute for each in kept])
    for attribute in attributes:
        if attribute.is_ranked:
            require_known_order(attribute, roles.labelled_clauses, context)
            if attribute.name not in roles.listed_orders:
                require_deliberate_enum(attribute)
    complete = frozenset(each.attribute.name for each in kept if each.present == each.rows)
    return Problem(roles.source, roles.labelled, target, tuple(attributes), complete, flaws)


def _require_learnable(roles: Roles, target: Task) -> None:
    source, name = roles.source, identifier(target.name)
    if not any(target.rows):
        raise Error(f"{source.title} has no rows with {target.known} (0 rows), so there is nothing to learn", source.at)
    if not roles.inputs:
        raise Error(f"{source.title} has only the target {name}: 0 attributes to learn from", source.at)
    if (only := target.only_value) is not None:
        raise Error(
            f"{name} has only one {only}, in {how_many(sum(target.rows), 'row')}; learning needs two", source.at
        )
