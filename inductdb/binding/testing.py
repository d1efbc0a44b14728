"""Resolves the clauses that TEST and VALIDATE share: RISK, WEIGHTED BY and BY (column, ...)."""

from collections.abc import Sequence
from dataclasses import replace

from inductdb.binding.calls import resolve_class
from inductdb.binding.context import Context
from inductdb.binding.literals import bind_value
from inductdb.binding.sources import Relation
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.models import Attribute, Predictor, Stored, Task, domain_of
from inductdb.sql_text import identifier
from inductdb.wording import listed


def with_weights(stored: Stored[Predictor], column: Attribute) -> Stored[Predictor]:
    return replace(stored, model=replace(stored.model, target=stored.model.target.weighted_by(column)))


def as_risk(stored: Stored[Predictor], value_node: nodes.Literal, context: Context) -> Stored[Predictor]:
    """Return the model as one that estimates the probability of a value."""
    target = stored.model.target
    with errors_at(value_node.at):
        value = bind_value(value_node.value, target, context)
        if not target.predicts_number:
            resolve_class(value, target, "RISK")
        return replace(stored, model=stored.model.for_risk(value))


def bind_groups(names: Sequence[nodes.Name], source: Relation) -> dict[str, str]:
    """Return the columns of BY, each with a name for it in the labelled rows that no attribute has."""
    groups: dict[str, str] = {}
    for name in names:
        column = source.require(name)
        if column in groups:
            raise Error(f"BY names {identifier(column)} twice", name.at)
        if domain_of(source.columns[column]) is None:
            raise Error(f"{identifier(column)} is of type {source.columns[column]}, which makes no groups", name.at)
        groups[column] = f"inductdb group {len(groups) + 1}"
    return groups


def require_rows_to_test(target: Task, rows: str, source: Relation, context: Context) -> None:
    """Refuse a source in which no row has a weight, an exposure or a duration as well as a target."""
    if target.role_columns and not context.engine.run(f"SELECT 1 FROM {rows} LIMIT 1"):
        columns = listed(map(identifier, target.columns))
        raise Error(f"no row of {source.title} has a value in all of {columns}, so there is nothing to test", source.at)
