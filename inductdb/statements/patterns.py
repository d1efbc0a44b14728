"""PATTERNS: subgroups in which a class, or a quantity, stands out."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from inductdb import limits
from inductdb.binding.context import Context, Outcome
from inductdb.binding.literals import bind_whole_number
from inductdb.binding.problems import Problem, bind_problem
from inductdb.binding.related.search import with_chosen_terms
from inductdb.binding.roles import bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_plain_codes
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.patterns import DEFAULT_TOP, Pattern
from inductdb.learners.patterns.tuning import LEVEL
from inductdb.learners.registry import default_sample_size
from inductdb.models import Attribute, Counts, Estimate, Risk, Task
from inductdb.models.conditions import condition_text
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import literal, quoted
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import stratum

_COLUMNS = {"pattern": "VARCHAR", "class": "VARCHAR", "rows": "BIGINT"}
_COLUMNS |= dict.fromkeys(("share", "actual", "lift", "p_value"), "DOUBLE")
_BATCH = 10  # the number of patterns that one scan of the source counts

Row = tuple[str, str, int, float, float, float | None, float]


@nodes.node
class Patterns(nodes.Queryable, nodes.Roles):
    source: nodes.Source
    top: nodes.Literal | None = None


def patterns(node: Patterns, context: Context) -> Outcome:
    top = bind_whole_number(node.top, "TOP", 1, limits.RULES, DEFAULT_TOP)
    if node.monotone:
        raise Error("MONOTONE holds a model's estimate to a trend, and PATTERNS makes no model", node.monotone[0][0].at)
    source = open_training_source(node.source, node, context)
    problem = bind_problem(with_chosen_terms(bind_roles(node, source, context), context), context)
    found = _search(problem, top, context) if problem.attributes else []
    context.work.begin("counting")
    batches = (found[start : start + _BATCH] for start in range(0, len(found), _BATCH))
    confirm = _confirm_weighted if problem.target.role_columns else _confirm
    confirmed = [quality_and_row for batch in batches for quality_and_row in confirm(batch, problem, context)]
    if not confirmed:
        context.notice(f"no pattern in {source.title} stands out from chance")
    return context.table(_COLUMNS, [row for _, row in sorted(confirmed, key=lambda pair: -pair[0])])


def _search(problem: Problem, top: int, context: Context) -> list[Pattern]:
    from inductdb.learners.patterns.discovery import discover  # imports numba

    rows, max_rows = sum(problem.target.rows), default_sample_size(len(problem.attributes))
    dataset = problem.load(max_rows, 0, context)
    if len(dataset) < rows:
        context.notice(f"searching a sample of {len(dataset):,} of the {rows:,} rows, and counting on all")
    dataset = with_plain_codes(dataset, problem, context)
    with_nan = _columns_with_nan(problem, context)
    context.work.begin("finding patterns")
    return context.work.run_in_thread(lambda: discover(dataset, top, with_nan, context.work))


def _columns_with_nan(problem: Problem, context: Context) -> set[str]:
    """Look in every row of the source, since users also run a pattern on rows that have no target."""
    names = [attribute.name for attribute in problem.attributes if attribute.type in ("FLOAT", "DOUBLE")]
    if not names:
        return set()
    checks = ", ".join(f"bool_or(isnan({quoted(name)}))" for name in names)
    [found] = context.engine.run(f"SELECT {checks} FROM {problem.source.sql}")
    return {name for name, has_nan in zip(names, found, strict=True) if has_nan}


def _confirm(found: Sequence[Pattern], problem: Problem, context: Context) -> Iterator[tuple[float, Row]]:
    """Count some patterns on the whole source, and yield the quality and the row of each that is still significant."""
    target = problem.target
    has_labels = found[0].goal.label is not None
    actual = stratum(target) if has_labels else target.actual(quoted(target.name))
    cells = f"(SELECT {_cell_sql(found, problem)} AS cell, {actual} AS actual, 1 AS weight FROM {problem.labelled})"
    cases = _count_cases(cells, [pattern.goal for pattern in found], context)
    quantities = {} if has_labels else target.statistics(context.engine.run(target.statistics_query("cell", cells)))[1]
    for index, pattern in enumerate(found):
        goal = pattern.goal
        subgroup, population = _add_cells(cases[goal], 1 << index), _add_cells(cases[goal], 0)
        p_value = pattern.p_value(subgroup, population)
        if p_value > LEVEL:
            continue
        if has_labels:
            mean, overall_mean = subgroup[1] / subgroup[0], population[1] / population[0]
        else:
            mean, overall_mean = _mean(target, quantities, 1 << index), _mean(target, quantities, 0)
        yield from _row_if_richer(pattern, subgroup[0], subgroup[0] / population[0], mean, overall_mean, p_value)


def _confirm_weighted(found: Sequence[Pattern], problem: Problem, context: Context) -> Iterator[tuple[float, Row]]:
    """Do the same for a task with weights, exposures or durations. The p-values stay those of the searched rows."""
    target = problem.target
    observations = target.observations() | ({} if target.predicts_number else {"actual": stratum(target)})
    columns = ", ".join(f"{sql} AS {name}" for name, sql in observations.items())
    cells = context.engine.temporary(f"SELECT {_cell_sql(found, problem)} AS cell, {columns} FROM {problem.labelled}")
    # A weighted share is the risk of meeting a condition. A task adds up its rows exactly, in whatever order they come.
    share_task = Risk.of(Attribute("meets", "INTEGER"), 1, 0, 0, weight_column=target.weight_column)

    def counts(task: Estimate, actual: str, condition: str = "TRUE") -> Counts:
        rows = f"(SELECT 0 AS part, * REPLACE (CAST({actual} AS DOUBLE) AS actual) FROM {cells} WHERE {condition})"
        return task.statistics(context.engine.run(task.statistics_query("part", rows)))[1][0]

    overall_means: dict[Goal, float] = {}
    for index, pattern in enumerate(found):
        goal, matches = pattern.goal, f"cell & {1 << index} > 0"
        task, actual = (target, "actual") if isinstance(target, Estimate) else (share_task, f"actual = {goal.label}")
        if goal not in overall_means:
            overall_means[goal] = counts(task, actual)[1]
        (n_rows, mean, *_), share = counts(task, actual, matches), counts(share_task, matches)[1]
        yield from _row_if_richer(pattern, int(n_rows), share, mean, overall_means[goal], pattern.searched_p_value)


def _cell_sql(found: Sequence[Pattern], problem: Problem) -> str:
    """Return SQL for the number of a row's cell, in which bit k is set if the row matches pattern k."""
    tester = SqlWriter({attribute.name: attribute for attribute in problem.attributes})
    return " + ".join(
        f"CASE WHEN {tester.condition(pattern.condition)} THEN {1 << index} ELSE 0 END"
        for index, pattern in enumerate(found)
    )


def _row_if_richer(
    pattern: Pattern, n_rows: int, share: float, mean: float, overall_mean: float, p_value: float
) -> Iterator[tuple[float, Row]]:
    """Yield a pattern's quality and its row of the result, unless its mean is on the wrong side of the overall one."""
    quality = math.sqrt(share) * pattern.goal.sign * (mean - overall_mean)
    lift = mean / overall_mean if overall_mean > 0 else None
    if quality > 0:
        yield quality, (condition_text(pattern.condition), pattern.goal.name, n_rows, share, mean, lift, p_value)


def _count_cases(cells: str, goals: Sequence[Goal], context: Context) -> dict[Goal, dict[int, list[int]]]:
    """Return, for each goal and each cell, the number of rows and then of the cases at each level."""
    case_conditions = {
        goal: [f"{goal.sign} * actual > {literal(level)}::DOUBLE" for level in goal.levels]
        if goal.label is None
        else [f"actual = {goal.label}"]
        for goal in goals
    }
    aggregates = ", ".join(f"count_if({sql})" for conditions in case_conditions.values() for sql in conditions)
    counts: dict[Goal, dict[int, list[int]]] = {goal: {} for goal in case_conditions}
    for cell, rows, *all_cases in context.engine.run(f"SELECT cell, count(*), {aggregates} FROM {cells} GROUP BY cell"):
        remaining = iter(all_cases)
        for goal, conditions in case_conditions.items():
            counts[goal][cell] = [rows, *islice(remaining, len(conditions))]
    return counts


def _add_cells(counts: dict[int, list[int]], bits: int) -> list[int]:
    """Add up the counts of the cells whose numbers have these bits."""
    totals = [0] * len(next(iter(counts.values())))
    for cell, cell_counts in counts.items():
        if cell & bits == bits:
            totals = [total + count for total, count in zip(totals, cell_counts, strict=True)]
    return totals


def _mean(target: Task, quantities: dict[int, Counts], bits: int) -> float:
    """Return the mean quantity of the cells whose numbers have these bits."""
    _, mean, *_ = target.pool_counts([quantities[cell] for cell in sorted(quantities) if cell & bits == bits])
    return float(mean)


STATEMENT = Statement(
    name="PATTERNS",
    node=Patterns,
    run=patterns,
    summary="find subgroups in which a class or a quantity stands out",
    syntax="PATTERNS source roles [TOP n] [INTO table [REPLACE]]",
    example="PATTERNS robots TOP 5",
)
