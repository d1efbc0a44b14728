"""AQDT, and its other spelling CONVERT ... TO TREE: stored rules as a tree."""

import json
from typing import Any

from inductdb import limits
from inductdb.binding.calls import criteria_of, known_class
from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, training_rows
from inductdb.binding.literals import number, share, whole_number
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import Relation, known_name, open_source, recorded_source
from inductdb.binding.storing import provenance_of, store
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.learners.aqdt.plan import PUBLISHED_LEF, Lef, Plan
from inductdb.learners.options import MOST_LEAVES
from inductdb.models import Model, Question, RuleFamily, Stored, Value, literal, plain
from inductdb.statements.aqdt.measuring import converted
from inductdb.statements.aqdt.remarks import remarks
from inductdb.statements.declaration import Statement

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
    fidelity: nodes.Literal | None = None
    keep_unknown: bool = False
    legal_values: bool = False
    alias: nodes.Name | None = None


def aqdt(node: Aqdt, context: Context) -> Outcome:
    stored = context.load(node.model, RuleFamily)
    context.require_writable()
    source, rows, family = _weighed(node, stored, context)
    columns = {*(each.name for each in family.attributes), *(source.columns if source else ())}
    plan = _plan(node, family.target, [each.name for each in family.attributes], columns, stored)
    if node.fidelity and not rows and not _has_counts(family):
        raise Error(f"FIDELITY needs rows, and {stored} has neither its source nor all its counts; ON names a source")
    made = converted(family, plan, rows, context)
    if not made.tree.size:
        cause = "within MAX LEAVES, " if made.conversion.too_large else ""
        raise Error(f"{cause}no leaf of a tree of {stored} would decide any row, so there is no tree to make")
    for remark in remarks(made, family, plan, context.work):
        context.notice(remark)
    if not made.is_exact and "monotone" in json.loads(stored.provenance.options):
        context.notice(f"the tree is not exact, so it need not follow the MONOTONE of {stored.name}")
    options = _recorded(plan) | {"exact": made.is_exact}
    provenance = provenance_of(
        made.tree, "aqdt", options, context, source=source, parent=stored, fidelity=made.fidelity
    )
    name = node.alias.text if node.alias else f"{stored.name}_tree"
    return store(
        name, made.tree, provenance, context, summaries_of(made.tree, rows, context) if rows else stored.summaries
    )


def _has_counts(family: RuleFamily) -> bool:
    return all(rule.counts for rule in family.rules) and any(family.target.rows)


def _weighed(
    node: Aqdt, stored: Stored[RuleFamily], context: Context
) -> tuple[Relation | None, str | None, RuleFamily]:
    """The source that weighs the rules, its labelled rows, and the rules counted on them."""
    family = stored.model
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
        lef=_lef(node),
        compact=node.mode == "COMPACT",
        costs={known_name(name, known, stored.name): number(cost) for name, cost in node.costs},
        without=frozenset(known_name(name, known, stored.name) for name in node.without),
        priors=_priors(node, target),
        max_leaves=whole_number(node.max_leaves, "MAX LEAVES", 1, limits.LEAVES, MOST_LEAVES),
        fidelity=share(node.fidelity, "FIDELITY") if node.fidelity else None,
        keeps_unknown=node.keep_unknown,
        legal_only=node.legal_values,
    )


def _lef(node: Aqdt) -> Lef:
    tolerances = (share(each.tolerance, "a tolerance") if each.tolerance else 0.0 for each in node.lef)
    return tuple(zip(criteria_of([each.name for each in node.lef]), tolerances, strict=True))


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


def _recorded(plan: Plan) -> dict[str, Any]:
    return {
        "lef": [list(each) for each in plan.lef or (PUBLISHED_LEF if plan.fidelity is None else ())],
        "mode": "compact" if plan.compact else "normal",
        "costs": plan.costs,
        "without": sorted(plan.without),
        "priors": {plain(label): prior for label, prior in plan.priors.items()},
        "max_leaves": plan.max_leaves,
        "fidelity": plan.fidelity,
        "keep_unknown": plan.keeps_unknown,
        "legal_values": plan.legal_only,
    }


STATEMENT = Statement(
    name="AQDT",
    node=Aqdt,
    run=aqdt,
    summary="turn stored rules into a tree: an exact one, or a small one",
    syntax="""\
        AQDT model [FIDELITY share] [KEEP UNKNOWN] [LEGAL VALUES]
          [LEF (criterion [tolerance], ...)] [MODE COMPACT | NORMAL]
          [COSTS (column = number, ...)] [WITHOUT (column, ...)]
          [PRIORS (class = share, ...)] [ON source] [MAX LEAVES n] [AS name]
        criterion: cost, disjointness, importance, distribution, dominance""",
    example="AQDT mine FIDELITY 0.99 COSTS (head = 10) AS advisor",
    parts=(Criterion,),
)
