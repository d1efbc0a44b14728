"""A conversion, and how its tree agrees with the rules on all of the source's rows."""

from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.ees.dataset import Dataset
from inductdb.learners.aqdt import Conversion, convert
from inductdb.learners.aqdt.plan import Plan
from inductdb.learners.registry import usual_sample
from inductdb.models import RuleFamily, Tree
from inductdb.models.deciding import stopped_rows
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import with_legal_values

_ROUNDING = 1e-12


class Measured(NamedTuple):
    conversion: Conversion
    tree: Tree  # with its counts
    dataset: Dataset | None
    agreement: float | None  # as a share of the rows
    guessed: int = 0  # rows that the rules leave unknown, and the tree does not

    @property
    def is_exact(self) -> bool:
        return not (self.conversion.too_deep or self.conversion.unsettled or self.conversion.narrowed)

    @property
    def fidelity(self) -> float | None:
        return 1.0 if self.is_exact else self.agreement

    def falls_short(self, plan: Plan) -> bool:
        return self.agreement is not None and self.agreement < (plan.fidelity or 0) - _ROUNDING


def converted(family: RuleFamily, plan: Plan, rows: str | None, context: Context) -> Measured:
    context.work.begin("converting")
    if rows is None:
        conversion = context.work.aside(lambda: convert(family, plan, None, context.work))
        return Measured(conversion, conversion.tree, None, None)
    total, sample = sum(family.target.rows), usual_sample(len(family.inputs))
    made = _on_rows(family, plan, rows, sample, context)
    return _on_rows(family, plan, rows, total, context) if made.falls_short(plan) and sample < total else made


def _on_rows(family: RuleFamily, plan: Plan, rows: str, most: int, context: Context) -> Measured:
    attributes = with_legal_values(context.engine, rows, list(family.inputs.values()))
    dataset = load_dataset(context.engine, rows, attributes, family.target, most, 0)
    conversion = context.work.aside(lambda: convert(family, plan, dataset, context.work))
    models = {"node": (conversion.tree.root, conversion.tree.requirement), "rule": (family.root, family.requirement)}
    stopped = stopped_rows(models, family.inputs, family.target, rows)
    tally = context.engine.run(family.target.tally_query("node, rule", stopped))
    tree = conversion.tree.with_tally((node, *figures) for node, _, *figures in tally)
    if plan.monotone and (conversion.unsettled or conversion.too_deep):
        tree = tree.made_monotone(plan.monotone)
    grown, ruled = tree.answers, family.answers
    verdicts = [(grown.get(node), ruled.get(rule), taken) for node, rule, *_, taken in tally]
    counted = [(own == rules, taken) for own, rules, taken in verdicts if rules is not None or plan.keeps_unknown]
    agreed, total = sum(taken for agrees, taken in counted if agrees), sum(taken for _, taken in counted)
    guessed = sum(taken for own, rules, taken in verdicts if rules is None and own is not None)
    return Measured(conversion, tree, dataset, agreed / total if total else None, guessed)
