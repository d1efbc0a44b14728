"""SHOW MODELS lists the newest version of each model."""

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.sql_text import identifier, without_collation
from inductdb.statements.declaration import Statement


@nodes.node
class ShowModels(nodes.Queryable):
    pass


def show_models(node: ShowModels, context: Context) -> Outcome:
    by_name, order = without_collation("name"), without_collation("lower(name)")
    newest = f"QUALIFY version = max(version) OVER (PARTITION BY {by_name}) ORDER BY {order} ASC"
    rows = f"FROM {context.knowledge.relation('models')} {newest}"
    for name, version in context.engine.run(f"SELECT name, version {rows}"):
        if (approved := context.knowledge.approved(name)) not in (None, version):
            context.notice(f"{identifier(name)}@{approved} is the approved version, which the macros run")
    return Outcome(f"SELECT * {rows}", brief=f"SELECT name, version, kind, operator, source, size {rows}")


STATEMENT = Statement(
    name="SHOW MODELS",
    node=ShowModels,
    run=show_models,
    summary="list the newest version of each model",
    syntax="SHOW MODELS [INTO table [REPLACE]]",
    example="SHOW MODELS",
)
