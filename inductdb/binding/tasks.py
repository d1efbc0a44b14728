"""Decides the task, such as a risk or a quantity, from the roles and from the values of the target."""

from dataclasses import replace
from typing import TypeVar

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.horizons import bind_horizon
from inductdb.binding.literals import bind_value
from inductdb.binding.roles import Roles
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.models import Classification, Domain, Duration, NoTarget, Quantity, Rate, Risk, Task
from inductdb.models.tasks.classification import by_weight
from inductdb.models.tasks.quantity import quantity_sql
from inductdb.sql_text import identifier, list_literal, literal, plain, quoted, without_collation
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import Profile, class_rows, profile
from inductdb.wording import how_many, listed

# A row is reported as an outlier if it alone holds this share of the target's variance, among at least so many rows.
_OUTLIER_SHARE = 0.2
_MIN_ROWS_FOR_AN_OUTLIER = 100
_DOMINANT_SHARE = 0.9

T = TypeVar("T", bound=Task)


def bind_task(roles: Roles, context: Context, *, allow_quantity: bool) -> tuple[Roles, Task]:
    """Return the roles and the task, with the target's statistics in the source.

    With `allow_quantity`, a numeric target that has too many values to be a class is taken as a quantity. The returned
    roles then say so.
    """
    if not roles.target:
        [(rows,)] = context.engine.run(f"SELECT count(*) FROM {roles.rows}")
        return roles, replace(NoTarget.for_rows(rows), weight_column=roles.role_columns.get("weight"))
    if roles.is_quantity:
        return roles, _bind_quantity(roles, context)
    column = roles.attribute(roles.target)
    [target_profile] = profile(context.engine, Selection(roles.rows), [column])
    name = identifier(column.name)
    is_number = column.domain.numeric and column.name not in roles.nominal
    if not roles.risk and not target_profile.could_be_a_class:
        if not (is_number and allow_quantity):
            raise _too_many_classes(target_profile, is_number)
        context.notice(f"{name} has {target_profile.distinct:,} different values, so it is taken as a QUANTITY")
        return bind_task(replace(roles, is_quantity=True), context, allow_quantity=True)
    if target_profile.present < target_profile.rows:
        context.notice(
            f"left out {how_many(target_profile.rows - target_profile.present, 'row')} with no class in {name}"
        )
    if roles.risk:
        return roles, _bind_risk(roles, roles.risk, target_profile, context)
    if is_number and target_profile.is_likely_a_quantity:
        context.notice(
            f"the {target_profile.distinct:,} values of {name} are taken as classes; "
            f"with QUANTITY {name}, anneal estimates it"
        )
    return roles, _bind_classes(roles, target_profile, context)


def _bind_classes(roles: Roles, target_profile: Profile, context: Context) -> Classification:
    classes = class_rows(context.engine, Selection(roles.rows), target_profile)
    return _with_weights(Classification.of(target_profile.attribute, classes), roles, context)


def _with_weights(task: T, roles: Roles, context: Context) -> T:
    """Return a task with its column of weights, and with the totals that follow from all the roles."""
    if not roles.role_columns:
        return task
    task = replace(task, weight_column=roles.role_columns.get("weight"))
    rows = f"(SELECT 0 AS rule, {task.select_observations()} FROM {roles.labelled})"
    return task.statistics(context.engine.run(task.statistics_query("rule", rows)))[0]


def as_risk_or_quantity(roles: Roles, context: Context) -> Roles:
    """Return roles that ask for a risk or a quantity, as a scorecard needs.

    A target with two values becomes the risk of the one that is rarer by weight, and a number with more values becomes
    a quantity.
    """
    if roles.risk or roles.is_quantity:
        return roles
    column, rows = roles.attribute(roles.target), roles.rows
    [target_profile] = profile(context.engine, Selection(rows), [column])
    name, n_values = identifier(column.name), target_profile.distinct or 0
    if n_values == 2:
        task = _bind_classes(roles, target_profile, context)
        weights = dict(zip(task.values, by_weight(task.training_counts), strict=True))
        rarer = min(reversed(weights), key=weights.__getitem__)  # in a tie, the later: 1, TRUE or 'yes'
        context.notice(f"the risk is that of {name} = {literal(rarer)}, the rarer class; RISK names another")
        return replace(roles, risk=nodes.Literal(rarer, roles.source.at or 0))
    if n_values > 2 and column.domain.numeric and column.name not in roles.nominal:
        context.notice(f"{name} has {n_values:,} different values, so it is taken as a QUANTITY")
        return replace(roles, is_quantity=True)
    if n_values < 2:
        raise Error(
            f"{name} has {how_many(n_values, 'value')} in {how_many(target_profile.rows, 'row')}; a scorecard needs two"
        )
    raise Error(
        f"{name} has {n_values:,} classes, and a scorecard gives the risk of one against the "
        "others: name it, as in RISK 'bad', or name a QUANTITY"
    )


def _too_many_classes(target_profile: Profile, is_number: bool) -> Error:
    n_values = target_profile.distinct or 0
    limit = f" (the limit is {limits.CLASSES:,} classes)" if n_values > limits.CLASSES else ""
    quantity_hint = "; anneal and points learn it as a QUANTITY" if is_number else ""
    return Error(
        f"the target {identifier(target_profile.attribute.name)} has {n_values:,} different values in "
        f"{how_many(target_profile.present, 'row')}{limit}, so it is no class; name another with TARGET, "
        f"or group its values in a query{quantity_hint}"
    )


def _bind_risk(roles: Roles, value_node: nodes.Literal, target_profile: Profile, context: Context) -> Risk:
    column, rows = target_profile.attribute, roles.rows
    is_flag = column.domain is Domain.BOOLEAN and type(value_node.value) is int and value_node.value in (0, 1)
    with errors_at(value_node.at):
        value = bind_value(bool(value_node.value) if is_flag else value_node.value, column, context)
    has_value = Risk.of(column, value, 0, 0).stratum(quoted(column.name))
    if column.domain is Domain.TEXT and target_profile.value_rows is not None:
        n_positives = target_profile.value_rows.get(value, 0)
    else:
        [(n_positives,)] = context.engine.run(f"SELECT count(*) FILTER ({has_value} = 1) FROM {rows}")
    if target_profile.present and not n_positives:
        classes = class_rows(context.engine, Selection(rows), target_profile) if target_profile.could_be_a_class else {}
        choices = f"; it has {listed(map(literal, classes))}" if classes else ""
        hint = suggestion(plain(value), map(plain, classes), literal) or choices
        raise Error(f"no row has {literal(value)} in {identifier(column.name)}{hint}", value_node.at)
    risk = Risk.of(column, value, target_profile.present, n_positives)
    require_same_spelling(risk, quoted(column.name), rows, context)
    if duration := roles.role_columns.get("duration"):
        horizon = bind_horizon(roles, f"{has_value} = 1", context)
        risk = Duration.of(
            column, value, target_profile.present, n_positives, duration_column=duration, horizon=horizon
        )
    return _with_weights(risk, roles, context)


def require_same_spelling(target: Task, column: str, rows: str, context: Context) -> None:
    """Refuse a value that differs from a class only in case or outer spaces, since it would count as another class."""
    if target.domain is not Domain.TEXT:
        return
    classes, value = list_literal(target.values, "VARCHAR"), target.read(column)
    groups = f"SELECT {value} AS value, count(*) AS n FROM {rows} GROUP BY 1"
    near_misses = f"""
        SELECT value, label, n FROM ({groups}), (SELECT unnest({classes}) AS label)
        WHERE {without_collation("lower(trim(value))")} = lower(trim(label)) AND value NOT IN (SELECT unnest({classes}))
        ORDER BY n DESC, value ASC, label ASC LIMIT 1
    """
    for spelling, label, count in context.engine.run(near_misses):
        raise Error(
            f"{identifier(target.name)} has {literal(spelling)} in {how_many(count, 'row')}, which looks like "
            f"{literal(label)} but would not count as it; spell them alike, or rename one, in a query"
        )


def _bind_quantity(roles: Roles, context: Context) -> Quantity:
    column = roles.attribute(roles.target)
    name = identifier(column.name)
    amount, exposure = quantity_sql(quoted(column.name)), roles.role_columns.get("exposure")
    [(n_rows, n_finite, n_amounts, mean, deviation, lowest, highest)] = context.engine.run(f"""
        SELECT count(*), count(amount), count(y), coalesce(avg(y), 0), coalesce(stddev_pop(y), 0), min(y), max(y)
        FROM (SELECT {amount} AS amount, {column.without_special(amount)} AS y FROM {roles.rows})
    """)
    if n_finite < n_rows:
        context.notice(f"left out {how_many(n_rows - n_finite, 'row')} with no finite number in {name}")
    if n_amounts < n_finite:
        context.notice(f"left out {how_many(n_finite - n_amounts, 'row')} with a special code in {name}")
    if n_amounts >= _MIN_ROWS_FOR_AN_OUTLIER and deviation:
        for extreme in (lowest, highest):
            variance_share = ((extreme - mean) / deviation) ** 2 / n_amounts
            if variance_share > _OUTLIER_SHARE:
                context.notice(
                    f"one row, where {name} is {extreme:,.6g}, holds {variance_share:.0%} of its variance; "
                    "if that is no real amount, leave it out"
                )
            if variance_share > _DOMINANT_SHARE:
                # The deviation decides how estimates are rounded, and this row would round all the others to 0.
                others = f"SELECT {amount} AS y FROM {roles.labelled} WHERE {amount} <> {literal(extreme)}"
                [(deviation_of_others,)] = context.engine.run(f"SELECT stddev_pop(y) FROM ({others})")
                deviation = deviation_of_others or deviation
                break
    if exposure is None:
        return _with_weights(Quantity.of(column, n_amounts, mean, deviation), roles, context)
    rate = _with_weights(Rate.of(column, n_amounts, mean, deviation, exposure_column=exposure), roles, context)
    return with_deviation_on(rate, roles.labelled, context)


def with_deviation_on(task: T, labelled: str, context: Context) -> T:
    """Return a quantity or a rate with the standard deviation of what it predicts. Other tasks need none."""
    if not isinstance(task, Quantity):
        return task
    value = quantity_sql(task.predicted_value())
    [(deviation,)] = context.engine.run(f"SELECT coalesce(stddev_pop({value}), 0) FROM {labelled}")
    return task.with_deviation(deviation)
