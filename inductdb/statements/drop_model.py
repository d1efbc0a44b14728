"""DROP MODEL."""

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import APPROVED
from inductdb.statements.declaration import Statement
from inductdb.storage import macros
from inductdb.storage.engine import SqlError


@nodes.node
class DropModel(nodes.Statement):
    model: nodes.ModelName
    if_exists: bool = False


def drop_model(node: DropModel, context: Context) -> Outcome:
    context.require_writable()
    knowledge, name = context.knowledge, node.model
    if not node.if_exists:
        with placed(name.at):
            knowledge.find(name.name, name.version)
    versions = knowledge.versions(name.name)
    approved = knowledge.approved(name.name)
    doomed = [
        row
        for row in versions
        if name.version in (None, row["version"]) or (name.version, row["version"]) == (APPROVED, approved)
    ]
    if doomed:
        kept = [row for row in versions if row not in doomed]
        living = [row["version"] for row in kept]
        # The macros run the version last approved, or else the newest.
        running = [*living, *(row["version"] for row in knowledge.approvals(name.name) if row["version"] in living)]
        definitions = _surviving_macros(name.name, running[-1], context) if kept else []
        if kept and approved and approved not in living:
            context.notice(f"that was the approved version, so the macros now run {kept[0]['name']}@{running[-1]}")
        with context.engine.writing():
            knowledge.drop(doomed[0]["name"], [row["version"] for row in doomed])
            macros.replace(context.engine, doomed[0]["name"], definitions)
    rows = [(row["name"], row["version"]) for row in doomed]
    dropped = ", ".join(f"{model}@{version}" for model, version in rows)
    text = f"dropped {dropped}" if rows else f"there is no model {name}"
    return context.table({"name": "VARCHAR", "version": "INTEGER"}, rows, text)


def _surviving_macros(name: str, version: int, context: Context) -> list[str]:
    try:
        return context.knowledge.load(name, version).model.macros()
    except SqlError:
        raise
    except Error as damage:
        context.notice(damage.message)
        return []


STATEMENT = Statement(
    name="DROP MODEL",
    node=DropModel,
    run=drop_model,
    summary="remove one version, or all versions",
    syntax="DROP MODEL [IF EXISTS] model",
    example="DROP MODEL IF EXISTS mine@1",
)
