"""A decision tree."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from types import MappingProxyType
from typing import Self

from inductdb import limits
from inductdb.models.attributes import Attribute
from inductdb.models.cells import cells_of, simplify
from inductdb.models.conditions import Condition, condition_records, condition_text, read_condition
from inductdb.models.first_match import FirstMatch
from inductdb.models.flowchart import Arrow, Box
from inductdb.models.layout import LINE_WIDTH, condition_phrases, wrap_phrases
from inductdb.models.model import Listing
from inductdb.models.monotone import pool_by_majority
from inductdb.models.node import CriterionScore, Node
from inductdb.models.records import Record, Records, check_type, group_by, read_numbers
from inductdb.models.tasks import Task
from inductdb.sql_text import Value, literal
from inductdb.wording import how_many


@dataclass(frozen=True)
class Tree(FirstMatch):
    """Nodes are numbered from 1 in reading order. A row that no branch takes gets no answer."""

    kind, noun, part = "tree", "tree", "node"
    units = "leaf", "leaves"
    made_by, learner_noun = "LEARN TREE", "tree learner"
    example = "LEARN TREE FROM robots"
    tables = MappingProxyType({"nodes": ("node",), "branches": ("node", "position"), "scores": ("node", "position")})
    listing = Listing("nodes", "node", hidden=("counts", "shares"))

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Task, root: Node) -> Self:
        """Return the tree that has this root, with its nodes numbered."""
        numbers = count(1)

        def renumber(node: Node) -> Node:
            number = next(numbers)
            return replace(node, number=number, children=tuple(map(renumber, node.children)))

        return cls(attributes, target, renumber(root))

    @classmethod
    def constant(cls, attributes: tuple[Attribute, ...], target: Task, answer: Value) -> Self:
        return cls.of(attributes, target, Node((), answer))

    @property
    def flat_rules(self) -> tuple[Node, ...]:
        """Each rule has one set or interval for each term. Branches never overlap, so the order does not matter."""
        paths = [(path, leaf) for path, leaf in self.root.paths() if leaf.decides]
        cells = cells_of((path for path, _ in paths), self.attributes)
        return tuple(
            Node(simplify(path, cells), leaf.label, number=leaf.number, counts=leaf.counts) for path, leaf in paths
        )

    def exceptions(self) -> dict[int, list[Condition]]:
        return {}

    def reestimate(self, fixed: Container[int] = ()) -> Self:
        """Leaves that share an estimate, as those of one rule do, go on sharing one. The `fixed` leaves keep theirs."""
        target = self.target
        if not target.predicts_number:
            return self
        counts_by_estimate = defaultdict(list)
        for leaf in self.leaves:
            if leaf.number not in fixed:
                counts_by_estimate[leaf.label].append(leaf.counts or target.empty_counts)
        pools = {estimate: target.pool_counts(counts) for estimate, counts in counts_by_estimate.items()}
        new_estimates = {old: target.best_answer(counts) for old, counts in pools.items() if target.total(counts)}

        def update(node: Node) -> Node:
            return node if node.number in fixed else replace(node, label=new_estimates.get(node.label, node.label))

        return self._map_nodes(update)

    def make_monotone(self, trends: Mapping[str, int]) -> Self:
        """Return the tree with the estimates of some small leaves changed, so that it follows the trends."""
        leaves = pool_by_majority(self.flat_rules, self.with_trends(trends), self.target)
        labels = {leaf.number: leaf.label for leaf in leaves}
        return self._map_nodes(lambda node: replace(node, label=labels.get(node.number, node.label)))

    @property
    def empty_leaves(self) -> int:
        """The number of leaves that no training row reaches. It is 0 if the whole tree has no rows."""
        return 0 if self._is_empty(self.root) else sum(map(self._is_empty, self.leaves))

    def _is_empty(self, node: Node) -> bool:
        return node.counts is not None and not self.target.total(node.counts)

    # Text

    def keys_within(self, depth: int) -> list[int]:
        return [node.number for node in self.root.walk(depth)]

    def text(self, depth: int | None = None) -> str:
        return "\n".join([*self._requires_text(), *self._subtree_lines(self.root, "", "", depth)])

    def compact_text(self) -> str:
        """Leave out the branches that no training row reaches, and say how many rows reach no leaf."""
        pruned = replace(self, root=self._without_empty_branches(self.root))
        lines = [pruned.text()]
        if n_hidden := self.size - pruned.size:
            leaves = how_many(n_hidden, *self.units)
            lines.append(
                f"-- folded away: {leaves} that no row reaches; SHOW MODEL with DEPTH {self.root.height} has all"
            )
        if self.root.counts and all(leaf.counts for leaf in self.leaves):
            n_answered = sum(self.target.total(leaf.counts or ()) for leaf in self.leaves)
            n_unanswered = self.target.total(self.root.counts) - n_answered
            if n_unanswered > 0:
                lines.append(f"-- unknown, since no branch takes them: {how_many(n_unanswered, 'row')}")
        return "\n".join(lines)

    def _without_empty_branches(self, node: Node) -> Node:
        reached = [child for child in node.children if not self._is_empty(child)]
        return replace(node, children=tuple(map(self._without_empty_branches, reached))) if reached else node

    def shares_text(self, node: Node) -> str:
        """Return the classes that a node's `shares` allow, the likeliest first."""
        shares = sorted(zip(node.shares or (), self.target.values, strict=False), key=lambda pair: -pair[0])
        return ", ".join(f"{literal(label)} {share:.0%}" for share, label in shares if share)

    def _subtree_lines(self, node: Node, prefix: str, indent: str, depth: int | None) -> Iterator[str]:
        """Yield the text of a subtree. `prefix` begins its first line and `indent` the others. The root has neither."""
        opening = f"{prefix}[{node.number}]"
        phrases = condition_phrases(node.condition, opening) or [f"{opening} {'TRUE' if prefix else 'all rows'}"]
        shows_children = bool(node.children) and depth != 0
        phrases += self._remarks(node, shows_children)
        yield from wrap_phrases(phrases, LINE_WIDTH, indent + ("│   " if shows_children else "    "))
        if not shows_children:
            return
        child_depth = None if depth is None else depth - 1
        for child in node.children:
            corner, bar = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
            yield from self._subtree_lines(child, indent + corner, indent + bar, child_depth)

    def _remarks(self, node: Node, shows_children: bool) -> list[str]:
        """Return what follows a node's condition: a leaf's answer, or the rows and hidden leaves of an inner node."""
        if not node.children:
            answer = "unknown" if node.label is None else literal(node.label)
            shares = f"; by the rules {self.shares_text(node)}" if node.shares else ""
            return [f"→ {answer}  ({self.target.describe(node)}{shares})"]
        rows = None if node.counts is None else how_many(self.target.total(node.counts), "row")
        if shows_children:
            return [f" ({rows})"] if rows else []
        leaves = how_many(sum(descendant.decides for descendant in node.walk()), *self.units)
        return [f"…  ({rows}, {leaves} folded)" if rows else f"…  ({leaves} folded)"]

    def flowchart(self) -> Iterator[Box | Arrow]:
        for node in self.root.walk():
            name = f"n{node.number}"
            if node.children:
                yield Box(name, (f"[{node.number}] {node.tested}",), "question")
            else:
                yield self._answer_box(name, node)
            for child in node.children:
                yield Arrow(name, f"n{child.number}", condition_text(child.condition))

    # Storage

    def records(self) -> Records:
        records: Records = {"nodes": [], "branches": [], "scores": []}
        parents = {child.number: node.number for node in self.root.walk() for child in node.children}
        for node in self.root.walk():
            key, term = {"node": node.number}, node.tested
            records["nodes"].append(
                {
                    **key,
                    "parent": parents.get(node.number),
                    "attribute": term and (term.column or str(term)),
                    **self._node_record(node),
                    "shares": node.shares and list(node.shares),
                }
            )
            records["branches"] += condition_records(key, node.condition)
            for position, score in enumerate(node.scores, 1):
                records["scores"].append({**key, "position": position, **vars(score)})
        return records

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        child_rows = group_by(records["nodes"], "parent")
        test_rows, score_rows = group_by(records["branches"], "node"), group_by(records["scores"], "node")
        attributes_by_name = {attribute.name: attribute for attribute in attributes}
        read_node = target.node_reader(records)

        def read_subtree(row: Record, depth: int) -> Node:
            if depth > limits.TREE_DEPTH:
                raise ValueError("the tree is too deep")
            number = row["node"]
            return replace(
                read_node(number, row),
                condition=read_condition(test_rows[number], attributes_by_name),
                # Popping reads each row once, even if a damaged file repeats a number.
                children=tuple(read_subtree(child, depth + 1) for child in child_rows.pop(number, [])),
                shares=read_numbers(row["shares"], float, len(target.values)),
                scores=tuple(map(_read_score, score_rows[number])),
            )

        return cls.of(attributes, target, read_subtree(child_rows[None][0], 0))


def _read_score(row: Record) -> CriterionScore:
    return CriterionScore(
        check_type(row["attribute"], str),
        check_type(row["criterion"], str),
        check_type(row["score"], float),
        check_type(row["survived"], bool),
    )
