"""A tree grown on the rows with the rules' own tests, until the rules agree on the rows of each leaf."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Ints, Words
from inductdb.ees.bitmaps import bitmap_of, build_bitmaps
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.branching import Brancher, Split, Subproblem
from inductdb.learners.aqdt.counting import NO_GAIN, best_test, new_counter, rate_tests
from inductdb.learners.aqdt.lef import Ranking
from inductdb.learners.aqdt.rules import netted, within
from inductdb.learners.common.pruning import Prunable
from inductdb.models import Score, Test
from inductdb.work import Work

_COST_ALONE = (("cost", 0.0),)


class Search(NamedTuple):
    """Of its most informative tests, a node takes that below which a nearly greedy tree does best."""

    tries: int  # how many tests it tries so
    detours: int  # from the most informative test, on each path of such a tree
    price: float  # of a leaf, in errors


GREEDY = Search(1, 0, 0.0)


@dataclass(eq=False)
class Grown:
    problem: Subproblem
    split: Split | None = None
    children: list["Grown"] = field(default_factory=list)


class Grower:
    def __init__(self, brancher: Brancher, work: Work) -> None:
        self._brancher, self._work = brancher, work
        rows, classes = brancher.rows, len(brancher.labels)
        self._tests = _own_tests(brancher)
        self._terms = np.array([term for term, _ in self._tests], dtype=np.int64)
        no_codes = np.empty((0, len(rows.verdicts)), dtype=np.int32)
        layout, self._row_bits = build_bitmaps(no_codes, np.empty(0, dtype=np.int64), rows.verdicts, classes)
        self._words, everyone = len(layout.all_rows), np.arange(len(rows.verdicts))
        passing = np.zeros((self._words, len(self._tests)), dtype=np.uint64)
        for place, (term, mask) in enumerate(self._tests):
            passing[:, place] = self._bitmap(brancher.rows_in(everyone, term, mask))
        # A class with a prior of 0 still counts towards the fidelity, so its rows must still be parted.
        loads = brancher.counts(everyone) * np.maximum(brancher.factors, tuning.TRACE)
        self._scale = len(everyone) / (loads.sum() or 1)
        weights = self._scale * loads / np.maximum(np.bincount(rows.verdicts, minlength=classes), 1)
        self._counter = new_counter(passing, layout.class_start, weights, tuning.BREADTH)
        self.effort = passing.size + tuning.WORDS_PER_RATING * len(self._tests)  # of rating all tests at one node

    def grow(self, problem: Subproblem, search: Search, paths: dict[int, int]) -> Prunable[Grown]:
        """`paths` has the cells that lead here, for each term that was tested on the way."""
        self._work.check()
        brancher, node, price = self._brancher, Grown(problem), search.price
        errors = brancher.errors(problem)
        below: list[Prunable[Grown]] = []
        lost = 0.0
        if errors > price * tuning.SPARE_GROWTH and not problem.at_depth_limit:
            node.split = self._split(problem, search if errors > price else GREEDY, paths)
        if node.split:
            term, _, branches = node.split
            below = [self.grow(each, search, paths | {term: paths.get(term, -1) & mask}) for mask, each in branches]
            node.children = [each.node for each in below]
            if brancher.plan.legal_only:
                strays = brancher.rows_in(problem.rows, term, brancher.cells[term].everything & ~brancher.allowed(term))
                lost = float(brancher.counts(strays)[:-1].sum())
        return Prunable(node, errors, below, brancher.plan.max_leaves, lost)

    def _split(self, problem: Subproblem, search: Search, paths: dict[int, int]) -> Split | None:
        brancher, counter = self._brancher, self._counter
        counter.rows[0] = self._bitmap(problem.rows)
        rate_tests(counter, 0)
        ranked: Ints = np.argsort(-counter.gains, kind="stable")[: np.count_nonzero(counter.gains != NO_GAIN)]
        ranked, scores = self._steered(problem, ranked)
        if not len(ranked):
            return None
        tries, detours, price = search
        best = best_test(counter, ranked[:tries], price * self._scale, detours) if tries > 1 else ranked[0]
        term, passing = self._tests[best]
        if not brancher.plan.compact:
            return Split(term, scores, brancher.branches(problem, term))
        branches, allowed = [], brancher.allowed(term)
        if not paths.get(term, -1) & brancher.cells[term].missing:
            allowed &= brancher.cells[term].present  # so that no branch speaks of a missing value again
        for mask in filter(None, (allowed & passing, allowed & ~passing)):
            rules = within(problem.rules, term, mask & paths.get(term, -1))
            branches.append((mask, Subproblem(rules, brancher.rows_in(problem.rows, term, mask), problem.depth + 1)))
        return Split(term, scores, branches)

    def _steered(self, problem: Subproblem, ranked: Ints) -> tuple[Ints, tuple[Score, ...]]:
        """The tests of the terms that survive the user's LEF, or else of the cheapest that the rules here need."""
        brancher, plan = self._brancher, self._brancher.plan
        if plan.compact and not plan.lef and not plan.costs:
            return ranked, ()
        problem = problem._replace(rules=netted(problem.rules, brancher.cells))
        candidates = sorted(set(brancher.candidates(problem)).intersection(self._terms[ranked].tolist()))
        if not candidates:
            return ranked[:0], ()
        terms, scores = Ranking(problem.rules, brancher.cells, plan.costs).survivors(
            candidates, plan.lef or _COST_ALONE
        )
        return ranked[np.isin(self._terms[ranked], terms)], scores

    def _bitmap(self, rows: Ints) -> Words:
        return bitmap_of(self._row_bits[rows], self._words)


def _own_tests(brancher: Brancher) -> list[tuple[int, int]]:
    """Each test of the rules that can be measured, as its term and the cells that pass. An interval is two."""
    places = {each.term: term for term, each in enumerate(brancher.cells) if brancher.measurable[term]}
    tests = []
    for test in brancher.family.tests:
        sides = [test]
        if test.operator == "BETWEEN":
            sides = [
                Test(test.term, *each, test.or_null) for each in ((">=", test.operands[:1]), ("<=", test.operands[1:]))
            ]
        if test.term in places:
            tests += [(places[test.term], brancher.cells[places[test.term]].mask((side,))) for side in sides]
    # A test and its opposite part the rows alike.
    return list(
        {(term, min(mask, brancher.cells[term].everything ^ mask)): (term, mask) for term, mask in tests}.values()
    )
