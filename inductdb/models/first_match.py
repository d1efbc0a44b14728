"""What rulefamilies and trees share: of the branches of a node, a row takes the first that matches."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from inductdb.models.conditions import Condition, Test, condition_text, terms_of
from inductdb.models.deciding import Decider, Tester, stopped_rows
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.model import Predictor, Rows
from inductdb.models.monotone import first_violation
from inductdb.models.node import Node
from inductdb.models.records import Record
from inductdb.models.spelling import Value, identifier, list_literal, literal, quoted
from inductdb.models.tasks import Classification, Quantity
from inductdb.models.tasks.task import Tally


@dataclass(frozen=True)
class FirstMatch(Predictor):
    root: Node

    @cached_property
    def leaves(self) -> tuple[Node, ...]:
        """The nodes that give an answer: a tree's leaves, or all the rules."""
        return tuple(node for node in self.root.walk() if node.decides)

    @property
    def size(self) -> int:
        return len(self.leaves)

    @property
    def conditions(self) -> int:
        return sum(len(terms_of(path)) for path, _ in self.root.paths())

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        return tuple(test for node in self.root.walk() for test in node.condition)

    @property
    def answers(self) -> dict[int, Value | None]:
        return {leaf.number: leaf.label for leaf in self.leaves}

    @property
    def part_rows(self) -> dict[int, int | None]:
        return {leaf.number: self.target.total(leaf.counts) if leaf.counts else None for leaf in self.leaves}

    @property
    def part_conditions(self) -> dict[int, Condition]:
        return {rule.number: rule.condition for rule in self.flat}

    @property
    @abstractmethod
    def flat(self) -> tuple[Node, ...]:
        """The leaves as rules in order, each with its whole condition."""

    @abstractmethod
    def exceptions(self) -> dict[int, list[Condition]] | None:
        """By the number of a `flat` rule, the cases in which its condition holds but an earlier rule decides.

        None if they are too many to list.
        """

    @abstractmethod
    def flowchart(self) -> Iterator[Box | Arrow]: ...

    @property
    def added_columns(self) -> tuple[str, ...]:
        return "prediction", *self.target.details, "rule"

    def stop(self) -> str:
        """SQL for the number of the node at which a row stops."""
        return self._decider().stop()

    def prediction(self, column: Callable[[str], str]) -> str:
        decider = self._decider(column)
        return self.target.cast_answer(self._answer(decider.rule()))

    def deciding_part(self, column: Callable[[str], str]) -> str:
        return self._decider(column).rule()

    def parts_query(self, relation: str) -> str:
        return f"SELECT {self.deciding_part(quoted)}, count(*) FROM {relation} GROUP BY 1"

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        decider, rule, target = self._decider(column), quoted("inductdb rule"), self.target
        details = (decider.looked_up(rule, partial(target.detail, name), "DOUBLE") for name in target.details)
        added = zip((target.cast_answer(self._answer(rule)), *details, rule), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        return f"SELECT * EXCLUDE ({rule}), {columns} FROM (SELECT *, {decider.rule()} AS {rule} FROM {relation})"

    def probabilities(self, rule: str) -> str:
        """SQL for a MAP from each class to its probability, given SQL for the number of the deciding rule or leaf."""
        target = self.target
        assert isinstance(target, Classification)
        shares = ", ".join(
            list_literal(target.probabilities(node), "DOUBLE") if node.decides else "NULL"
            for node in self.root.walk()
            if node.number
        )
        classes = ", ".join(target.cast_answer(literal(label)) for label in target.values)
        return f"map([{classes}], list_extract(CAST([{shares}] AS DOUBLE[][]), {rule}))"

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"{self._decider(column).rule()} IS NULL"

    def estimates(self, rows: Rows) -> Any:
        estimates = np.full(len(rows), np.nan)
        for path, leaf in reversed(list(self.root.paths())):
            estimates[rows.matching(path)] = leaf.label
        return np.where(rows.matching(self.requirement), estimates, np.nan)

    def outcome_query(self, relation: str) -> str:
        rows = self._stopped_rows(relation)
        return self.target.outcome_query(rows, self._answer("rule"))

    def tally_query(self, relation: str) -> str:
        return self.target.tally_query("rule", self._stopped_rows(relation))

    def with_tally(self, tally: Tally) -> Self:
        target, stopped = self.target.statistics(tally)

        def recounted(node: Node) -> Node:
            children = tuple(map(recounted, node.children))
            parts = stopped.get(node.number, target.no_rows), *(child.counts or () for child in children)
            counts = target.pooled(parts)
            is_estimated_fork = target.predicts_number and children and node.label is not None
            label = target.best_answer(counts) if is_estimated_fork else node.label
            return replace(node, label=label, children=children, counts=counts)

        model = replace(self, target=target, root=recounted(self.root))
        return model if target.values == self.target.values else model.widened()

    def without_means_below(self, min_rows: int) -> Self:
        def withheld(node: Node) -> Node:
            if not isinstance(self.target, Quantity) or not node.counts or not 0 < node.counts[0] < min_rows:
                return node
            is_learned = self.target.best_answer(node.counts) == node.label  # so the model itself tells the rough mean
            return replace(node, counts=(node.counts[0], node.label) if is_learned else None)

        return replace(self, root=self.root.mapped(withheld))

    def widened(self) -> Self:
        """This model with a zero in its counts and shares for each class that the target has gained."""
        width = len(self.target.no_rows)

        def widen(node: Node) -> Node:
            counts = node.counts and node.counts + (0,) * (width - len(node.counts))
            shares = node.shares and node.shares + (0.0,) * (width - len(node.shares))
            return replace(node, counts=counts, shares=shares)

        return replace(self, root=self.root.mapped(widen))

    def breach(self, trends: Mapping[str, int]) -> str | None:
        rules = self.flat if trends else ()
        if (violation := first_violation(rules, self.with_trends(trends))) is None:
            return None
        higher, lower = (
            f"{self.part} {rules[index].number} ({literal(rules[index].label)})"
            for index in (violation.higher, violation.lower)
        )
        start, end = (higher, lower) if trends[violation.column] > 0 else (lower, higher)
        return f"as {identifier(violation.column)} grows, a row can move from {start} to {end}"

    def for_risk(self, value: Value) -> Self:
        risk, chance = self.target.as_risk(value)

        def answered(node: Node) -> Node:
            return replace(node, label=chance(node) if node.decides else None, counts=None, shares=None)

        return replace(self, target=risk, root=self.root.mapped(answered))

    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        return replace(self, root=self.root.mapped(lambda node: replace(node, condition=change(node.condition))))

    def _decider(self, column: Callable[[str], str] = quoted) -> Decider:
        return Decider(self.root, Tester(self.inputs, column), self.requirement)

    def _stopped_rows(self, relation: str) -> str:
        return stopped_rows({"rule": (self.root, self.requirement)}, self.inputs, self.target, relation)

    def _answer(self, number: str) -> str:
        return self._decider().looked_up(number, lambda node: node.label, self.target.answer.domain.value)

    def _node_record(self, node: Node) -> Record:
        return {"condition": condition_text(node.condition), **self.target.node_record(node)}

    def _answer_box(self, name: str, node: Node) -> Box:
        answer = "unknown" if node.label is None else literal(node.label)
        return Box(name, (f"[{node.number}] {answer}", self.target.describe(node)), "answer")
