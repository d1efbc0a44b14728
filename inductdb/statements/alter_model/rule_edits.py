"""The edits that ALTER MODEL makes to a rule family."""

from dataclasses import replace

from inductdb.binding.literals import bind_whole_number
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import FirstMatch, Node, RuleFamily, TrainingSpec
from inductdb.models.cells import cells_of
from inductdb.models.monotone import pool_violators


@nodes.node
class DropRule:
    place: nodes.Literal


@nodes.node
class AddRule:
    rule: nodes.Rule
    place: nodes.Literal | None = None


@nodes.node
class SetRule:
    place: nodes.Literal
    rule: nodes.Rule


@nodes.node
class SetElse:
    label: nodes.Literal | None = None


RuleEdit = DropRule | AddRule | SetRule | SetElse


def edit_rule_list(family: FirstMatch, edit: RuleEdit, binder: RuleBinder) -> list[Node]:
    """Return the rules after an edit. A new rule has no number yet, and one whose rows may differ has no counts."""
    rules = list(family.flat_rules)
    span, added = _splice(rules, edit, binder)
    earlier, removed, later = rules[: span.start], rules[span], rules[span.stop :]
    if removed and added and removed[0].condition == added[0].condition:  # only the answer changes
        return [*earlier, replace(added[0], counts=removed[0].counts), *later]
    if not (earlier or added or later):
        raise Error("that would leave no rule at all; DROP MODEL removes the model")
    changed_conditions = [rule.condition for rule in (*removed, *added)]
    cells_by_term = cells_of([*changed_conditions, *(rule.condition for rule in later)], binder.attributes)

    def overlaps_the_edit(rule: Node) -> bool:
        return any(
            all(cells.mask(rule.condition + condition) for cells in cells_by_term.values())
            for condition in changed_conditions
        )

    return [*earlier, *added, *(replace(rule, counts=None) if overlaps_the_edit(rule) else rule for rule in later)]


def reestimate_changed_rules(
    edited: RuleFamily, original: RuleFamily, origins: dict[int, int], spec: TrainingSpec, why_uncounted: str
) -> RuleFamily:
    """Give a new estimate to each learned rule whose rows the edit has changed. An estimate that a user wrote stays."""
    target, rules, has_changed = edited.target, [], False
    for rule in edited.rules:
        if rule.number not in spec.written and _differ(rule, original.rules[origins[rule.number] - 1]):
            if rule.counts is None:
                raise Error(f"rule {rule.number} would need a new estimate, but {why_uncounted}")
            if target.total(rule.counts):
                rule, has_changed = replace(rule, label=target.best_answer(rule.counts)), True
        rules.append(rule)
    if not has_changed:
        return edited
    return edited.with_rules(pool_violators(rules, edited.with_trends(spec.monotone), target, fixed=spec.written))


def _differ(first: Node, second: Node) -> bool:
    """Whether two rules differ in their rows or their mean. Their weights also depend on the other rules' rows."""
    return (first.counts or ())[:2] != (second.counts or ())[:2]


def _splice(rules: list[Node], edit: RuleEdit, binder: RuleBinder) -> tuple[slice, list[Node]]:
    """Return the slice of the rules that an edit removes, and the rules that it puts there."""
    else_index = len(rules) if rules[-1].condition else len(rules) - 1
    match edit:
        case SetElse(label=label):
            return slice(else_index, len(rules)), [Node((), binder.label(label))] if label else []
        case AddRule(place=place, rule=rule):
            index = bind_whole_number(place, "the place of a new rule", 1, len(rules) + 1, else_index + 1) - 1
            return slice(index, index), [binder.rule(rule)]
    index = bind_whole_number(edit.place, "the rule's number", 1, len(rules)) - 1
    return slice(index, index + 1), [binder.rule(edit.rule)] if isinstance(edit, SetRule) else []
