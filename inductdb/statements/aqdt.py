"""AQDT, and its other spelling CONVERT ... TO TREE: stored rules as a tree."""

from typing import Any

from inductdb import limits
from inductdb.binding.calls import known_class
from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, training_rows
from inductdb.binding.literals import number, share, whole_number
from inductdb.binding.sources import Relation, known_name, open_source, recorded_source
from inductdb.binding.storing import provenance_of, store
from inductdb.ees.examples import Examples
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.learners.aqdt import Conversion, convert
from inductdb.learners.aqdt.branching import Plan
from inductdb.learners.aqdt.lef import Lef
from inductdb.learners.options import CRITERIA, MOST_LEAVES
from inductdb.learners.registry import usual_sample
from inductdb.models import Model, Question, RuleFamily, Stored, Tree, Value, caseless, identifier, literal, plain
from inductdb.models.deciding import stopped_rows
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import load_examples
from inductdb.storage.profile import with_legal_values
from inductdb.wording import how_many, listed

_SLACK = 0.02  # three shares of 0.33 will do


@nodes.node
class Criterion:
    name: nodes.Name
    tolerance: nodes.Literal | None = None


@nodes.node
class Aqdt(nodes.Statement):
    model: nodes.ModelName
    lef: tuple[Criterion, ...] = ()
    mode: str = "COMPACT"
    costs: tuple[tuple[nodes.Name, nodes.Literal], ...] = ()
    without: tuple[nodes.Name, ...] = ()
    priors: tuple[tuple[nodes.Literal, nodes.Literal], ...] = ()
    on: nodes.Source | None = None
    max_leaves: nodes.Literal | None = None
    alias: nodes.Name | None = None


def aqdt(node: Aqdt, context: Context) -> Outcome:
    stored = context.load(node.model, RuleFamily)
    family = stored.model
    context.require_writable()
    source, rows, weighed = _weighed(node, stored, family, context)
    columns = {*(each.name for each in family.attributes), *(source.columns if source else ())}
    plan = _plan(node, weighed.target, [each.name for each in family.attributes], columns, stored)
    examples = _examples(weighed, rows, context) if rows else None
    context.work.begin("converting")
    conversion = convert(weighed, plan, examples, context.work)
    tree, exact = conversion.tree, not (conversion.too_large or conversion.too_deep or conversion.unmeasured)
    if not tree.size:
        raise Error(f"no rule of {stored} can ever match, so there is no tree to make")
    tree, fidelity = _measured(tree, family, rows, context) if rows else (tree, None)
    fidelity = 1.0 if exact else fidelity
    _notice_inexact(conversion, plan, fidelity, context)
    options = _recorded(plan) | {"exact": exact}
    provenance = provenance_of(tree, "aqdt", options, context, source=source, parent=stored, fidelity=fidelity)
    return store(node.alias.text if node.alias else f"{stored.name}_tree", tree, provenance, context, stored.summaries)


def _weighed(
    node: Aqdt, stored: Stored[Model], family: RuleFamily, context: Context
) -> tuple[Relation | None, str | None, RuleFamily]:
    """The source that weighs the rules, its labelled rows, and the rules counted on them."""
    if node.on:
        on = open_source(node.on, context, steady=True, text=family.text_columns)
        labelled = bind(family, [*family.used.values(), family.target], on, stored.name, context).labelled(
            family.target
        )
        if not any((weighed := recounted(family, labelled, context)).target.rows):
            raise Error(f"{on.title} has no rows with {family.target.known}, so it cannot weigh the rules", on.at)
        return on, labelled, weighed
    source = recorded_source(stored, context)
    rows = training_rows(family, source, context)
    if rows and any((weighed := recounted(family, rows, context)).target.rows):
        return source, rows, weighed
    context.notice(f"the source of {stored} is gone, so the tree has no counts; ON names another")
    return None, None, family


def _plan(node: Aqdt, target: Question, attributes: list[str], columns: set[str], stored: Stored[Model]) -> Plan:
    known = [*attributes, *sorted(columns.difference(attributes, [target.name]))]
    for _, cost in node.costs:
        if number(cost) < 0:
            raise Error(f"a cost is 0 or more, not {literal(cost.value)}", cost.at)
    return Plan(
        lef=_lef(node) or Plan.lef,
        compact=node.mode == "COMPACT",
        costs={known_name(name, known, stored.name): number(cost) for name, cost in node.costs},
        without=frozenset(known_name(name, known, stored.name) for name in node.without),
        priors=_priors(node, target),
        max_leaves=whole_number(node.max_leaves, "MAX LEAVES", 1, limits.LEAVES, MOST_LEAVES),
    )


def _lef(node: Aqdt) -> Lef:
    lef: dict[str, float] = {}
    for each in node.lef:
        name, criterion = each.name, caseless(each.name.text)
        if criterion not in CRITERIA:
            hint = suggestion(criterion, CRITERIA) or f"; choose {listed(CRITERIA, 'or')}"
            raise Error(f'no criterion "{name.text}"{hint}', name.at)
        if criterion in lef:
            raise Error(f"{criterion} is given twice", name.at)
        lef[criterion] = share(each.tolerance, "a tolerance") if each.tolerance else 0.0
    return tuple(lef.items())


def _priors(node: Aqdt, target: Question) -> dict[Value, float]:
    """A share for every class. Those not named divide what is left as their rows do."""
    if node.priors and target.is_estimated:
        raise Error(f"PRIORS weigh classes, and these rules estimate a {target.noun}", node.priors[0][0].at)
    given = {}
    for label, prior in node.priors:
        with placed(label.at):
            given[known_class(label.value, target, "PRIORS")] = share(prior, "a prior")
    if not given:
        return {}
    others = {label: rows for label, rows in zip(target.values, target.rows, strict=True) if label not in given}
    left = 1 - sum(given.values())
    if left < -_SLACK or (left > _SLACK and not others):
        raise Error(f"the PRIORS add up to {1 - left:g}, not 1", node.priors[0][0].at)
    return given | {label: max(left, 0) * rows / max(sum(others.values()), 1) for label, rows in others.items()}


def _examples(family: RuleFamily, rows: str, context: Context) -> Examples:
    attributes = with_legal_values(context.engine, rows, list(family.used.values()))
    return load_examples(context.engine, rows, attributes, family.target, usual_sample(len(attributes)), 0)


def _measured(tree: Tree, family: RuleFamily, rows: str, context: Context) -> tuple[Tree, float | None]:
    """The tree with its counts, and its fidelity, from one pass over the rows."""
    stopped = stopped_rows({"node": tree.root, "rule": family.root}, family.used, family.target, rows)
    tally = context.engine.run(family.target.tally_query("node, rule", stopped))
    grown, ruled = tree.answers, family.answers
    decided = sum(taken for _, rule, *_, taken in tally if rule in ruled)
    agreed = sum(taken for node, rule, *_, taken in tally if rule in ruled and grown.get(node) == ruled[rule])
    counted_tree = tree.with_tally((node, *figures) for node, _, *figures in tally)
    return counted_tree, agreed / decided if decided else None


def _notice_inexact(conversion: Conversion, plan: Plan, fidelity: float | None, context: Context) -> None:
    measured = "unknown without rows" if fidelity is None else f"{fidelity:.6g} on the rows that the rules classify"
    if conversion.tree.target.is_estimated:
        measured += " (the share with just the same estimate), and it need not be MONOTONE"
    if conversion.too_large:
        leaves = how_many(plan.max_leaves, "leaf", "leaves")
        context.notice(
            f"the tree is not exact, since that would take more than {leaves} (MAX LEAVES); its fidelity is {measured}"
        )
    if conversion.too_deep:
        levels = f"{limits.TREE_DEPTH} levels, the limit on depth"
        context.notice(f"the tree is not exact, since that would take more than {levels}; its fidelity is {measured}")
    if conversion.unmeasured:
        names = listed(map(identifier, sorted(plan.without)))
        guess = "a mean estimate" if conversion.tree.target.is_estimated else "the likeliest class"
        context.notice(f"the tree is not exact: without {names}, some leaves give {guess}; its fidelity is {measured}")


def _recorded(plan: Plan) -> dict[str, Any]:
    return {
        "lef": [list(each) for each in plan.lef],
        "mode": "compact" if plan.compact else "normal",
        "costs": plan.costs,
        "without": sorted(plan.without),
        "priors": {plain(label): prior for label, prior in plan.priors.items()},
        "max_leaves": plan.max_leaves,
    }


STATEMENT = Statement(
    name="AQDT",
    node=Aqdt,
    run=aqdt,
    summary="turn stored rules into a tree",
    syntax="""\
        AQDT model [LEF (criterion [tolerance], ...)] [MODE COMPACT | NORMAL]
          [COSTS (column = number, ...)] [WITHOUT (column, ...)]
          [PRIORS (class = share, ...)] [ON source] [MAX LEAVES n] [AS name]
        criterion: cost, disjointness, importance, distribution, dominance""",
    example="AQDT mine COSTS (head = 10) AS advisor",
    parts=(Criterion,),
)
