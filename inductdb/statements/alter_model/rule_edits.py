"""ALTER MODEL's edits of a rulefamily."""

from dataclasses import replace

from inductdb.binding.literals import whole_number
from inductdb.binding.vocabulary import Vocabulary
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import FirstMatch, Node, RuleFamily, TrainingSpec
from inductdb.models.cells import cells_of
from inductdb.models.monotone import held_monotone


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


def edited_rules(family: FirstMatch, edit: RuleEdit, vocabulary: Vocabulary) -> list[Node]:
    """The new rules. A written one has no number yet, and those whose rows may have changed have no counts."""
    rules = list(family.flat)
    place, added = _splice(rules, edit, vocabulary)
    before, old, later = rules[: place.start], rules[place], rules[place.stop :]
    if old and added and old[0].condition == added[0].condition:
        return [*before, replace(added[0], counts=old[0].counts), *later]
    if not (before or added or later):
        raise Error("that would leave no rule at all; DROP MODEL removes the model")
    changed = [each.condition for each in (*old, *added)]
    cells = cells_of([*changed, *(each.condition for each in later)], vocabulary.attributes).values()

    def overlaps(rule: Node) -> bool:
        return any(all(each.mask(rule.condition + other) for each in cells) for other in changed)

    return [*before, *added, *(replace(rule, counts=None) if overlaps(rule) else rule for rule in later)]


def with_fresh_estimates(
    edited: RuleFamily, original: RuleFamily, origins: dict[int, int], spec: TrainingSpec, why_uncounted: str
) -> RuleFamily:
    """Estimate each learned rule again whose rows the edit has changed. A written estimate stays."""
    target, rules, has_changed = edited.target, [], False
    for rule in edited.rules:
        if rule.number not in spec.written and rule.counts != original.rules[origins[rule.number] - 1].counts:
            if rule.counts is None:
                raise Error(f"rule {rule.number} would need a new estimate, but {why_uncounted}")
            if target.total(rule.counts):
                rule, has_changed = replace(rule, label=target.best_answer(rule.counts)), True
        rules.append(rule)
    if not has_changed:
        return edited
    return edited.with_rules(held_monotone(rules, edited.with_trends(spec.monotone), target, fixed=spec.written))


def _splice(rules: list[Node], edit: RuleEdit, vocabulary: Vocabulary) -> tuple[slice, list[Node]]:
    """The rules that an edit removes, and those that take their place."""
    before_else = len(rules) if rules[-1].condition else len(rules) - 1
    match edit:
        case SetElse(label=label):
            return slice(before_else, len(rules)), [Node((), vocabulary.label(label))] if label else []
        case AddRule(place=place, rule=rule):
            at = whole_number(place, "the place of a new rule", 1, len(rules) + 1, before_else + 1) - 1
            return slice(at, at), [vocabulary.rule(rule)]
    at = whole_number(edit.place, "the rule's number", 1, len(rules)) - 1
    return slice(at, at + 1), [vocabulary.rule(edit.rule)] if isinstance(edit, SetRule) else []
