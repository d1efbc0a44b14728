"""One step of AQDT-2: the rules and rows at a node, and how a test shares them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import UNKNOWN, predict, term_values
from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.aqdt.lef import Lef, Ranking, Rule, legal_values
from inductdb.learners.options import CRITERIA, MOST_LEAVES
from inductdb.models import RuleFamily, Score, Value
from inductdb.models.cells import Cells, cells_of

_TRACE = 1e-6  # the weight of a rule that gets no row right


@dataclass(frozen=True)
class Plan:
    """What the user wants of a tree."""

    lef: Lef = tuple((criterion, 0.0) for criterion in CRITERIA)
    compact: bool = True
    costs: Mapping[str, float] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    priors: Mapping[Value, float] = field(default_factory=dict)  # a share for every class, or none
    max_leaves: int = MOST_LEAVES


class Place(NamedTuple):
    """What reaches a node."""

    rules: list[Rule]
    rows: Ints
    depth: int


class Split(NamedTuple):
    term: int
    scores: tuple[Score, ...]
    branches: list[tuple[int, Place]]  # each with its cells


class Brancher:
    def __init__(self, family: RuleFamily, plan: Plan, examples: Examples | None) -> None:
        self.family, self.plan = family, plan
        order = {attribute.name: place for place, attribute in enumerate(family.attributes)}
        cells = cells_of((rule.condition for rule in family.rules), family.attributes).values()
        self.cells = sorted(cells, key=lambda each: (each.term.column is None, order[each.term.columns[0]]))
        self._measurable = [plan.without.isdisjoint(each.term.columns) for each in self.cells]
        target = family.target
        self._classes = {label: place for place, label in enumerate(target.values)}
        self._factors = np.ones(len(target.values))
        if plan.priors:
            shares = np.array(target.rows) / max(sum(target.rows), 1)
            self._factors = np.array([plan.priors[label] for label in target.values]) / np.where(shares, shares, 1)
        self.has_rows = examples is not None
        self._row_cells: list[Ints] = []
        self._verdicts, self._row_weights = np.empty(0, dtype=np.int64), np.empty(0)
        if examples is not None:
            self._row_cells = [_row_cells(each, examples) for each in self.cells]
            own = np.array([*(self._classes.get(label, UNKNOWN) for label in examples.target.values), UNKNOWN])
            self._verdicts = own[predict(family, examples)]
            self._row_weights = examples.stands_for[examples.labels] * self._factors[self._verdicts]

    def root(self) -> Place:
        rules = []
        for node in self.family.rules:
            assert node.label is not None
            masks = {term: cells.mask(node.condition) for term, cells in enumerate(self.cells)}
            untested = {term: mask for term, mask in masks.items() if mask != self.cells[term].everything}
            correct = self.family.outcome(node)[0]
            weight = (1 if correct is None else correct) * float(self._factors[self._classes[node.label]])
            if all(untested.values()):
                rules.append(Rule(node.number, node.label, untested, weight, weight + _TRACE, not node.condition))
        return Place(_reachable(rules), np.flatnonzero(self._verdicts != UNKNOWN), 0)

    def masses(self, place: Place) -> Floats:
        """How much of each class the rules would give here: by the rows, or where none comes, by their weights."""
        classes = len(self._classes)
        if len(place.rows) and (weights := self._row_weights[place.rows]).any():
            return np.bincount(self._verdicts[place.rows], weights, classes).astype(np.float64)
        masses = np.zeros(classes)
        for rule in place.rules:
            masses[self._classes[rule.label]] += rule.mass
        return masses

    def is_settled(self, place: Place) -> bool:
        return all(rule.label == place.rules[0].label for rule in place.rules)

    def candidates(self, place: Place) -> list[int]:
        """The terms that can be measured and could change the class."""
        terms = {term for rule in _decisive(place.rules) for term in rule.untested if self._measurable[term]}
        return sorted(terms) if place.depth < limits.TREE_DEPTH and not self.is_settled(place) else []

    def split(self, place: Place) -> Split | None:
        if not (candidates := self.candidates(place)):
            return None
        term, scores = Ranking(place.rules, self.cells, self.plan.costs).best(candidates, self.plan.lef)
        cells = self.cells[term]
        masks = [rule.untested.get(term, cells.everything) for rule in place.rules]
        values = legal_values(cells, masks)
        firsts = sum(value & -value for value in values)  # a cell of each, so that a count of bits counts values
        onward = [rule.past(term) for rule in place.rules]
        groups: list[tuple[int, list[int]]] = []  # cells, and the rules that they satisfy
        for value in filter(None, [*values, cells.unseen, cells.missing]):
            groups.append((value, [at for at, mask in enumerate(masks) if mask & value]))
        if self.plan.compact:
            keys = [_signature([onward[at] for at in satisfied]) for _, satisfied in groups]
            joined = join(cells, [value for value, _ in groups], keys)
            groups = [
                (mask, sorted({at for member in members for at in groups[member][1]})) for mask, members in joined
            ]
        branches = []
        row_cells = self._row_cells[term][place.rows] if len(place.rows) else place.rows
        for mask, satisfied in groups:
            rules = []
            for at in satisfied:
                share = (masks[at] & firsts & mask).bit_count() / max((masks[at] & firsts).bit_count(), 1)
                rules.append(onward[at] if share == 1 else onward[at].scaled(share or _TRACE))
            if rules:
                rows = place.rows[_as_flags(mask, cells.count)[row_cells]] if len(place.rows) else place.rows
                branches.append((mask, Place(_reachable(rules), rows, place.depth + 1)))
        return Split(term, scores, branches)


def join(cells: Cells, masks: Sequence[int], keys: Sequence[object]) -> list[tuple[int, list[int]]]:
    """Sets of cells with equal keys as one, with their places. Intervals join only their neighbours."""
    joined: list[tuple[int, list[int]]] = []
    homes: dict[object, int] = {}
    for place, (mask, key) in enumerate(zip(masks, keys, strict=True)):
        home = homes.get(key)
        if home is not None and (cells.nominal or adjacent(cells, joined[home][0], mask)):
            joined[home] = joined[home][0] | mask, [*joined[home][1], place]
        else:
            homes[key] = len(joined)
            joined.append((mask, [place]))
    return joined


def adjacent(cells: Cells, one: int, other: int) -> bool:
    one, other = one & cells.present, other & cells.present
    return not one or not other or bool((one << 1 | one >> 1) & other)


def _reachable(rules: list[Rule]) -> list[Rule]:
    """The rules up to the first that has nothing left to test."""
    return rules[: next((at + 1 for at, rule in enumerate(rules) if not rule.untested), len(rules))]


def _decisive(rules: list[Rule]) -> list[Rule]:
    """Without the rules that only repeat the class of a last one, which takes all rows anyway."""
    if not rules or rules[-1].untested:
        return rules
    end = len(rules) - 1
    while end and rules[end - 1].label == rules[-1].label:
        end -= 1
    return rules[:end]


def _signature(rules: list[Rule]) -> tuple[object, ...]:
    rules = _reachable(rules)
    fallback = [(rules[-1].label,)] if rules and not rules[-1].untested else []
    return *(rule.number for rule in _decisive(rules)), *fallback


def _as_flags(mask: int, count: int) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    packed = np.frombuffer(mask.to_bytes(count // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_)


def _row_cells(cells: Cells, examples: Examples) -> Ints:
    values = term_values(cells.term, examples)
    attribute = examples.attributes[examples.place[cells.term.columns[0]]]
    if cells.nominal:
        known = {point: place for place, point in enumerate(cells.points)}
        places = np.array([*(known.get(value, len(known)) for value in attribute.values), cells.count - 1])
        return places[np.where(np.isnan(values), -1, values).astype(np.intp)]
    points = np.array([attribute.position(point) for point in cells.points])
    places = np.searchsorted(points, values, "left") + np.searchsorted(points, values, "right")
    return np.where(np.isnan(values), cells.count - 1, places)
