"""AQDT, and its other spelling CONVERT ... TO TREE: stored rules as a tree."""

from dataclasses import replace
from typing import Any

from inductdb import limits
from inductdb.binding.calls import criteria_of, known_class
from inductdb.binding.constraints import with_inherited_requirement
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, rows_to_count, training_rows
from inductdb.binding.literals import number, share, whole_number
from inductdb.binding.recorded_sources import recorded_source
from inductdb.binding.sources import Relation, known_name, open_source
from inductdb.binding.storing import store_version
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.learners.aqdt.plan import PUBLISHED_LEF, Lef, Plan
from inductdb.learners.options import MAX_LEAVES
from inductdb.models import Model, RuleFamily, Stored, Task, Value, literal, plain
from inductdb.statements.aqdt.measuring import Measured, converted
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
    made, plan = _monotone(made, family, plan, rows, context)
    if not made.tree.size:
        cause = "within MAX LEAVES, " if made.conversion.too_large else ""
        raise Error(f"{cause}no leaf of a tree of {stored} would decide any row, so there is no tree to make")
    for remark in remarks(made, family, plan, context.work):
        context.notice(remark)
    # An exact tree gives no answer just where the rules give none, even if it needs fewer columns.
    tree = made.tree if made.is_exact else with_inherited_requirement(made.tree, made.tree.required, stored.spec)
    written_answers = {answer for number, answer in family.answers.items() if number in stored.spec.written}
    written = frozenset(number for number, answer in made.tree.answers.items() if answer in written_answers)
    return store_version(
        node.alias.text if node.alias else f"{stored.name}_tree",
        tree,
        replace(stored.spec, without=tuple(sorted(plan.without)), written=written),
        context,
        operator="aqdt",
        source=source,
        options=_recorded(plan) | {"exact": made.is_exact},
        parent=stored,
        fidelity=made.fidelity,
    )


def _monotone(
    made: Measured, family: RuleFamily, plan: Plan, rows: str | None, context: Context
) -> tuple[Measured, Plan]:
    """The tree that was made if it is monotone and faithful enough, or else the first of some larger trees that is.

    Making a small tree monotone costs it some fidelity. Only the exact tree that keeps the rules' unknowns is sure to
    be as monotone as they are.
    """
    if not plan.monotone:
        return made, plan
    if breach := family.breach(plan.monotone):  # an earlier release could store such rules
        raise Error(f"the rules break their own MONOTONE, so REVISE or edit them first: {breach}")
    stricter = [replace(plan, fidelity=None), replace(plan, fidelity=None, keeps_unknown=True)]
    if plan.fidelity is not None and plan.fidelity < 1:
        errors = 1 - plan.fidelity
        stricter[:0] = [replace(plan, fidelity=1 - share * errors) for share in (0.75, 0.5, 0.25, 0)]
    for candidate_plan in (plan, *(each for each in stricter if each != plan)):
        candidate = made if candidate_plan is plan else converted(family, candidate_plan, rows, context)
        if not candidate.falls_short(plan) and candidate.tree.breach(plan.monotone) is None:
            if candidate is not made:
                context.notice("a smaller tree would break MONOTONE or miss the fidelity, so this one is larger")
            return candidate, candidate_plan if candidate.is_exact else plan
    raise Error(
        f"no MONOTONE tree of at most {plan.max_leaves:,} leaves was found that is faithful enough; "
        "ask for a lower FIDELITY, raise MAX LEAVES, or name rows with ON if the source is gone"
    )


def _has_counts(family: RuleFamily) -> bool:
    return all(rule.counts for rule in family.rules) and any(family.target.rows)


def _weighed(
    node: Aqdt, stored: Stored[RuleFamily], context: Context
) -> tuple[Relation | None, str | None, RuleFamily]:
    """The source that weighs the rules, its labelled rows, and the rules counted on them."""
    family = stored.model
    if node.on:
        on = open_source(node.on, context, materialize=True, text=family.text_columns)
        labelled = rows_to_count(family, stored, on, context)
        return on, labelled, recounted(family, labelled, context)
    source = recorded_source(stored, context)
    rows = training_rows(family, source, context)
    if rows and any((weighed := recounted(family, rows, context)).target.rows):
        return source, rows, weighed
    context.notice(f"the source of {stored} is gone or has changed, so the tree has no counts; ON names another")
    return None, None, family


def _plan(node: Aqdt, target: Task, attributes: list[str], columns: set[str], stored: Stored[Model]) -> Plan:
    known = [*attributes, *sorted(columns.difference(attributes, [target.name]))]
    for _, cost in node.costs:
        if number(cost) < 0:
            raise Error(f"a cost is 0 or more, not {literal(cost.value)}", cost.at)
    return Plan(
        lef=_lef(node),
        compact=node.mode == "COMPACT",
        costs={known_name(name, known, stored.name): number(cost) for name, cost in node.costs},
        without=frozenset(known_name(name, known, stored.name) for name in node.without).union(stored.spec.without),
        priors=_priors(node, target),
        max_leaves=whole_number(node.max_leaves, "MAX LEAVES", 1, limits.LEAVES, MAX_LEAVES),
        fidelity=share(node.fidelity, "FIDELITY") if node.fidelity else None,
        keeps_unknown=node.keep_unknown,
        legal_only=node.legal_values,
        monotone=stored.spec.monotone,
    )


def _lef(node: Aqdt) -> Lef:
    tolerances = (share(each.tolerance, "a tolerance") if each.tolerance else 0.0 for each in node.lef)
    return tuple(zip(criteria_of([each.name for each in node.lef]), tolerances, strict=True))


def _priors(node: Aqdt, target: Task) -> dict[Value, float]:
    """A share for every class. Those not named divide what is left as their rows do."""
    if node.priors and target.predicts_number:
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
