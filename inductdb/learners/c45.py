"""C4.5, Release 8: grow by gain ratio, then prune by estimated errors, with subtree raising."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.gains import Table, deal, fill_keys, rate_tests
from inductdb.learners.options import C45Options
from inductdb.learners.thresholds import threshold_between
from inductdb.models import Condition, Node, Term, Test, Tree
from inductdb.models.conditions import membership
from inductdb.work import Work

_NEAR = 1e-3  # Release 8's allowance when it compares gains, or training errors
_SLACK = 0.1  # and the estimated errors that a smaller tree may add


class _Rows(NamedTuple):
    """The rows at a node. One whose tested value was missing is here only in part."""

    places: Ints
    weights: Floats


@dataclass
class _Node:
    totals: Floats  # of each class
    attribute: int = -1
    threshold: float = math.nan
    routes: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # each nominal value's branch
    cut: int = -1  # the last rank that goes left
    children: list["_Node"] = field(default_factory=list)
    errors: float = 0.0  # of the whole subtree: first on its training rows, then as estimated


def fit(examples: Examples, options: C45Options, work: Work) -> Tree:
    grower = _Grower(examples, options, work)
    rows = _Rows(np.arange(len(examples)), examples.class_weights[examples.labels])
    root = grower.grown(rows, 0)
    grower.prune(root, rows)
    return Tree.of(examples.attributes, examples.target, grower.spelt(root, (), 0))


class _Grower:
    def __init__(self, examples: Examples, options: C45Options, work: Work) -> None:
        self._examples, self._options, self._work = examples, options, work
        self._classes = len(examples.target.values)
        self._distinct = [np.unique(values[~np.isnan(values)]) for values in examples.values]
        # NaN sorts last, so a missing value gets the rank after all others.
        ranks = [np.searchsorted(*pair).astype(np.int32) for pair in zip(self._distinct, examples.values, strict=True)]
        sizes = np.array(list(map(len, self._distinct)))
        nominal = np.array([attribute.nominal for attribute in examples.attributes])
        self._table = Table(
            np.array(ranks), sizes, nominal, examples.labels, np.empty((2, self._classes)), options.small
        )
        many_valued = nominal & (sizes >= 0.3 * len(examples))
        self._in_average = ~many_valued | many_valued.all()
        self._deviations = NormalDist().inv_cdf(1 - options.confidence)
        self._settled = 0.0

    def grown(self, rows: _Rows, depth: int) -> _Node:
        self._work.advance(self._settled / len(self._examples))
        node = _Node(self._totals(rows))
        total = node.totals.sum()
        node.errors = total - node.totals.max()
        if (
            node.errors < _NEAR
            or total < 2 * self._options.small
            or depth == limits.TREE_DEPTH
            or not self._choose(node, rows)
        ):
            self._settled += total
            return node
        children = [self.grown(part, depth + 1) for part in self._parts(node, rows)]
        if (errors := sum(child.errors for child in children)) < node.errors - _NEAR:
            node.children, node.errors = children, errors
        return node

    def _totals(self, rows: _Rows) -> Floats:
        return np.bincount(self._examples.labels[rows.places], rows.weights, self._classes)  # type: ignore[return-value]

    def _choose(self, node: _Node, rows: _Rows) -> bool:
        """Give the node the test with the best gain ratio among those of at least average gain."""
        attributes = len(self._distinct)
        keys = np.empty((attributes, len(rows.places)), dtype=np.int64)
        fill_keys(self._table, rows.places, keys)
        keys.sort(axis=1)
        rates, gaps = np.full((2, attributes), np.nan), np.zeros((attributes, 2), dtype=np.int64)
        rate_tests(self._table, rows.places, rows.weights, keys, rates, gaps)
        gains, ratios = rates
        averaged = gains[self._in_average & (gains == gains)]
        if not len(averaged):
            return False
        ratios = np.where(gains >= averaged.sum() / len(averaged) - _NEAR, ratios, 0)
        best = node.attribute = int(ratios.argmax())
        values = self._distinct[best]
        if self._table.nominal[best]:
            present = np.unique(keys[best] >> 32)
            present = present[present < len(values)]
            node.routes = np.full(len(values) + 1, -1)
            node.routes[present] = np.arange(len(present))
        elif ratios[best] > 0:
            low, high = gaps[best]
            domain = self._examples.attributes[best].domain
            node.threshold = threshold_between(values[low], values[high], domain, values[low:high])
            node.cut = int(np.searchsorted(values, node.threshold, "right")) - 1
        return bool(ratios[best] > 1e-9) and (len(node.routes) > 0 or gaps[best, 0] <= node.cut < gaps[best, 1])

    def _parts(self, node: _Node, rows: _Rows) -> list[_Rows]:
        """The rows of each branch. One that no branch takes is shared out as the others are."""
        count = int(node.routes.max()) + 1 if len(node.routes) else 2
        branches, shares = np.empty(len(rows.places), dtype=np.int64), np.zeros(count)
        unrouted = deal(self._table, node.attribute, node.cut, node.routes, rows.places, rows.weights, branches, shares)
        parts = []
        for branch in range(count):
            own = branches == branch
            if unrouted and shares[branch]:
                weights = np.where(own, rows.weights, rows.weights * shares[branch])
                own |= branches < 0
                parts.append(_Rows(rows.places[own], weights[own]))
            else:
                parts.append(_Rows(rows.places[own], rows.weights[own]))
        return parts

    def prune(self, node: _Node, rows: _Rows) -> None:
        self._work.check()
        node.totals = self._totals(rows)
        as_leaf = self._estimate(node.totals)
        if not node.children:
            node.errors = as_leaf
            return
        for child, part in zip(node.children, self._parts(node, rows), strict=True):
            self.prune(child, part)
        node.errors = sum(child.errors for child in node.children)
        largest = max(node.children, key=lambda child: child.totals.sum())
        raised = self._estimate_with(largest, rows)
        if as_leaf <= min(node.errors, raised) + _SLACK:
            node.children, node.errors = [], as_leaf
        elif raised <= node.errors + _SLACK:
            vars(node).update(vars(largest))
            self.prune(node, rows)

    def _estimate_with(self, node: _Node, rows: _Rows) -> float:
        if not node.children:
            return self._estimate(self._totals(rows))
        return sum(map(self._estimate_with, node.children, self._parts(node, rows)))

    def _estimate(self, totals: Floats) -> float:
        counts = totals.tolist()
        rows = sum(counts)
        return self._upper_errors(rows, rows - max(counts)) if rows > 1e-9 else 0.0

    def _upper_errors(self, rows: float, errors: float) -> float:
        """The upper limit of a leaf's errors at the chosen confidence."""
        if errors < 1:
            faultless: float = rows * (1 - self._options.confidence ** (1 / rows))
            return faultless + errors * (self._upper_errors(rows, 1) - faultless)
        if errors + 0.5 >= rows:
            return max(rows, errors)
        z, rate = self._deviations, (errors + 0.5) / rows
        spread = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
        return rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)

    def spelt(self, node: _Node, condition: Condition, fallback: int) -> Node:
        label = int(node.totals.argmax()) if node.totals.any() else fallback
        value = self._examples.target.values[label]
        children = [self.spelt(child, (), label) for child in node.children]
        # Sibling leaves of one class become one branch.
        groups: dict[object, list[int]] = {}
        for branch, child in enumerate(children):
            groups.setdefault(branch if child.children else (child.label,), []).append(branch)
        if len(groups) < 2:
            return Node(condition, children[0].label if children else value)
        heaviest = max(range(len(children)), key=lambda branch: node.children[branch].totals.sum())
        branches = (
            Node(self._condition(node, own, heaviest), children[own[0]].label, children[own[0]].children)
            for own in groups.values()
        )
        return Node(condition, value, tuple(branches))

    def _condition(self, node: _Node, own: list[int], heaviest: int) -> Condition:
        """The test for some of a node's branches. The heaviest takes missing and unseen values too."""
        attribute = self._examples.attributes[node.attribute]
        term, catches = Term.of(attribute.name), heaviest in own
        if not attribute.nominal:
            return (Test(term, ">" if own[0] else "<=", (attribute.value_at(node.threshold),), catches),)
        routes = node.routes[:-1]
        named = self._distinct[node.attribute][(np.isin(routes, own) != catches) & (routes >= 0)]
        return membership(term, tuple(attribute.values[int(each)] for each in named), negated=catches, or_null=catches)
