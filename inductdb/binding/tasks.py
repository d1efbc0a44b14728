"""The question that the roles ask, posed by the target's rows."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.literals import written_value
from inductdb.binding.roles import Roles
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.models import (
    Classification,
    Domain,
    NoTarget,
    Quantity,
    Risk,
    Task,
    exactly,
    identifier,
    literal,
    plain,
    quoted,
)
from inductdb.models.spelling import list_literal
from inductdb.models.tasks.quantity import amount
from inductdb.storage.profile import Profile, class_rows, profile
from inductdb.wording import how_many, listed

_MIN_ROWS_FOR_AN_OUTLIER, _OUTLIER_SHARE = 100, 0.2


def question_of(roles: Roles, context: Context, *, may_estimate: bool) -> tuple[Roles, Task]:
    """Numbers too many to be classes become a quantity if the statement `may_estimate`, which changes the roles."""
    if not roles.target:
        [(rows,)] = context.engine.run(f"SELECT count(*) FROM {roles.source.sql}")
        return roles, NoTarget.for_rows(rows)
    if roles.is_quantity:
        return roles, _quantity(roles, context)
    column = roles.attribute(roles.target)
    [found] = profile(context.engine, roles.source.sql, [column])
    name, is_number = identifier(column.name), column.domain.numeric and column.name not in roles.nominal
    if not roles.risk and not found.could_be_a_class:
        if not (is_number and may_estimate):
            raise _no_class(found, is_number)
        context.notice(f"{name} has {found.distinct:,} different values, so it is taken as a QUANTITY")
        return question_of(replace(roles, is_quantity=True), context, may_estimate=True)
    if found.present < found.rows:
        context.notice(f"left out {how_many(found.rows - found.present, 'row')} with no class in {name}")
    if roles.risk:
        return roles, _risk(roles, roles.risk, found, context)
    if is_number and found.is_likely_a_quantity:
        context.notice(
            f"the {found.distinct:,} values of {name} are taken as classes; with QUANTITY {name}, anneal estimates it"
        )
    return roles, Classification.of(column, class_rows(context.engine, roles.source.sql, column))


def for_an_estimate(roles: Roles, context: Context) -> Roles:
    """Roles that ask for a risk or a quantity, for a model that gives no classes."""
    if roles.risk or roles.is_quantity:
        return roles
    column, rows = roles.attribute(roles.target), roles.source.sql
    [found] = profile(context.engine, rows, [column])
    name, values = identifier(column.name), found.distinct or 0
    if values == 2:
        classes = class_rows(context.engine, rows, column)
        rarer = min(reversed(classes), key=classes.__getitem__)  # of equals the later, such as 1, TRUE or 'yes'
        context.notice(f"the risk is that of {name} = {literal(rarer)}, the rarer class; RISK names another")
        return replace(roles, risk=nodes.Literal(rarer, roles.source.at or 0))
    if values > 2 and column.domain.numeric and column.name not in roles.nominal:
        context.notice(f"{name} has {values:,} different values, so it is taken as a QUANTITY")
        return replace(roles, is_quantity=True)
    if values < 2:
        raise Error(f"{name} has {how_many(values, 'value')} in {how_many(found.rows, 'row')}; a scorecard needs two")
    raise Error(
        f"{name} has {values:,} classes, and a scorecard gives the risk of one against the "
        "others: name it, as in RISK 'bad', or name a QUANTITY"
    )


def _no_class(found: Profile, is_number: bool) -> Error:
    classes = found.distinct or 0
    limit = f" (the limit is {limits.CLASSES:,} classes)" if classes > limits.CLASSES else ""
    estimating = "; anneal and points learn it as a QUANTITY" if is_number else ""
    return Error(
        f"the target {identifier(found.attribute.name)} has {classes:,} different values in "
        f"{how_many(found.present, 'row')}{limit}, so it is no class; name another with TARGET, "
        f"or group its values in a query{estimating}"
    )


def _risk(roles: Roles, given: nodes.Literal, found: Profile, context: Context) -> Risk:
    column = found.attribute
    with placed(given.at):
        value = written_value(given.value, column, context)
    is_case = Risk.of(column, value, 0, 0).stratum(quoted(column.name))
    [(cases,)] = context.engine.run(f"SELECT count(*) FILTER ({is_case} = 1) FROM {roles.source.sql}")
    if found.present and not cases:
        known = class_rows(context.engine, roles.source.sql, column) if found.could_be_a_class else {}
        hint = suggestion(plain(value), map(plain, known), literal) or (
            f"; it has {listed(map(literal, known))}" if known else ""
        )
        raise Error(f"no row has {literal(value)} in {identifier(column.name)}{hint}", given.at)
    risk = Risk.of(column, value, found.present, cases)
    require_same_spelling(risk, quoted(column.name), roles.source.sql, context)
    return risk


def require_same_spelling(target: Task, column: str, rows: str, context: Context) -> None:
    """Refuse a value that is a known class but for its case or its blanks, since it would count as another class."""
    if target.domain is not Domain.TEXT:
        return
    known, value = list_literal(target.values, "VARCHAR"), target.read(column)
    groups = f"SELECT {value} AS value, count(*) AS n FROM {rows} GROUP BY 1"
    respelt = f"""
        SELECT value, label, n FROM ({groups}), (SELECT unnest({known}) AS label)
        WHERE {exactly("lower(trim(value))")} = lower(trim(label)) AND value NOT IN (SELECT unnest({known}))
        ORDER BY n DESC, value ASC, label ASC LIMIT 1
    """
    for spelling, label, count in context.engine.run(respelt):
        raise Error(
            f"{identifier(target.name)} has {literal(spelling)} in {how_many(count, 'row')}, which looks like "
            f"{literal(label)} but would not count as it; spell them alike, or rename one, in a query"
        )


def _quantity(roles: Roles, context: Context) -> Quantity:
    column = roles.attribute(roles.target)
    name, amounts = identifier(column.name), f"(SELECT {amount(quoted(column.name))} AS y FROM {roles.source.sql})"
    figures = "count(*), count(y), coalesce(avg(y), 0), coalesce(stddev_pop(y), 0), min(y), max(y)"
    [(rows, known, mean, deviation, *ends)] = context.engine.run(f"SELECT {figures} FROM {amounts}")
    if known < rows:
        context.notice(f"left out {how_many(rows - known, 'row')} with no finite number in {name}")
    for end in ends if known >= _MIN_ROWS_FOR_AN_OUTLIER and deviation else ():
        if (share := ((end - mean) / deviation) ** 2 / known) > _OUTLIER_SHARE:
            context.notice(
                f"one row, where {name} is {end:,.6g}, holds {share:.0%} of its variance and will sway the rules; "
                "if that is no real amount, leave it out, or learn a logarithm"
            )
    return Quantity.of(column, known, mean, deviation)
