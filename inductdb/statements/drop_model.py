"""DROP MODEL."""

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import APPROVED, LATEST
from inductdb.statements.declaration import Statement
from inductdb.storage import macros
from inductdb.storage.engine import SqlError


@nodes.node
class DropModel(nodes.Statement):
    model: nodes.ModelName
    if_exists: bool = False
    force: bool = False


def drop_model(node: DropModel, context: Context) -> Outcome:
    context.require_writable()
    knowledge, name = context.knowledge, node.model
    if not node.if_exists:
        with placed(name.at):
            knowledge.find(name.name, name.version)
    versions, approved = knowledge.versions(name.name), knowledge.approved(name.name)
    newest = versions[-1]["version"] if versions else None
    wanted = {APPROVED: approved, LATEST: newest}.get(str(name.version), name.version)
    doomed = [row for row in versions if name.version is None or row["version"] == wanted]
    if doomed:
        own_name, numbers = doomed[0]["name"], [row["version"] for row in doomed]
        if approved in numbers and not node.force:
            raise Error(f"{own_name}@{approved} is approved, and the macros run it; add FORCE to drop it", name.at)
        with context.engine.writing():
            knowledge.drop(own_name, numbers)
            running = knowledge.macro_version(own_name)
            macros.replace(context.engine, own_name, _surviving_macros(own_name, running, context) if running else [])
        if approved in numbers and running:
            context.notice(f"that was the approved version, so the macros run {own_name}@{running}, approved before it")
        elif approved in numbers and len(doomed) < len(versions):
            context.notice(f"that was the approved version, so {own_name} has no macros until APPROVE MODEL")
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
    summary="remove one version, or all versions; the approved one needs FORCE",
    syntax="DROP MODEL [IF EXISTS] model [FORCE]",
    example="DROP MODEL IF EXISTS mine@1",
)
