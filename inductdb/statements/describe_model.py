"""DESCRIBE MODEL shows a model's versions, roles, lineage and options."""

import json
from collections.abc import Iterator

from inductdb.binding.context import Context, Outcome
from inductdb.binding.recorded_sources import holds_training_rows, readable_sources
from inductdb.binding.special_codes import codes_text
from inductdb.language import nodes
from inductdb.models import Model, Stored
from inductdb.models.kinds import form_text
from inductdb.sql_text import identifier
from inductdb.statements.declaration import Statement


@nodes.node
class DescribeModel(nodes.Statement):
    model: nodes.ModelName


def describe_model(node: DescribeModel, context: Context) -> Outcome:
    stored = context.load(node.model, Model)
    model, provenance = stored.model, stored.provenance
    columns = model.target, *model.attributes
    facts = {
        "model": stored,
        "versions": ", ".join(str(row["version"]) for row in context.knowledge.versions(stored.name)),
        "kind": model.kind,
        "operator": provenance.operator,
        "target": model.target.title if model.target.columns else None,
        "attributes": ", ".join(map(identifier, model.inputs)),
        "roles": " ".join([*model.target.role_clauses, *stored.spec.relation_clauses]) or None,
        "special": ", ".join(codes_text(column, column.special) for column in columns if column.special) or None,
        "form": form_text(model),
        "size": model.size,
        "conditions": model.conditions,
        "fidelity": provenance.fidelity,
        "lineage": " <- ".join(_lineage(stored, context)),
        "options": json.dumps(json.loads(provenance.options), ensure_ascii=False),
        "statement": provenance.statement or None,  # an export leaves it out
        "source": provenance.source,
        "source_location": stored.spec.source,
        "training_rows": provenance.training_rows,
        "source_rows": _source_state(stored, context),
        "created_at": f"{provenance.created_at:%Y-%m-%d %H:%M:%S} UTC",
    }
    rows = [(name, value) for name, value in facts.items() if value is not None]
    return context.table({"property": "VARCHAR", "value": "VARCHAR"}, rows)


def _lineage(stored: Stored[Model], context: Context) -> Iterator[str]:
    """Yield the model, each of its ancestors, and last the source of the oldest."""
    row = context.knowledge.find(stored.name, stored.version)
    seen = set()
    while row["parent"] not in seen:
        seen.add(row["parent"])
        yield f"{row['name']}@{row['version']} ({row['operator']})"
        if row["parent"] is None:
            break
        if (parent := context.knowledge.parent_row(row)) is None:
            yield f"{row['parent']} ({'elsewhere' if row['imported'] else 'dropped'})"
            break
        row = parent
    if row["source"]:
        yield row["source"]


def _source_state(stored: Stored[Model], context: Context) -> str:
    state = "gone: the source cannot be read"
    for source in readable_sources(stored, context):
        if holds_training_rows(source, stored, context):
            return "unchanged"
        state = "changed"
    return state


STATEMENT = Statement(
    name="DESCRIBE MODEL",
    node=DescribeModel,
    run=describe_model,
    summary="see a model's versions, lineage and options",
    syntax="DESCRIBE MODEL model",
    example="DESCRIBE MODEL mine@1",
)
