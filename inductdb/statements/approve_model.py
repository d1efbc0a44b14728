"""APPROVE MODEL marks a version as signed off. The macros run that version from then on."""

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.models import Model
from inductdb.sql_text import identifier
from inductdb.statements.declaration import Statement
from inductdb.storage import macros

_COLUMNS = {"name": "VARCHAR", "version": "INTEGER", "approved_at": "TIMESTAMP", "note": "VARCHAR"}


@nodes.node
class ApproveModel(nodes.Statement):
    model: nodes.ModelName
    note: nodes.Literal | None = None


def approve_model(node: ApproveModel, context: Context) -> Outcome:
    stored = context.load(node.model, Model)
    context.require_writable()
    with context.engine.writing():
        row = context.knowledge.approve(stored, str(node.note.value) if node.note else None)
        user_has_macro = macros.replace(context.engine, stored.name, stored.macros())
    if user_has_macro:
        context.notice(f"your macro predict.{identifier(stored.name)} stays, and does not run {stored}")
    return context.table(_COLUMNS, [[row[name] for name in _COLUMNS]], f"approved {stored}")


STATEMENT = Statement(
    name="APPROVE MODEL",
    node=ApproveModel,
    run=approve_model,
    summary="sign a version off: it is then name@approved, and what the macros run",
    syntax="APPROVE MODEL model [NOTE 'text']",
    example="APPROVE MODEL mine NOTE 'as agreed on Monday'",
)
