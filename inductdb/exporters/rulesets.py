"""A model as a ruleset for each answer, in which every rule is true when read alone."""

from collections.abc import Callable, Iterator
from itertools import groupby

from inductdb.models import Condition, FirstMatch, Node, Question

# The lines for a rule, given its exceptions.
RuleWriter = Callable[[Question, Node, list[Condition]], Iterator[str]]


def rulesets(model: FirstMatch, write: RuleWriter) -> str:
    """Classes come in the model's order, and estimates from the highest. A blank line parts two rulesets."""
    target, exceptions = model.target, model.exceptions()

    def rank(rule: Node) -> float:
        return -float(str(rule.label)) if target.is_estimated else target.values.index(rule.label)

    sets = (
        "\n".join(line for rule in rules for line in write(target, rule, exceptions.get(rule.number, [])))
        for _, rules in groupby(sorted(model.flat, key=rank), rank)
    )
    return "\n\n".join(sets)
