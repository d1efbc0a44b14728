"""DROP MODEL removes one version of a model, or all of them."""

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Error, errors_at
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
        with errors_at(name.at):
            knowledge.find(name.name, name.version)
    versions, approved = knowledge.versions(name.name), knowledge.approved(name.name)
    newest = versions[-1]["version"] if versions else None
    version_of_word = {APPROVED: approved, LATEST: newest}
    wanted = version_of_word.get(str(name.version), name.version)
    to_drop = [row for row in versions if name.version is None or row["version"] == wanted]
    if to_drop:
        stored_name, numbers = to_drop[0]["name"], [row["version"] for row in to_drop]
        if approved in numbers and not node.force:
            raise Error(f"{stored_name}@{approved} is approved, and the macros run it; add FORCE to drop it", name.at)
        with context.engine.writing():
            knowledge.drop(stored_name, numbers)
            macro_version = knowledge.macro_version(stored_name)
            definitions = _macros_of_remaining_version(stored_name, macro_version, context) if macro_version else []
            macros.replace(context.engine, stored_name, definitions)
        if approved in numbers and macro_version:
            context.notice(
                f"that was the approved version, so the macros run {stored_name}@{macro_version}, approved before it"
            )
        elif approved in numbers and len(to_drop) < len(versions):
            context.notice(f"that was the approved version, so {stored_name} has no macros until APPROVE MODEL")
    rows = [(row["name"], row["version"]) for row in to_drop]
    dropped = ", ".join(f"{model}@{version}" for model, version in rows)
    text = f"dropped {dropped}" if rows else f"there is no model {name}"
    return context.table({"name": "VARCHAR", "version": "INTEGER"}, rows, text)


def _macros_of_remaining_version(name: str, version: int, context: Context) -> list[str]:
    """Return a version's macros.

    If that version is damaged, say so and return none, so that the drop still succeeds.
    """
    try:
        return context.knowledge.load(name, version).macros()
    except SqlError:
        raise
    except Error as error:
        context.notice(error.message)
        return []


STATEMENT = Statement(
    name="DROP MODEL",
    node=DropModel,
    run=drop_model,
    summary="remove one version, or all versions; the approved one needs FORCE",
    syntax="DROP MODEL [IF EXISTS] model [FORCE]",
    example="DROP MODEL IF EXISTS mine@1",
)
