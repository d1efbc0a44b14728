"""What rulefamilies and trees share: of the branches of a node, a row takes the first that matches."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, spell_condition, terms_of
from inductdb.models.deciding import Decider, stopped_rows
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.model import Predictor
from inductdb.models.node import Node
from inductdb.models.questions.question import Tally
from inductdb.models.ranks import as_stored, with_listed_ranks
from inductdb.models.records import Record
from inductdb.models.spelling import Value, literal, quoted

LINE_WIDTH = 80
_LONGEST_TEST = 72  # that fits a line after ELSE IF


@dataclass(frozen=True)
class FirstMatch(Predictor):
    part: ClassVar[str]  # what its numbers number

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
    def used(self) -> dict[str, Attribute]:
        names = {name for node in self.root.walk() for test in node.condition for name in test.term.columns}
        return {attribute.name: attribute for attribute in self.attributes if attribute.name in names}

    @property
    def answers(self) -> dict[int, Value]:
        return {leaf.number: leaf.label for leaf in self.leaves if leaf.label is not None}

    @property
    @abstractmethod
    def flat(self) -> tuple[Node, ...]:
        """The leaves as rules in order, each with its whole condition."""

    @abstractmethod
    def flowchart(self) -> Iterator[Box | Arrow]: ...

    @property
    def added_columns(self) -> tuple[str, ...]:
        return "prediction", *self.target.details, "rule"

    def stop(self) -> str:
        """SQL for the number of the node at which a row stops."""
        return Decider(self.root, self.used).stop()

    def prediction(self, column: Callable[[str], str]) -> str:
        decider = Decider(self.root, self.used, column)
        return self.target.cast_answer(self._answer(decider.rule()))

    def prediction_query(self, relation: str, column: Callable[[str], str], names: Sequence[str]) -> str:
        decider, rule, target = Decider(self.root, self.used, column), quoted("inductdb rule"), self.target
        details = (decider.looked_up(rule, partial(target.detail, name), "DOUBLE") for name in target.details)
        added = zip((target.cast_answer(self._answer(rule)), *details, rule), names, strict=True)
        columns = ", ".join(f"{sql} AS {quoted(name)}" for sql, name in added)
        return f"SELECT * EXCLUDE ({rule}), {columns} FROM (SELECT *, {decider.rule()} AS {rule} FROM {relation})"

    def unanswered(self, column: Callable[[str], str]) -> str | None:
        return f"{Decider(self.root, self.used, column).rule()} IS NULL"

    def outcome_query(self, relation: str) -> str:
        rows = stopped_rows({"rule": self.root}, self.used, self.target, relation)
        return self.target.outcome_query(rows, self._answer("rule"))

    def tally_query(self, relation: str) -> str:
        return self.target.tally_query("rule", stopped_rows({"rule": self.root}, self.used, self.target, relation))

    def with_tally(self, tally: Tally) -> Self:
        target, stopped = self.target.statistics(tally)

        def recounted(node: Node) -> Node:
            children = tuple(map(recounted, node.children))
            parts = stopped.get(node.number, target.no_rows), *(child.counts or () for child in children)
            counts = target.pooled(parts)
            is_estimated_fork = target.is_estimated and children and node.label is not None
            label = target.best_answer(counts) if is_estimated_fork else node.label
            return replace(node, label=label, children=children, counts=counts)

        model = replace(self, target=target, root=recounted(self.root))
        return model if target.values == self.target.values else model.widened()

    def widened(self) -> Self:
        """This model with a zero in its counts and shares for each class that the target has gained."""
        width = len(self.target.no_rows)

        def widen(node: Node) -> Node:
            counts = node.counts and node.counts + (0,) * (width - len(node.counts))
            shares = node.shares and node.shares + (0.0,) * (width - len(node.shares))
            return replace(node, counts=counts, shares=shares)

        return replace(self, root=self.root.mapped(widen))

    def for_risk(self, value: Value) -> Self:
        risk, chance = self.target.as_risk(value)

        def answered(node: Node) -> Node:
            return replace(node, label=chance(node) if node.decides else None, counts=None, shares=None)

        return replace(self, target=risk, root=self.root.mapped(answered))

    def with_ranks_spelt(self) -> Self:
        ranked = {each.name: each for each in self.attributes if each.is_ranked}
        if not ranked:
            return self
        root = self.root.mapped(lambda node: replace(node, condition=with_listed_ranks(node.condition, ranked)))
        return replace(self, attributes=tuple(map(as_stored, self.attributes)), root=root)

    def _answer(self, number: str) -> str:
        return Decider(self.root, self.used).looked_up(number, lambda node: node.label, self.target.answer.domain.value)

    def _node_record(self, node: Node) -> Record:
        return {"condition": spell_condition(node.condition), **self.target.node_record(node)}

    def _answer_box(self, name: str, node: Node) -> Box:
        answer = "unknown" if node.label is None else literal(node.label)
        return Box(name, (f"[{node.number}] {answer}", self.target.describe(node)), "answer")


def wrapped(phrases: list[str], room: int, indent: str = "    ") -> list[str]:
    """Lines of whole phrases. Only the last needs to leave room for the counts."""
    lines = [phrases[0]]
    for number, phrase in enumerate(phrases[1:], 2):
        if len(lines[-1]) + 1 + len(phrase) <= (room if number == len(phrases) else LINE_WIDTH):
            lines[-1] += f" {phrase}"
        else:
            lines.append(indent + phrase)
    return lines


def condition_phrases(condition: Condition, opening: str) -> list[str]:
    """The pieces between which a condition's line may break: its tests, and the values of a long list."""
    phrases = []
    for place, test in enumerate(condition):
        first, *others = test.pieces() if len(str(test)) > _LONGEST_TEST else [str(test)]
        phrases += [f"{'AND' if place else opening} {first}", *others]
    return phrases
