"""A decision tree."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from types import MappingProxyType
from typing import Self

from inductdb import limits
from inductdb.models.attributes import Attribute
from inductdb.models.cells import cells_of, merged
from inductdb.models.conditions import Condition, condition_text
from inductdb.models.first_match import FirstMatch
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.layout import LINE_WIDTH, condition_phrases, wrapped
from inductdb.models.model import Listing
from inductdb.models.monotone import monotone_by_majority
from inductdb.models.node import Node, Score
from inductdb.models.records import Record, Records, condition_records, grouped, read_condition, typed, typed_numbers
from inductdb.models.spelling import Value, literal
from inductdb.models.tasks import Task
from inductdb.wording import how_many


@dataclass(frozen=True)
class Tree(FirstMatch):
    """Nodes are numbered from 1 in reading order. A row that no branch takes is unknown."""

    kind, noun, part = "tree", "tree", "node"
    units = "leaf", "leaves"
    made_by, learner_noun = "LEARN TREE", "tree learner"
    example = "LEARN TREE FROM robots"
    tables = MappingProxyType({"nodes": ("node",), "branches": ("node", "position"), "scores": ("node", "position")})
    listing = Listing("nodes", "node", hidden=("counts", "shares"))

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Task, root: Node) -> Self:
        numbers = count(1)

        def numbered(node: Node) -> Node:
            number = next(numbers)
            return replace(node, number=number, children=tuple(map(numbered, node.children)))

        return cls(attributes, target, numbered(root))

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        return cls.of(attributes, target, Node((), answer))

    @property
    def flat(self) -> tuple[Node, ...]:
        """Each has one set or interval for each term. Branches never overlap, so their order is free."""
        paths = [(path, leaf) for path, leaf in self.root.paths() if leaf.decides]
        cells = cells_of((path for path, _ in paths), self.attributes)
        return tuple(Node(merged(path, cells), leaf.label, (), leaf.number, leaf.counts) for path, leaf in paths)

    def exceptions(self) -> dict[int, list[Condition]]:
        return {}

    def reestimated(self, fixed: Container[int] = ()) -> Self:
        """Leaves that share an estimate, as those of one rule do, go on sharing one. The `fixed` leaves keep theirs."""
        if not self.target.predicts_number:
            return self
        shared = defaultdict(list)
        for leaf in (leaf for leaf in self.leaves if leaf.number not in fixed):
            shared[leaf.label].append(leaf.counts or self.target.no_rows)
        pools = {old: self.target.pooled(counts) for old, counts in shared.items()}
        fresh = {old: self.target.best_answer(counts) for old, counts in pools.items() if self.target.total(counts)}

        def reestimate(node: Node) -> Node:
            return node if node.number in fixed else replace(node, label=fresh.get(node.label, node.label))

        return replace(self, root=self.root.mapped(reestimate))

    def made_monotone(self, trends: Mapping[str, int]) -> Self:
        """This tree with the estimates of some small leaves changed, so that it follows some trends."""
        leaves = monotone_by_majority(self.flat, self.with_trends(trends), self.target)
        labels = {leaf.number: leaf.label for leaf in leaves}
        return replace(
            self, root=self.root.mapped(lambda node: replace(node, label=labels.get(node.number, node.label)))
        )

    def keys_within(self, depth: int) -> list[int]:
        return [node.number for node in self.root.walk(depth)]

    def text(self, depth: int | None = None) -> str:
        return "\n".join([*self.requires_lines(), *self._lines(self.root, "", "", depth)])

    @property
    def empty_leaves(self) -> int:
        """Those that no training row reaches, if any row was counted."""
        return 0 if self._is_empty(self.root) else sum(map(self._is_empty, self.leaves))

    def glance(self) -> str:
        shown = replace(self, root=self._reached(self.root))
        lines = [shown.text()]
        if folded := self.size - shown.size:
            leaves = how_many(folded, *self.units)
            lines.append(
                f"-- folded away: {leaves} that no row reaches; SHOW MODEL with DEPTH {self.root.height} has all"
            )
        if self.root.counts and all(leaf.counts for leaf in self.leaves):
            unknown = self.target.total(self.root.counts) - sum(
                self.target.total(leaf.counts or ()) for leaf in self.leaves
            )
            lines += [f"-- unknown, since no branch takes them: {how_many(unknown, 'row')}"] * (unknown > 0)
        return "\n".join(lines)

    def _is_empty(self, node: Node) -> bool:
        return node.counts is not None and not self.target.total(node.counts)

    def _reached(self, node: Node) -> Node:
        reached = [child for child in node.children if not self._is_empty(child)]
        return replace(node, children=tuple(map(self._reached, reached))) if reached else node

    def shares_text(self, node: Node) -> str:
        shares = sorted(zip(node.shares or (), self.target.values, strict=False), key=lambda each: -each[0])
        return ", ".join(f"{literal(label)} {share:.0%}" for share, label in shares if share)

    def _lines(self, node: Node, twig: str, indent: str, depth: int | None) -> Iterator[str]:
        opening = f"{twig}[{node.number}]"
        phrases = condition_phrases(node.condition, opening) or [f"{opening} {'TRUE' if twig else 'all rows'}"]
        is_open = bool(node.children) and depth != 0
        yield from wrapped(
            [*phrases, *self._remarks(node, is_open)], LINE_WIDTH, indent + ("│   " if is_open else "    ")
        )
        for child in node.children if is_open else ():
            corner, bar = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
            yield from self._lines(child, indent + corner, indent + bar, depth and depth - 1)

    def _remarks(self, node: Node, is_open: bool) -> list[str]:
        """What follows a node's condition: a leaf's answer, or the rows and leaves below a fork."""
        if not node.children:
            answer = "unknown" if node.label is None else literal(node.label)
            shares = f"; by the rules {self.shares_text(node)}" if node.shares else ""
            return [f"→ {answer}  ({self.target.describe(node)}{shares})"]
        rows = [] if node.counts is None else [how_many(self.target.total(node.counts), "row")]
        if is_open:
            return [f" ({each})" for each in rows]
        folded = how_many(sum(each.decides for each in node.walk()), *self.units)
        return [f"…  ({', '.join([*rows, folded])} folded)"]

    def flowchart(self) -> Iterator[Box | Arrow]:
        for node in self.root.walk():
            name = f"n{node.number}"
            if node.children:
                yield Box(name, (f"[{node.number}] {node.tested}",), "question")
            else:
                yield self._answer_box(name, node)
            for child in node.children:
                yield Arrow(name, f"n{child.number}", condition_text(child.condition))

    def records(self) -> Records:
        records: Records = {"nodes": [], "branches": [], "scores": []}
        parents = {child.number: node.number for node in self.root.walk() for child in node.children}
        for node in self.root.walk():
            owner = {"node": node.number}
            place = {
                "parent": parents.get(node.number),
                "attribute": node.tested and (node.tested.column or str(node.tested)),
            }
            shares = node.shares and list(node.shares)
            records["nodes"].append({**owner, **place, **self._node_record(node), "shares": shares})
            records["branches"] += condition_records(owner, node.condition)
            records["scores"] += [{**owner, "position": at, **vars(score)} for at, score in enumerate(node.scores, 1)]
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        children, by_name = grouped(records["nodes"], "parent"), {each.name: each for each in attributes}
        tests, scores = grouped(records["branches"], "node"), grouped(records["scores"], "node")

        read = target.node_reader(records)

        def subtree(row: Record, depth: int) -> Node:
            if depth > limits.TREE_DEPTH:
                raise ValueError("the tree is too deep")
            number = row["node"]
            return replace(
                read(number, row),
                condition=read_condition(tests[number], by_name),
                children=tuple(subtree(child, depth + 1) for child in children.pop(number, [])),
                shares=typed_numbers(row["shares"], float, len(target.values)),
                scores=tuple(map(_read_score, scores[number])),
            )

        return cls.of(attributes, target, subtree(children[None][0], 0))


def _read_score(row: Record) -> Score:
    names = typed(row["attribute"], str), typed(row["criterion"], str)
    return Score(*names, typed(row["score"], float), typed(row["survived"], bool))
