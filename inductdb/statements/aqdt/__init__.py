"""AQDT turns stored rules into a tree. CONVERT ... TO TREE is another name for it.

This module checks the clauses and stores the tree, which learners/aqdt grows. `fidelity.py` measures how well the tree
agrees with the rules, and `notices.py` tells the user where it falls short.
"""

from dataclasses import replace
from typing import Any

from inductdb import limits
from inductdb.binding.calls import bind_criteria, resolve_class
from inductdb.binding.constraints import with_inherited_requirement
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount, rows_to_count, rows_to_count_if_usable
from inductdb.binding.horizon_checks import require_rows_for_horizon
from inductdb.binding.literals import bind_whole_number, number, share
from inductdb.binding.recorded_sources import find_training_source
from inductdb.binding.sources import Relation, open_source, resolve_column
from inductdb.binding.storing import store_version
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.learners.aqdt.plan import PUBLISHED_LEF, Lef, Plan
from inductdb.learners.options import MAX_LEAVES
from inductdb.models import Model, RuleFamily, Stored, Task
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import Value, literal, plain
from inductdb.statements.aqdt.fidelity import MeasuredTree, convert_and_measure
from inductdb.statements.aqdt.notices import tree_notices
from inductdb.statements.declaration import Statement

_PRIOR_SUM_TOLERANCE = 0.02  # priors may miss a sum of 1 by this much, so that three times 0.33 will do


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
    source, rows, family = _count_rules(node, stored, context)
    columns = {*(attribute.name for attribute in family.attributes), *(source.columns if source else ())}
    plan = _bind_plan(node, family.target, [attribute.name for attribute in family.attributes], columns, stored)
    if node.fidelity and not rows and not _has_counts(family):
        raise Error(f"FIDELITY needs rows, and {stored} has neither its source nor all its counts; ON names a source")
    measured = convert_and_measure(family, plan, rows, context)
    measured, plan = _ensure_monotone(measured, family, plan, rows, context)
    if not measured.tree.size:
        cause = "within MAX LEAVES, " if measured.conversion.too_large else ""
        raise Error(f"{cause}no leaf of a tree of {stored} would decide any row, so there is no tree to make")
    for notice in tree_notices(measured, family, plan, context.work):
        context.notice(notice)
    # An exact tree keeps all of REQUIRES, even for columns that it does not test, so that it answers the same rows.
    tree = (
        measured.tree
        if measured.is_exact
        else with_inherited_requirement(measured.tree, measured.tree.required, stored.spec)
    )
    written_answers = {answer for number, answer in family.answers.items() if number in stored.spec.written}
    written = frozenset(number for number, answer in measured.tree.answers.items() if answer in written_answers)
    return store_version(
        node.alias.text if node.alias else f"{stored.name}_tree",
        tree,
        replace(stored.spec, without=tuple(sorted(plan.without)), written=written),
        context,
        operator="aqdt",
        source=source,
        options=_options_to_record(plan) | {"exact": measured.is_exact},
        parent=stored,
        fidelity=measured.fidelity,
    )


def _ensure_monotone(
    measured: MeasuredTree, family: RuleFamily, plan: Plan, rows: str | None, context: Context
) -> tuple[MeasuredTree, Plan]:
    """Return a tree that obeys MONOTONE and meets the fidelity, and the plan to record for it.

    That is the given tree, or else the first of some larger ones, since making a small tree monotone costs fidelity.
    Only the exact tree under KEEP UNKNOWN is sure to be as monotone as the rules are.
    """
    if not plan.monotone:
        return measured, plan
    if trend_violation := family.trend_violation(plan.monotone):  # an earlier release could store such rules
        raise Error(f"the rules break their own MONOTONE, so REVISE or edit them first: {trend_violation}")
    stricter = [replace(plan, fidelity=None), replace(plan, fidelity=None, keeps_unknown=True)]
    if plan.fidelity is not None and plan.fidelity < 1:
        allowed_error = 1 - plan.fidelity
        stricter = [*(replace(plan, fidelity=1 - factor * allowed_error) for factor in (0.75, 0.5, 0.25, 0)), *stricter]
    for candidate_plan in (plan, *(other_plan for other_plan in stricter if other_plan != plan)):
        candidate = measured if candidate_plan is plan else convert_and_measure(family, candidate_plan, rows, context)
        if not candidate.falls_short(plan) and candidate.tree.trend_violation(plan.monotone) is None:
            if candidate is not measured:
                context.notice("a smaller tree would break MONOTONE or miss the fidelity, so this one is larger")
            return candidate, candidate_plan if candidate.is_exact else plan
    raise Error(
        f"no MONOTONE tree of at most {plan.max_leaves:,} leaves was found that is faithful enough; "
        "ask for a lower FIDELITY, raise MAX LEAVES, or name rows with ON if the source is gone"
    )


def _has_counts(family: RuleFamily) -> bool:
    return all(rule.counts for rule in family.rules) and any(family.target.rows)


def _count_rules(
    node: Aqdt, stored: Stored[RuleFamily], context: Context
) -> tuple[Relation | None, str | None, RuleFamily]:
    """Return the source of ON or else of the rules, SQL for its labelled rows, and the rules counted on those.

    If there is no such source, the first two are None, and the rules keep their stored counts.
    """
    family = stored.model
    if node.on:
        on = open_source(node.on, context, materialize=True, text=family.text_columns)
        labelled = rows_to_count(family, stored, on, context)
        require_rows_for_horizon(stored, labelled, on, context)
        return on, labelled, recount(family, labelled, context)
    source = find_training_source(stored, context)
    if source and (rows := rows_to_count_if_usable(stored, source, context)):
        counted = recount(family, rows, context)
        if any(counted.target.rows):
            return source, rows, counted
    context.notice(f"the source of {stored} is gone or has changed, so the tree has no counts; ON names another")
    return None, None, family


def _bind_plan(node: Aqdt, target: Task, attributes: list[str], columns: set[str], stored: Stored[Model]) -> Plan:
    known = [*attributes, *sorted(columns.difference(attributes, [target.name]))]
    for _, cost in node.costs:
        if number(cost) < 0:
            raise Error(f"a cost is 0 or more, not {literal(cost.value)}", cost.at)
    return Plan(
        lef=_bind_lef(node),
        compact=node.mode == "COMPACT",
        costs={resolve_column(name, known, stored.name): number(cost) for name, cost in node.costs},
        without=frozenset(resolve_column(name, known, stored.name) for name in node.without).union(stored.spec.without),
        priors=_bind_priors(node, target),
        max_leaves=bind_whole_number(node.max_leaves, "MAX LEAVES", 1, limits.LEAVES, MAX_LEAVES),
        fidelity=share(node.fidelity, "FIDELITY") if node.fidelity else None,
        keeps_unknown=node.keep_unknown,
        legal_only=node.legal_values,
        monotone=stored.spec.monotone,
    )


def _bind_lef(node: Aqdt) -> Lef:
    """Return the lexicographic evaluation function: the criteria in their order, each with its tolerance."""
    tolerances = (share(criterion.tolerance, "a tolerance") if criterion.tolerance else 0.0 for criterion in node.lef)
    return tuple(zip(bind_criteria([criterion.name for criterion in node.lef]), tolerances, strict=True))


def _bind_priors(node: Aqdt, target: Task) -> dict[Value, float]:
    """Return a prior for every class. Those that PRIORS omits divide the remainder in proportion to their rows."""
    if node.priors and target.predicts_number:
        raise Error(f"PRIORS weigh classes, and these rules estimate a {target.noun}", node.priors[0][0].at)
    priors = {}
    for label, prior in node.priors:
        with errors_at(label.at):
            priors[resolve_class(label.value, target, "PRIORS")] = share(prior, "a prior")
    if not priors:
        return {}
    totals = zip(target.values, by_weight(target.training_counts), strict=True)
    omitted_rows = {label: rows for label, rows in totals if label not in priors}
    remainder = 1 - sum(priors.values())
    if remainder < -_PRIOR_SUM_TOLERANCE or (remainder > _PRIOR_SUM_TOLERANCE and not omitted_rows):
        raise Error(f"the PRIORS add up to {1 - remainder:g}, not 1", node.priors[0][0].at)
    total_rows = sum(omitted_rows.values()) or 1
    return priors | {label: max(remainder, 0) * rows / total_rows for label, rows in omitted_rows.items()}


def _options_to_record(plan: Plan) -> dict[str, Any]:
    default_lef = PUBLISHED_LEF if plan.fidelity is None else ()
    return {
        "lef": [list(criterion) for criterion in plan.lef or default_lef],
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
