"""A rule family: an ordered list of rules, of which the first whose condition holds gives the answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, condition_records, read_condition
from inductdb.models.first_match import FirstMatch
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.layout import condition_phrases, with_comments
from inductdb.models.model import Listing
from inductdb.models.monotone import pool_violators
from inductdb.models.node import Node
from inductdb.models.records import Records, group_by
from inductdb.models.rule_exceptions import exceptions_of
from inductdb.models.tasks import Task
from inductdb.sql_text import Value, literal


@dataclass(frozen=True)
class RuleFamily(FirstMatch):
    """The rules are the children of a root numbered 0. A last rule with no tests is the ELSE."""

    kind, noun, part = "rules", "rulefamily", "rule"
    units = "rule", "rules"
    made_by, learner_noun = "LEARN RULES", "rule learner"
    example = "LEARN RULES FROM robots"
    tables = MappingProxyType({"rules": ("rule",), "conditions": ("rule", "position")})
    listing = Listing("rules", "rule", hidden=("counts",))

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Task, rules: list[Node]) -> Self:
        numbered = tuple(replace(rule, number=number) for number, rule in enumerate(rules, 1))
        return cls(attributes, target, Node((), None, numbered))

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        return cls.of(attributes, target, [Node((), answer)])

    @property
    def rules(self) -> tuple[Node, ...]:
        return self.root.children

    @property
    def flat_rules(self) -> tuple[Node, ...]:
        return self.rules

    def exceptions(self) -> dict[int, list[Condition]] | None:
        exceptions = exceptions_of([rule.condition for rule in self.rules], self.attributes)
        if exceptions is None:
            return None
        return dict(zip((rule.number for rule in self.rules), exceptions, strict=True))

    def with_rules(self, rules: list[Node]) -> Self:
        """Return the model with other rules, which are numbered from 1."""
        return replace(self, root=self.of(self.attributes, self.target, rules).root)

    def reestimate(self) -> Self:
        if not self.target.predicts_number:
            return self
        rules = [
            replace(rule, label=self.target.best_answer(rule.counts)) if rule.counts else rule for rule in self.rules
        ]
        return self.with_rules(pool_violators(rules, self.inputs, self.target))

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        answers_every_row = not self.rules[-1].condition and not self.required
        return None if answers_every_row else super().unanswered(column)

    def text(self, depth: int | None = None) -> str:
        """Return the rules as text that is valid in CREATE RULES."""
        comments = [f"-- {rule.number}: {self.target.describe(rule)}" for rule in self.rules]
        lines = [*self._requires_text(), *with_comments(list(map(self._rule_phrases, self.rules)), comments)]
        return "\n".join([*lines, "ELSE UNKNOWN"] if self.rules[-1].condition else lines)

    def _rule_phrases(self, rule: Node) -> list[str]:
        is_last_of_several = rule.number == len(self.rules) and rule.number > 1
        if is_last_of_several and not rule.condition:
            return [f"ELSE {literal(rule.label)}"]
        opening = "IF" if rule.number == 1 else "ELSE IF"
        return [*(condition_phrases(rule.condition, opening) or [f"{opening} TRUE"]), f"THEN {literal(rule.label)}"]

    def flowchart(self) -> Iterator[Box | Arrow]:
        """Yield a chain with a box for each rule's condition: yes leads to its answer, and no to the next rule."""
        for rule in self.rules:
            name, answer = f"n{rule.number}", f"then{rule.number}"
            if not rule.condition:
                yield self._answer_box(name, rule)
                return
            yield Box(name, tuple(map(str, rule.condition)), "question")
            yield self._answer_box(answer, rule)
            yield Arrow(name, answer, "yes")
            yield Arrow(name, f"n{rule.number + 1}", "no")
        yield Box(f"n{self.size + 1}", ("unknown",), "unknown")

    def records(self) -> Records:
        records: Records = {"rules": [], "conditions": []}
        for rule in self.rules:
            records["rules"].append({"rule": rule.number, **self._node_record(rule)})
            records["conditions"] += condition_records({"rule": rule.number}, rule.condition)
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        test_rows = group_by(records["conditions"], "rule")
        attributes_by_name = {attribute.name: attribute for attribute in attributes}
        read_node = target.node_reader(records)
        rules = [
            replace(read_node(row["rule"], row), condition=read_condition(test_rows[row["rule"]], attributes_by_name))
            for row in records["rules"]
        ]
        if not rules or any(rule.label is None for rule in rules):
            raise ValueError("every rule needs an answer")
        return cls.of(attributes, target, rules)
