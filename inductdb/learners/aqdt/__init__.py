"""AQDT-2: a tree made from rules. It is exact if that fits in the leaves allowed, and grown best first if not."""

from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from inductdb.ees.evaluate import counted
from inductdb.ees.examples import Examples
from inductdb.learners.aqdt.branching import Brancher, Place, Plan, Split, adjacent, join
from inductdb.learners.options import AqdtOptions
from inductdb.models import Node, RuleFamily, Tree
from inductdb.work import Work

_SPLITS_PER_LEAF = 3  # an exact tree is given up after this much work, though merging might still shrink it
_LEAST_SPLITS = 2000


class Conversion(NamedTuple):
    tree: Tree
    too_large: bool  # the exact tree did not fit
    unmeasured: bool  # some leaf lacks an attribute that it needs


class _Subtree(NamedTuple):
    node: Node
    leaves: int
    shape: object  # equal for subtrees that decide alike


class _TooLarge(Exception):
    pass


def fit(examples: Examples, options: AqdtOptions, work: Work) -> Tree:
    family = counted(options.rules.fit(examples, work), examples)
    return convert(family, Plan(compact=options.mode == "compact", max_leaves=options.max_leaves), examples, work).tree


def convert(family: RuleFamily, plan: Plan, examples: Examples | None, work: Work) -> Conversion:
    builder = _Builder(Brancher(family, plan, examples), work)
    try:
        root, too_large = builder.exact(builder.brancher.root(), plan.max_leaves), False
    except _TooLarge:
        root, too_large = builder.best_first(), True
    tree = Tree.of(family.attributes, family.target, root.node)
    mixed = any(leaf.shares for leaf in tree.leaves)
    unmeasured = mixed and not plan.without.isdisjoint(family.used)
    return Conversion(tree, too_large or (mixed and not unmeasured), unmeasured)


@dataclass
class _Bud:
    """A node of a tree that is growing best first."""

    place: Place
    split: Split | None = None
    children: list["_Bud"] | None = None


class _Builder:
    def __init__(self, brancher: Brancher, work: Work) -> None:
        self.brancher = brancher
        self._plan = brancher.plan
        self._work = work
        self._splits_left = max(_SPLITS_PER_LEAF * self._plan.max_leaves, _LEAST_SPLITS)
        self._shapes: dict[object, int] = {}

    def exact(self, place: Place, most_leaves: int) -> _Subtree:
        self._work.check()
        split = self.brancher.split(place)
        if split is None:
            return self._leaf(place)
        self._splits_left -= 1
        children: list[_Subtree] = []
        sizes: dict[object, int] = {}
        for _, below in split.branches:
            # A child as large as an elder may yet merge with it.
            room = max([most_leaves - sum(sizes.values()), *sizes.values()])
            children.append(self.exact(below, room))
            sizes[children[-1].shape if self._plan.compact else len(sizes)] = children[-1].leaves
            if sum(sizes.values()) > most_leaves or self._splits_left < 0:
                raise _TooLarge
        subtree = self._fork(place, split, children)
        if subtree.leaves > most_leaves:
            raise _TooLarge
        return subtree

    def best_first(self) -> _Subtree:
        root = _Bud(self.brancher.root())
        queue: list[tuple[float, int, _Bud]] = []
        serial = count()

        def offer(bud: _Bud) -> None:
            if (wrong := self._wrong(bud.place)) and (split := self.brancher.split(bud.place)):
                bud.split = self._folded(split, self._plan.max_leaves)
                set_right = wrong - sum(self._wrong(below) for _, below in bud.split.branches)
                # A split that sets nothing right may open the way for one that does.
                heappush(queue, (-set_right - 0.1 * wrong, next(serial), bud))

        offer(root)
        room = self._plan.max_leaves - 1
        while queue and room:
            self._work.check()
            bud = heappop(queue)[2]
            assert bud.split
            bud.split = self._folded(bud.split, room + 1)
            if len(bud.split.branches) <= room + 1:
                room -= len(bud.split.branches) - 1
                bud.children = [_Bud(below) for _, below in bud.split.branches]
                for child in bud.children:
                    offer(child)
        return self._grown(root)

    def _grown(self, bud: _Bud) -> _Subtree:
        if bud.split is None or bud.children is None:
            return self._leaf(bud.place)
        return self._fork(bud.place, bud.split, list(map(self._grown, bud.children)))

    def _wrong(self, place: Place) -> float:
        masses = self.brancher.masses(place)
        return float(masses.sum() - masses.max()) if len(place.rows) or not self.brancher.has_rows else 0.0

    def _folded(self, split: Split, most: int) -> Split:
        """A split whose branches that no row reaches, and then its lightest, have joined a neighbour."""
        cells, branches = self.brancher.cells[split.term], list(split.branches)

        def load(place: Place) -> float:
            return len(place.rows) if self.brancher.has_rows else sum(rule.mass for rule in place.rules)

        for place in sorted((below for _, below in branches), key=load):
            at = next((at for at, (_, below) in enumerate(branches) if below.rules is place.rules))
            mask, place = branches[at]
            if load(place) and len(branches) <= most:
                break
            numbers = {rule.number for rule in place.rules}
            hosts = [
                i
                for i, (other, _) in enumerate(branches)
                if i != at and (cells.nominal or adjacent(cells, mask, other))
            ]
            if hosts:
                host = min(hosts, key=lambda i: len(numbers ^ {rule.number for rule in branches[i][1].rules}))
                cells_there, there = branches[host]
                branches[host] = (cells_there | mask, there._replace(rows=np.concatenate([there.rows, place.rows])))
                del branches[at]
        return split._replace(branches=branches)

    def _leaf(self, place: Place) -> _Subtree:
        node = self._labelled(place)
        if self.brancher.is_settled(place):
            return _Subtree(node, 1, (node.label,))
        return _Subtree(replace(node, shares=self._shares([place])), 1, (node.label,))

    def _labelled(self, place: Place) -> Node:
        if not place.rules:
            return Node((), None)
        if self.brancher.is_settled(place):
            return Node((), place.rules[0].label)
        target = self.brancher.family.target
        return Node((), target.values[self.brancher.masses(place).argmax()])

    def _fork(self, place: Place, split: Split, children: list[_Subtree]) -> _Subtree:
        cells = self.brancher.cells[split.term]
        branches = [(mask, child) for (mask, _), child in zip(split.branches, children, strict=True)]
        if self._plan.compact:
            joined = join(cells, [mask for mask, _ in branches], [child.shape for child in children])
            branches = [(mask, self._as_one(split, children, members)) for mask, members in joined]
        if len(branches) == 1 and (branches[0][0] == cells.everything or not branches[0][1].node.children):
            return branches[0][1]
        nodes = tuple(replace(child.node, condition=cells.condition(mask)) for mask, child in branches)
        shape = split.term, *((mask, child.shape) for mask, child in branches)
        node = replace(self._labelled(place), children=nodes, scores=split.scores)
        return _Subtree(
            node, sum(child.leaves for _, child in branches), self._shapes.setdefault(shape, len(self._shapes))
        )

    def _as_one(self, split: Split, children: list[_Subtree], members: list[int]) -> _Subtree:
        """Equal subtrees as one. Leaves that are unsure pool their shares."""
        first = children[members[0]]
        if first.node.children or not any(children[each].node.shares for each in members):
            return first
        shares = self._shares([split.branches[each][1] for each in members])
        return first._replace(node=replace(first.node, shares=shares))

    def _shares(self, places: list[Place]) -> tuple[float, ...]:
        masses = np.sum([self.brancher.masses(place) for place in places], axis=0)
        return tuple((masses / (masses.sum() or 1)).tolist())
