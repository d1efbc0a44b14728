"""An ordered list of rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition
from inductdb.models.exceptions import exceptions_of
from inductdb.models.first_match import FirstMatch
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.layout import annotated, condition_phrases
from inductdb.models.model import Listing
from inductdb.models.monotone import held_monotone
from inductdb.models.node import Node
from inductdb.models.records import Records, condition_records, grouped, read_condition
from inductdb.models.spelling import Value, literal
from inductdb.models.tasks import Task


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
    def flat(self) -> tuple[Node, ...]:
        return self.rules

    def exceptions(self) -> dict[int, list[Condition]] | None:
        found = exceptions_of([rule.condition for rule in self.rules], self.attributes)
        return None if found is None else {rule.number: own for rule, own in zip(self.rules, found, strict=True)}

    def with_rules(self, rules: list[Node]) -> Self:
        """This model with other rules, which are numbered anew."""
        return replace(self, root=self.of(self.attributes, self.target, rules).root)

    def reestimated(self) -> Self:
        if not self.target.predicts_number:
            return self
        rules = [
            replace(rule, label=self.target.best_answer(rule.counts)) if rule.counts else rule for rule in self.rules
        ]
        return self.with_rules(held_monotone(rules, self.inputs, self.target))

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return super().unanswered(column) if self.rules[-1].condition or self.required else None

    def text(self, depth: int | None = None) -> str:
        """It is valid in CREATE RULES."""
        notes = [f"-- {rule.number}: {self.target.describe(rule)}" for rule in self.rules]
        lines = [*self.requires_lines(), *annotated(list(map(self._phrases, self.rules)), notes)]
        return "\n".join([*lines, "ELSE UNKNOWN"] if self.rules[-1].condition else lines)

    def _phrases(self, rule: Node) -> list[str]:
        if not rule.condition and 1 < rule.number == len(self.rules):
            return [f"ELSE {literal(rule.label)}"]
        opening = "IF" if rule.number == 1 else "ELSE IF"
        return [*(condition_phrases(rule.condition, opening) or [f"{opening} TRUE"]), f"THEN {literal(rule.label)}"]

    def flowchart(self) -> Iterator[Box | Arrow]:
        """A chain of questions."""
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
        tests, by_name = grouped(records["conditions"], "rule"), {each.name: each for each in attributes}
        read = target.node_reader(records)
        rules = [
            replace(read(row["rule"], row), condition=read_condition(tests[row["rule"]], by_name))
            for row in records["rules"]
        ]
        if not rules or any(rule.label is None for rule in rules):
            raise ValueError("every rule needs an answer")
        return cls.of(attributes, target, rules)
