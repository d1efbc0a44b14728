"""What rule families and trees share: among the branches of a node, a row takes the first whose condition holds."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np

from inductdb.models.conditions import Condition, Test, condition_text, terms_of
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.model import Predictor, RowsInMemory
from inductdb.models.monotone import worst_violation
from inductdb.models.node import Counts, Node
from inductdb.models.records import Record
from inductdb.models.sql_writer import stop_nodes_query
from inductdb.models.tasks.estimate import MeanCounts
from inductdb.models.tasks.task import StatisticsRows
from inductdb.sql_text import Value, identifier, list_literal, literal, quoted


@dataclass(frozen=True)
class FirstMatch(Predictor):
    """A row starts at the root, and stops at a leaf or at a node where it takes no branch. Only a leaf answers."""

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

    def with_conditions(self, change: Callable[[Condition], Condition]) -> Self:
        return self._map_nodes(lambda node: replace(node, condition=change(node.condition)))

    def _map_nodes(self, change: Callable[[Node], Node]) -> Self:
        return replace(self, root=self.root.map_nodes(change))

    @property
    def answers(self) -> dict[int, Value | None]:
        return {leaf.number: leaf.label for leaf in self.leaves}

    @cached_property
    def part_rows(self) -> dict[int, int | None]:
        return {leaf.number: self.target.total(leaf.counts) if leaf.counts else None for leaf in self.leaves}

    @property
    def counts_by_part(self) -> dict[int, Counts]:
        return {node.number: node.counts for node in self._numbered_nodes() if node.counts}

    @property
    def part_conditions(self) -> dict[int, Condition]:
        return {rule.number: rule.condition for rule in self.flat_rules}

    @property
    @abstractmethod
    def flat_rules(self) -> tuple[Node, ...]:
        """The leaves as an ordered list of rules, each with its whole condition."""

    @abstractmethod
    def exceptions(self) -> dict[int, list[Condition]] | None:
        """Return, by each rule's number, the cases in which its condition holds but an earlier rule decides.

        Return None if they are too many to list.
        """

    @abstractmethod
    def flowchart(self) -> Iterator[Box | Arrow]: ...

    def _answer_box(self, name: str, node: Node) -> Box:
        answer = "unknown" if node.label is None else literal(node.label)
        return Box(name, (f"[{node.number}] {answer}", self.target.describe(node)), "answer")

    def _node_record(self, node: Node) -> Record:
        return {"condition": condition_text(node.condition), **self.target.node_record(node)}

    # Prediction. The SQL first finds the number of the deciding rule, and then looks up everything else in lists.

    @property
    def added_columns(self) -> tuple[str, ...]:
        return *self.target.outputs, "rule"

    def stop(self) -> str:
        """Return SQL for the number of the node at which a row stops."""
        return self._writer().stop_number(self.root, self.requirement)

    def deciding_part(self, column: Callable[[str], str]) -> str:
        return self._writer(column).rule_number(self.root, self.requirement)

    def prediction(self, column: Callable[[str], str]) -> str:
        return self.target.cast_answer(self._look_up_answer(self.deciding_part(column)))

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"{self.deciding_part(column)} IS NULL"

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        rule, target = quoted("inductdb rule"), self.target
        prediction = target.cast_answer(self._look_up_answer(rule))
        details = [self._look_up(rule, partial(target.detail, name), "DOUBLE") for name in target.details]
        added = zip((prediction, *details, rule), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        rows = f"SELECT *, {self.deciding_part(column)} AS {rule} FROM {relation}"
        return f"SELECT * EXCLUDE ({rule}), {columns} FROM ({rows})"

    def probabilities(self, rule: str) -> str:
        """Return SQL for a MAP from each class to its probability, given SQL for the deciding rule's number."""
        target = self.target
        probabilities = ", ".join(
            list_literal(target.probabilities(node), "DOUBLE") if node.decides else "NULL"
            for node in self._numbered_nodes()
        )
        classes = ", ".join(target.cast_answer(literal(label)) for label in target.values)
        return f"map([{classes}], list_extract(CAST([{probabilities}] AS DOUBLE[][]), {rule}))"

    def _look_up_answer(self, number: str) -> str:
        return self._look_up(number, lambda node: node.label, self.target.answer.domain.value)

    def _look_up(self, number: str, value_of: Callable[[Node], Value | None], sql_type: str) -> str:
        """Return SQL for a value of the node that has a number, which is NULL if that node gives no answer."""
        values = (value_of(node) if node.decides else None for node in self._numbered_nodes())
        return f"list_extract({list_literal(values, sql_type)}, {number})"

    def _numbered_nodes(self) -> Iterator[Node]:
        """Yield the nodes 1, 2, 3 and so on, as SQL numbers the elements of a list. A rule family's root is 0."""
        return (node for node in self.root.walk() if node.number)

    def estimates(self, rows: RowsInMemory) -> Any:
        estimates = np.full(len(rows), np.nan)
        for path, leaf in reversed(list(self.root.paths())):  # so that an earlier rule overwrites a later one
            estimates[rows.matching(path)] = leaf.label
        return np.where(rows.matching(self.requirement), estimates, np.nan)

    # Counting and evaluation

    def parts_query(self, relation: str) -> str:
        return f"SELECT {self.deciding_part(quoted)}, count(*) FROM {relation} GROUP BY 1"

    def outcome_query(self, relation: str) -> str:
        return self.target.outcome_query(self._rule_and_actual(relation), self._look_up_answer("rule"))

    def statistics_query(self, relation: str) -> str:
        return self.target.statistics_query("rule", self._rule_and_actual(relation))

    def _rule_and_actual(self, relation: str) -> str:
        return stop_nodes_query({"rule": (self.root, self.requirement)}, self.inputs, self.target, relation)

    def with_statistics(self, rows: StatisticsRows) -> Self:
        target, counts_at_stop = self.target.statistics(rows)

        def recount(node: Node) -> Node:
            children = tuple(map(recount, node.children))
            stopped_here = counts_at_stop.get(node.number, target.empty_counts)
            counts = target.pool_counts([stopped_here, *(child.counts or () for child in children)])
            label = node.label
            if target.predicts_number and children and label is not None:
                label = target.best_answer(counts)  # An inner node's estimate only describes its rows.
            return replace(node, label=label, children=children, counts=counts)

        model = replace(self, target=target, root=recount(self.root))
        return model if target.values == self.target.values else model.pad_counts()

    def pad_counts(self) -> Self:
        """Return the model with a zero in its counts and shares for each class that the target has gained."""
        n_classes = len(self.target.values)

        def pad(node: Node) -> Node:
            counts = node.counts and self.target.pad(node.counts)
            shares = node.shares and node.shares + (0.0,) * (n_classes - len(node.shares))
            return replace(node, counts=counts, shares=shares)

        return self._map_nodes(pad)

    def without_means_below(self, min_rows: int) -> Self:
        def withhold_mean(node: Node) -> Node:
            if not node.counts or not self.target.discloses_values(node.counts, min_rows):
                return node
            if self.target.best_answer(node.counts) == node.label:
                # The answer is the rounded mean and is shown anyway, so it can stand in for the exact one.
                return replace(node, counts=cast(MeanCounts, node.counts)._replace(mean=cast(float, node.label)))
            return replace(node, counts=None)

        return self._map_nodes(withhold_mean)

    # Derived models and constraints

    def for_risk(self, value: Value) -> Self:
        risk, probability = self.target.as_risk(value)

        def to_risk(node: Node) -> Node:
            return replace(node, label=probability(node) if node.decides else None, counts=None, shares=None)

        return replace(self, target=risk, root=self.root.map_nodes(to_risk))

    def trend_violation(self, trends: Mapping[str, int]) -> str | None:
        rules = self.flat_rules if trends else ()
        violation = worst_violation(rules, self.with_trends(trends))
        if violation is None:
            return None
        higher, lower = (
            f"{self.part} {rules[index].number} ({literal(rules[index].label)})"
            for index in (violation.higher, violation.lower)
        )
        start, end = (higher, lower) if trends[violation.column] > 0 else (lower, higher)
        return f"as {identifier(violation.column)} grows, a row can move from {start} to {end}"
