"""CONVERT ... TO RULES: a rule for each leaf of a tree. CONVERT ... TO TREE is AQDT."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.storing import provenance_of, store
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import RuleFamily, Tree
from inductdb.statements.declaration import Statement


@nodes.node
class Convert(nodes.Statement):
    model: nodes.ModelName
    alias: nodes.Name | None = None


def convert(node: Convert, context: Context) -> Outcome:
    stored = context.load(node.model, Tree)
    tree = stored.model
    context.require_writable()
    if tree.size > limits.RULES:
        raise Error(
            f"{stored} has {tree.size:,} leaves, and a rulefamily at most {limits.RULES:,} rules", node.model.at
        )
    family = RuleFamily.of(tree.attributes, tree.target, list(tree.flat))
    provenance = replace(provenance_of(family, "convert", {}, context, source=None, parent=stored), fidelity=1.0)
    return store(
        node.alias.text if node.alias else f"{stored.name}_rules", family, provenance, context, stored.summaries
    )


STATEMENT = Statement(
    name="CONVERT",
    node=Convert,
    run=convert,
    summary="turn rules into a tree (as AQDT does), or a tree into rules",
    syntax="CONVERT model TO TREE clauses-of-AQDT [AS name]\nCONVERT model TO RULES [AS name]",
    example="CONVERT advisor TO RULES",
)
