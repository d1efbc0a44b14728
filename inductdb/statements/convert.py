"""CONVERT ... TO RULES makes a rule of each leaf of a tree. CONVERT ... TO TREE is parsed as AQDT."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.storing import store_version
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
    if not tree.size:
        raise Error(f"no leaf of {stored} gives an answer, so there are no rules to make", node.model.at)
    if tree.size > limits.RULES:
        raise Error(
            f"{stored} has {tree.size:,} leaves, and a rulefamily at most {limits.RULES:,} rules", node.model.at
        )
    leaves = tree.flat_rules
    family = RuleFamily.of(tree.attributes, tree.target, list(leaves)).with_required(tree.required)
    written = frozenset(number for number, leaf in enumerate(leaves, 1) if leaf.number in stored.spec.written)
    spec = replace(stored.spec, written=written)
    name = node.alias.text if node.alias else f"{stored.name}_rules"
    return store_version(name, family, spec, context, operator="convert", source=None, parent=stored, fidelity=1.0)


STATEMENT = Statement(
    name="CONVERT",
    node=Convert,
    run=convert,
    summary="turn rules into a tree (as AQDT does), or a tree into rules",
    syntax="CONVERT model TO TREE clauses-of-AQDT [AS name]\nCONVERT model TO RULES [AS name]",
    example="CONVERT advisor TO RULES",
)
