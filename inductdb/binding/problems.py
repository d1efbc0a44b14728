"""Builds the learning problem: the task, the attributes that can help with it, and the rows to learn from."""

from dataclasses import dataclass

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.dirty_columns import require_clean_columns
from inductdb.binding.orders import require_deliberate_enum, require_known_order
from inductdb.binding.outcome_codes import require_outcomes_without_codes
from inductdb.binding.role_columns import check_role_columns
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation
from inductdb.binding.tasks import bind_task
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.models import Attribute, Task, domain_of
from inductdb.readers.value_formats import common_unit
from inductdb.sql_text import identifier
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import Profile, profile, with_legal_values
from inductdb.wording import how_many, listed

_UNITS_REASON = "text, since its numbers carry a unit; IMPORT ... WITH (units = TRUE) reads them as numbers"


@dataclass(frozen=True)
class Problem:
    """All that is known of a learning problem before its rows are loaded.

    labelled
        SQL for the rows of the source that have a value in the target.
    complete
        The names of the attributes that have a value in every one of those rows.
    exclusion_reasons
        For each input column that is not among the attributes, why it was left out.
    finds_codes
        Whether special codes are to be looked for once the rows are loaded.
    key
        The columns of KEY. Rows that agree in them stay in one fold.
    profiles
        What has been counted of the attributes in the labelled rows, so that it need not be counted again.
    """

    source: Relation
    labelled: str
    target: Task
    attributes: tuple[Attribute, ...]
    complete: frozenset[str]
    exclusion_reasons: dict[str, str]
    finds_codes: bool = False
    key: tuple[str, ...] = ()
    profiles: tuple[Profile, ...] = ()

    def load(self, max_rows: int, seed: int, context: Context) -> Dataset:
        """Load the labelled rows, or a sample of them if there are more than `max_rows`."""
        return load_dataset(context.engine, self.labelled, self.attributes, self.target, max_rows, seed, self.key)


def profile_inputs(roles: Roles, context: Context) -> tuple[dict[str, Profile], dict[str, str]]:
    """Return the profile of each input that rules could test, and the reason for leaving out each useless input."""
    types = roles.source.columns
    testable = [roles.attribute(name) for name in roles.inputs if domain_of(types[name])]
    profiles = {column.attribute.name: column for column in profile(context.engine, roles.selection, testable)}
    if roles.inputs_are_listed:
        return profiles, {}
    exclusion_reasons = {}
    for name in roles.inputs:
        if name not in profiles:
            exclusion_reasons[name] = f"of type {types[name]}, which rules cannot test"
        elif reason := profiles[name].exclusion_reason(
            other_inputs=[other for other in roles.inputs[:2] if other != name]
        ):
            exclusion_reasons[name] = _UNITS_REASON if _has_unit(profiles[name]) else reason
    return profiles, exclusion_reasons


def _has_unit(column: Profile) -> bool:
    extremes = [value for value in {column.low, column.high} if isinstance(value, str)]
    return len(extremes) == 2 and common_unit(extremes) is not None


def bind_problem(roles: Roles, context: Context, *, learning: bool = True, allow_quantity: bool = True) -> Problem:
    """Read the source's columns, check them, and return the problem.

    `learning` is false for a statement that fits no predictor, such as CREATE RULES. The target may then be constant,
    and nothing is said of the columns that are left out. For `allow_quantity`, see `bind_task`.
    """
    context.work.begin(f"reading {roles.source.title}")
    check_role_columns(roles.role_columns, roles.source, context)
    roles, target = bind_task(roles, context, allow_quantity=allow_quantity)
    if roles.trends and not target.predicts_number:
        raise Error("MONOTONE holds an estimate to a trend, so it needs RISK or QUANTITY")
    if learning and roles.target:
        _require_learnable(roles, target)
        if roles.finds_codes:
            require_outcomes_without_codes(target, roles.labelled, roles.source, context, takes_special=True)

    profiles, exclusion_reasons = profile_inputs(roles, context)
    if learning or not allow_quantity:  # DISCRETIZE fits no predictor, but its cuts need clean columns too
        require_clean_columns(roles, profiles, context)
    if learning:
        candidates = {term.name for term in roles.candidates}
        _notice_exclusions({name: why for name, why in exclusion_reasons.items() if name not in candidates}, context)
    kept = [column for name, column in profiles.items() if name not in exclusion_reasons]
    for column in kept:
        name = identifier(column.attribute.name)
        require_few_values(column)
        if column.is_inexact:
            context.notice(f"{name} has whole numbers past 2^53, where a learner cannot tell neighbours apart")
        if learning and column.is_like_a_row_number and not roles.inputs_are_listed and len(kept) > 1:
            context.notice(f"{name} never repeats, like a row number; if it is one, IGNORE ({name})")

    attributes = with_legal_values(context.engine, roles.selection, [column.attribute for column in kept], kept)
    for attribute in attributes:
        if attribute.is_ranked:
            require_known_order(attribute, roles.labelled, context)
            if attribute.name not in roles.listed_orders:
                require_deliberate_enum(attribute)
    complete = frozenset(column.attribute.name for column in kept if column.present == column.rows)
    return Problem(
        roles.source,
        roles.labelled,
        target,
        tuple(attributes),
        complete,
        exclusion_reasons,
        roles.finds_codes,
        roles.key,
        tuple(kept),
    )


def require_few_values(column: Profile, at: int | None = None) -> None:
    """Refuse a column whose values a model would have to list, if there are too many."""
    if column.attribute.lists_values and (column.distinct or 0) > limits.NOMINAL_VALUES:
        name = identifier(column.attribute.name)
        raise Error(f"{name} has {column.distinct:,} values; the limit is {limits.NOMINAL_VALUES:,}", at)


def _notice_exclusions(exclusion_reasons: dict[str, str], context: Context) -> None:
    """Give one notice for each reason, with all the columns that it applies to."""
    for reason in dict.fromkeys(exclusion_reasons.values()):
        names = [identifier(name) for name in exclusion_reasons if exclusion_reasons[name] == reason]
        context.notice(f"left out {listed(names, max_items=len(names))}: {reason}")


def _require_learnable(roles: Roles, target: Task) -> None:
    source, name = roles.source, identifier(target.name)
    if not any(target.rows):
        raise Error(
            f"{source.title} has no rows with {target.required_value} (0 rows), so there is nothing to learn", source.at
        )
    if not roles.inputs and not roles.links:
        raise Error(f"{source.title} has only the target {name}: 0 attributes to learn from", source.at)
    if (constant_value_text := target.constant_value_text) is not None:
        raise Error(
            f"{name} has only one {constant_value_text}, in {how_many(sum(target.rows), 'row')}; learning needs two",
            source.at,
        )
