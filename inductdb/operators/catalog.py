"""SHOW MODELS, and SHOW, DESCRIBE and DROP MODEL."""

import json
from collections.abc import Iterator

from inductdb import limits
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import Stored, exactly, identifier
from inductdb.operators.context import Context, Outcome, whole
from inductdb.operators.sources import recorded_source
from inductdb.operators.storing import macros_of, shown
from inductdb.storage import macros
from inductdb.storage.engine import SqlError
from inductdb.storage.tables import fingerprint

_CONTENT = {
    "rules": ("rules", "rule", "counts"),
    "tree": ("nodes", "node", "counts, shares"),
    "discretization": ("intervals", "position", "position"),
}


def show_models(node: nodes.ShowModels, context: Context) -> Outcome:
    newest = (
        f"QUALIFY version = max(version) OVER (PARTITION BY {exactly('name')}) ORDER BY {exactly('lower(name)')} ASC"
    )
    rows = f"FROM {context.knowledge.relation('models')} {newest}"
    return Outcome(f"SELECT * {rows}", brief=f"SELECT name, version, kind, operator, source, size {rows}")


def show_model(node: nodes.ShowModel, context: Context) -> Outcome:
    stored = context.load(node.model)
    depth = whole(node.depth, "DEPTH", 0, limits.LEAVES) if node.depth else None
    table, order, internal = _CONTENT[stored.model.kind]
    rows = context.rows_of(table, stored)
    if depth is not None and table == "nodes":
        visible = stored.model.root.walk(depth)  # type: ignore[union-attr]
        rows += f" AND node IN ({', '.join(str(each.number) for each in visible)})"
    return Outcome(f"SELECT * EXCLUDE ({internal}) {rows} ORDER BY {order} ASC", shown(stored, depth))


def describe_model(node: nodes.DescribeModel, context: Context) -> Outcome:
    stored = context.load(node.model)
    model, provenance = stored.model, stored.provenance
    facts = {
        "model": stored,
        "versions": ", ".join(str(row["version"]) for row in context.knowledge.versions(stored.name)),
        "kind": model.kind,
        "operator": provenance.operator,
        "target": identifier(model.target.name),
        "attributes": ", ".join(map(identifier, model.used)),
        "size": model.size,
        "conditions": model.conditions,
        "fidelity": provenance.fidelity,
        "lineage": " <- ".join(_lineage(stored, context)),
        "options": json.dumps(json.loads(provenance.options), ensure_ascii=False),
        "statement": provenance.statement,
        "source": provenance.source,
        "training_rows": provenance.training_rows,
        "source_rows": _source_state(stored, context),
        "created_at": f"{provenance.created_at:%Y-%m-%d %H:%M:%S} UTC",
    }
    rows = [(name, value) for name, value in facts.items() if value is not None]
    return context.table({"property": "VARCHAR", "value": "VARCHAR"}, rows)


def _lineage(stored: Stored, context: Context) -> Iterator[str]:
    row = context.knowledge.find(stored.name, stored.version)
    seen = set()
    while row["parent"] not in seen:
        seen.add(row["parent"])
        yield f"{row['name']}@{row['version']} ({row['operator']})"
        if row["parent"] is None:
            break
        name, _, version = row["parent"].rpartition("@")
        parents = [each for each in context.knowledge.versions(name) if str(each["version"]) == version]
        # An imported model's parent lived in another database, whatever is named so here.
        elsewhere = row["imported"] and not any(
            each["imported"] and each["created_at"] <= row["created_at"] for each in parents
        )
        if not parents or elsewhere:
            yield f"{row['parent']} ({'elsewhere' if elsewhere else 'dropped'})"
            break
        row = parents[0]
    if row["source"]:
        yield row["source"]


def _source_state(stored: Stored, context: Context) -> str:
    source = recorded_source(stored, context)
    if source is None:
        return "gone: the source cannot be read"
    return "unchanged" if fingerprint(context.engine, source.sql) == stored.provenance.fingerprint else "changed"


def drop_model(node: nodes.DropModel, context: Context) -> Outcome:
    context.require_writable()
    knowledge, name = context.knowledge, node.model
    if not node.if_exists:
        with placed(name.at):
            knowledge.find(name.name, name.version)
    versions = knowledge.versions(name.name)
    doomed = [row for row in versions if name.version in (None, row["version"])]
    if doomed:
        kept = [row for row in versions if row not in doomed]
        definitions = _surviving_macros(name.name, kept[-1]["version"], context) if kept else []
        is_taken = macros.is_users(context.engine, name.name)
        with context.engine.writing():
            knowledge.drop(doomed[0]["name"], [row["version"] for row in doomed])
            if not is_taken:
                macros.replace(context.engine, doomed[0]["name"], definitions)
    rows = [(row["name"], row["version"]) for row in doomed]
    dropped = ", ".join(f"{model}@{version}" for model, version in rows)
    text = f"dropped {dropped}" if rows else f"there is no model {name}"
    return context.table({"name": "VARCHAR", "version": "INTEGER"}, rows, text)


def _surviving_macros(name: str, version: int, context: Context) -> list[str]:
    try:
        return macros_of(context.knowledge.load(name, version).model)
    except SqlError:
        raise
    except Error as damage:
        context.notice(damage.message)
        return []
