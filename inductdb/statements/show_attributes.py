"""SHOW ATTRIBUTES lists the role and the kind that a learner would give each column."""

from collections.abc import Mapping

from inductdb.binding.context import Context, Outcome
from inductdb.binding.problems import profile_inputs
from inductdb.binding.related.search import with_chosen_terms
from inductdb.binding.roles import Roles, bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.language import nodes
from inductdb.models import Attribute, domain_of
from inductdb.sql_text import quoted
from inductdb.statements.declaration import Statement
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import count_distinct, count_missing

_COLUMNS = {
    **dict.fromkeys(("attribute", "role", "kind"), "VARCHAR"),
    **dict.fromkeys(("missing", "distinct_values"), "BIGINT"),
    "note": "VARCHAR",
}


@nodes.node
class ShowAttributes(nodes.Queryable, nodes.Roles):
    source: nodes.Source


def show_attributes(node: ShowAttributes, context: Context) -> Outcome:
    source = open_training_source(node.source, node, context)
    roles = with_chosen_terms(bind_roles(node, source, context), context)
    source = roles.source
    _, exclusion_reasons = profile_inputs(roles, context)
    attributes = {name: roles.attribute(name) for name, sql_type in source.columns.items() if domain_of(sql_type)}
    values = [
        attributes[name].read(quoted(name), exact=True) if name in attributes else quoted(name)
        for name in source.columns
    ]
    missing = count_missing(context.engine, Selection(source.sql), values)
    distinct = count_distinct(context.engine, Selection(source.sql), values)
    rows = []
    for name, *counts in zip(source.columns, missing, distinct, strict=True):
        rows.append(
            (
                name,
                _role(name, roles, exclusion_reasons),
                _kind(attributes.get(name)),
                *counts,
                exclusion_reasons.get(name),
            )
        )
    return context.table(_COLUMNS, rows)


def _role(name: str, roles: Roles, exclusion_reasons: Mapping[str, str]) -> str:
    if name == roles.target:
        return "target"
    if name in roles.key:
        return "key"
    if roles.as_of and name == roles.as_of.name:
        return "asof"
    for role, column in roles.role_columns.items():
        if name == column.name:
            return role
    return "input" if name in roles.inputs and name not in exclusion_reasons else "ignored"


def _kind(attribute: Attribute | None) -> str | None:
    if attribute is None:
        return None
    return "nominal" if attribute.nominal else "ordered"


STATEMENT = Statement(
    name="SHOW ATTRIBUTES",
    node=ShowAttributes,
    run=show_attributes,
    summary="see what a learner would make of each column",
    syntax="SHOW ATTRIBUTES FROM source roles [INTO table [REPLACE]]",
    example="SHOW ATTRIBUTES FROM robots IGNORE (tie)",
)
