"""PATTERNS: subgroups in which a class, or a quantity, stands out."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import whole_number
from inductdb.binding.problems import Problem, problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_training_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.patterns import USUAL_TOP, Pattern
from inductdb.learners.patterns.tuning import LEVEL
from inductdb.learners.registry import usual_sample
from inductdb.models import Counts, Task, literal, quoted
from inductdb.models.conditions import condition_text
from inductdb.models.deciding import Tester
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import load_dataset, stratum

_COLUMNS = {"pattern": "VARCHAR", "class": "VARCHAR", "rows": "BIGINT"}
_COLUMNS |= dict.fromkeys(("share", "actual", "lift", "p_value"), "DOUBLE")
_AT_ONCE = 10  # patterns counted in one scan, which groups the rows by the set of those that they match

Row = tuple[str, str, int, float, float, float | None, float]


@nodes.node
class Patterns(nodes.Queryable, nodes.Roles):
    source: nodes.Source
    top: nodes.Literal | None = None


def patterns(node: Patterns, context: Context) -> Outcome:
    top = whole_number(node.top, "TOP", 1, limits.RULES, USUAL_TOP)
    if node.monotone:
        raise Error("MONOTONE holds a model's estimate to a trend, and PATTERNS makes no model", node.monotone[0][0].at)
    source = open_training_source(node.source, node, context)
    problem = problem_of(roles_of(node, source, context), context)
    found = _search(problem, top, context) if problem.attributes else []
    context.work.begin("counting")
    batches = (found[start : start + _AT_ONCE] for start in range(0, len(found), _AT_ONCE))
    rated = [each for batch in batches for each in _rated(batch, problem, context)]
    if not rated:
        context.notice(f"no pattern in {source.title} stands out from chance")
    return context.table(_COLUMNS, [row for _, row in sorted(rated, key=lambda each: -each[0])])


def _search(problem: Problem, top: int, context: Context) -> list[Pattern]:
    from inductdb.learners.patterns.discovery import discover  # imports numba

    rows, most = sum(problem.target.rows), usual_sample(len(problem.attributes))
    dataset = load_dataset(context.engine, problem.labelled, problem.attributes, problem.target, most, 0)
    if len(dataset) < rows:
        context.notice(f"searching a sample of {len(dataset):,} of the {rows:,} rows, and counting on all")
    with_nan = _columns_with_nan(problem, context)
    context.work.begin("finding patterns")
    return context.work.aside(lambda: discover(dataset, top, with_nan, context.work))


def _columns_with_nan(problem: Problem, context: Context) -> set[str]:
    """In any row of the source, since a pattern is also run on those with no answer."""
    names = [each.name for each in problem.attributes if each.type in ("FLOAT", "DOUBLE")]
    if not names:
        return set()
    checks = ", ".join(f"bool_or(isnan({quoted(name)}))" for name in names)
    [found] = context.engine.run(f"SELECT {checks} FROM {problem.source.sql}")
    return {name for name, has_nan in zip(names, found, strict=True) if has_nan}


def _rated(found: Sequence[Pattern], problem: Problem, context: Context) -> Iterator[tuple[float, Row]]:
    """The quality and the row of each pattern that all the source's rows bear out."""
    attributes, target = {each.name: each for each in problem.attributes}, problem.target
    tester = Tester(attributes)
    bits = (f"CASE WHEN {tester.condition(each.condition)} THEN {1 << at} ELSE 0 END" for at, each in enumerate(found))
    actual = stratum(target) if target.values else target.actual(quoted(target.name))
    cells = f"(SELECT {' + '.join(bits)} AS cell, {actual} AS actual FROM {problem.labelled})"
    counts = _cases(cells, [each.goal for each in found], context)
    amounts = {} if target.values else target.statistics(context.engine.run(target.tally_query("cell", cells)))[1]
    for at, pattern in enumerate(found):
        goal, own = pattern.goal, counts[pattern.goal]
        inside, everyone = _totals(own, 1 << at), _totals(own, 0)
        if (p_value := pattern.p_value(inside, everyone)) > LEVEL:
            continue
        if goal.stratum is None:
            mean, usual = _mean(target, amounts, 1 << at), _mean(target, amounts, 0)
        else:
            mean, usual = inside[1] / inside[0], everyone[1] / everyone[0]
        share, lift = inside[0] / everyone[0], mean / usual if usual > 0 else None
        if (quality := math.sqrt(share) * goal.sign * (mean - usual)) > 0:
            yield quality, (condition_text(pattern.condition), goal.label, inside[0], share, mean, lift, p_value)


def _cases(cells: str, goals: Sequence[Goal], context: Context) -> dict[Goal, dict[int, list[int]]]:
    """For each goal and each cell, the rows and then the cases at each level."""
    marks = {
        goal: [f"{goal.sign} * actual > {literal(level)}::DOUBLE" for level in goal.levels]
        if goal.stratum is None
        else [f"actual = {goal.stratum}"]
        for goal in goals
    }
    counting = ", ".join(f"count_if({mark})" for own in marks.values() for mark in own)
    counts: dict[Goal, dict[int, list[int]]] = {goal: {} for goal in marks}
    for cell, rows, *rest in context.engine.run(f"SELECT cell, count(*), {counting} FROM {cells} GROUP BY cell"):
        cases = iter(rest)
        for goal, own in marks.items():
            counts[goal][cell] = [rows, *islice(cases, len(own))]
    return counts


def _totals(counts: dict[int, list[int]], bits: int) -> list[int]:
    """Over the cells that have these bits."""
    parts = ([count * (cell & bits == bits) for count in own] for cell, own in counts.items())
    return [sum(column) for column in zip(*parts, strict=True)]


def _mean(target: Task, amounts: dict[int, Counts], bits: int) -> float:
    return float(target.pooled([amounts[cell] for cell in sorted(amounts) if cell & bits == bits])[1])


STATEMENT = Statement(
    name="PATTERNS",
    node=Patterns,
    run=patterns,
    summary="find subgroups in which a class or a quantity stands out",
    syntax="PATTERNS source roles [TOP n] [INTO table [REPLACE]]",
    example="PATTERNS robots TOP 5",
)
