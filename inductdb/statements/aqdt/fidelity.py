"""Converts rules to a tree, and measures its fidelity: the share of the rows on which the two agree."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inductdb.binding.context import Context
from inductdb.binding.counting import recount
from inductdb.ees.dataset import Dataset
from inductdb.learners.aqdt import Conversion, convert
from inductdb.learners.aqdt.leaves import total_weight
from inductdb.learners.aqdt.plan import Plan
from inductdb.learners.registry import default_sample_size
from inductdb.models import Estimate, RuleFamily, Task, Tree
from inductdb.models.sql_writer import stop_nodes_query
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import with_legal_values

_TOLERANCE = 1e-12


class MeasuredTree(NamedTuple):
    """A tree that was made from rules, and how well it agrees with them.

    tree
        The conversion's tree, with its counts if there are rows.
    dataset
        The rows that it was grown on, or None if there is no source.
    agreement
        The share of all the source's rows on which it gives the same answer as the rules. Each row counts by its
        weight and its exposure.
    guessed
        The number of rows that it answers although the rules leave them unknown.
    """

    conversion: Conversion
    tree: Tree
    dataset: Dataset | None
    agreement: float | None
    guessed: int = 0

    @property
    def is_exact(self) -> bool:
        return not (self.conversion.too_deep or self.conversion.unsettled or self.conversion.narrowed)

    @property
    def fidelity(self) -> float | None:
        return 1.0 if self.is_exact else self.agreement

    def falls_short(self, plan: Plan) -> bool:
        return self.agreement is not None and self.agreement < (plan.fidelity or 0) - _TOLERANCE


def convert_and_measure(family: RuleFamily, plan: Plan, rows: str | None, context: Context) -> MeasuredTree:
    """Grow a tree on a sample of the rows, and again on all of them if it then misses the fidelity asked for."""
    context.work.begin("converting")
    if rows is None:
        conversion = context.work.run_in_thread(lambda: convert(family, plan, None, context.work))
        return MeasuredTree(conversion, conversion.tree, None, None)
    n_rows, sample_size = sum(family.target.rows), default_sample_size(len(family.inputs))
    measured = _convert_on_rows(family, plan, rows, sample_size, context)
    if measured.falls_short(plan) and sample_size < n_rows:
        return _convert_on_rows(family, plan, rows, n_rows, context)
    return measured


def _convert_on_rows(family: RuleFamily, plan: Plan, rows: str, max_rows: int, context: Context) -> MeasuredTree:
    attributes = with_legal_values(context.engine, Selection(rows), list(family.inputs.values()))
    dataset = load_dataset(context.engine, rows, attributes, family.target, max_rows, 0)
    conversion = context.work.run_in_thread(lambda: convert(family, plan, dataset, context.work))

    # One pass counts the rows for each pair of a node and a rule. That gives both the tree's counts and its agreement.
    models = {"node": (conversion.tree.root, conversion.tree.requirement), "rule": (family.root, family.requirement)}
    stopped = stop_nodes_query(models, family.inputs, family.target, rows)
    tally = context.engine.run(family.target.statistics_query("node, rule", stopped))
    if isinstance(family.target, Estimate) and not family.target.has_additive_statistics:
        tree = recount(conversion.tree, rows, context)
    else:
        tree = conversion.tree.with_statistics((node, *figures) for node, _, *figures in tally)
    if plan.monotone and (conversion.unsettled or conversion.too_deep):
        tree = tree.make_monotone(plan.monotone)

    tree_answers, rule_answers = tree.answers, family.answers
    compared, agreed = [], []
    for (node, rule), weight in _weights_of_pairs(family.target, tally).items():
        if rule_answers.get(rule) is not None or plan.keeps_unknown:
            compared.append(weight)
            if tree_answers.get(node) == rule_answers.get(rule):
                agreed.append(weight)
    n_guessed = sum(
        n_rows
        for node, rule, *_, n_rows in tally
        if rule_answers.get(rule) is None and tree_answers.get(node) is not None
    )
    agreement = math.fsum(agreed) / math.fsum(compared) if compared else None
    return MeasuredTree(conversion, tree, dataset, agreement, n_guessed)


def _weights_of_pairs(target: Task, tally: Sequence[Sequence[Any]]) -> Mapping[Any, float]:
    """Return the total weight of the rows of each pair of a node and a rule."""
    if target.role_columns:
        _, counts = target.statistics(((node, rule), *figures) for node, rule, *figures in tally)
        return {pair: total_weight(target, of_pair) for pair, of_pair in counts.items()}
    rows: Counter[tuple[int, int]] = Counter()
    for node, rule, *_, n_rows in tally:
        rows[node, rule] += n_rows
    return rows
