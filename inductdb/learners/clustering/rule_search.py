"""Searches for an ordered list of rules whose groups lie close to their means.

While the means stand still, each row gains a known amount by passing a rule: its distance to the mean that it would
get from the later rules, less its distance to this rule's mean. The best test is the one whose rows gain most in all,
which the shared split search finds from a histogram. Moving the means then lowers the distance further.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.index import Ees
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.kmeans import Partition, kmeans_runs, partition_of, relative_distances, total_distance
from inductdb.learners.clustering.space import Space
from inductdb.search.additive_tests import AdditiveTests
from inductdb.search.binned_tests import Conjunction, passing_rows
from inductdb.work import Work

_MAX_TURNS = 8  # of moving the rules and the means. The search nearly always settles sooner.


class _RuleList(NamedTuple):
    """Rule k gives group k, and the ELSE gives the last group."""

    rules: list[Conjunction]
    partition: Partition
    score: float  # the distance that the groups explain, less the cost of the tests; -inf if a group is too small


class RuleSearch:
    def __init__(self, ees: Ees, space: Space) -> None:
        self._ees, self._space = ees, space
        self._all_rows = np.ones(len(space.points), dtype=np.bool_)
        self._attributes = np.arange(len(ees.bins))
        self._passing = cache(partial(passing_rows, ees))

    def best_rules(
        self, n_groups: int, known_means: Floats | None, rng: np.random.Generator, work: Work
    ) -> list[Conjunction]:
        """Return the rules before the ELSE. They are too few if no more groups can be told apart.

        The search starts from the known means of the groups, or else from those of k-means.
        """
        sample = self._space.sample(tuning.KMEANS_ROWS, rng)
        if known_means is None:
            starts = kmeans_runs(sample, n_groups, tuning.KMEANS_RUNS, rng)[: tuning.STARTS]
        else:
            starts = [partition_of(sample, relative_distances(sample, known_means).round(9).argmin(axis=0), n_groups)]
        # Where k-means leaves next to no distance, a test must still save something.
        share_left = max(1 - starts[0].explained / (total_distance(sample) or 1), 0.01)
        self._set_costs(tuning.TEST_COST * share_left * total_distance(self._space) / n_groups, n_groups)
        found = []
        for number, start in enumerate(starts):
            means = start.means
            for _ in range(tuning.REBUILDS):
                work.advance(number / len(starts))
                found.append(self._refined(self._completed(self._built(means), n_groups, rng)))
                means = found[-1].partition.means
        return max(found, key=lambda each: (len(each.rules), round(each.score, 6))).rules

    def _set_costs(self, test_cost: float, n_groups: int) -> None:
        def penalties(attribute: int) -> Floats:
            if not self._ees.nominal[attribute]:
                by_count = np.zeros(self._ees.n_bins[attribute])
            else:
                by_count = np.maximum(np.arange(tuning.MAX_LISTED_VALUES + 1) - 1, 0)
            for_missing = np.array([0.0, 1.0])[:, None]
            return np.stack([test_cost * (1 + tuning.VALUE_COST * (by_count + for_missing))] * 2)

        self._test_cost = test_cost
        n_rows = len(self._all_rows)
        self._min_rows = max(min(round(tuning.MIN_GROUP_SHARE * n_rows), n_rows // (4 * n_groups)), 1)
        self._tests = AdditiveTests(self._ees, penalties, self._min_rows)

    # Lists

    def _built(self, means: Floats) -> _RuleList:
        """Build a list from the top. Each remaining group tries a rule, and the one that errs least comes next."""
        distances, rules = self._weighted_distances(means), []
        groups, reaching = list(range(len(means))), self._all_rows
        while len(groups) > 1:
            nearest, second = np.partition(distances[groups], 1, axis=0)[:2]
            candidates = []
            for group in groups:
                gains = np.where(distances[group] == nearest, second, nearest) - distances[group]
                rule = self._improved((), reaching, gains, n_passes=1)
                taken = reaching & self._covered(rule)
                if rule and (reaching & ~taken).sum() >= self._min_rows:
                    regret = np.maximum(gains[reaching], 0).sum() - gains[taken].sum() + self._test_cost * len(rule)
                    candidates.append((round(regret, 6), group, rule))
            if not candidates:
                break
            _, group, rule = min(candidates)
            rules.append(rule)
            groups.remove(group)
            reaching = reaching & ~self._covered(rule)
        return self._scored(rules)

    def _completed(self, found: _RuleList, n_groups: int, rng: np.random.Generator) -> _RuleList:
        """While there are too few groups, add the best rule that takes one half of a group."""
        while len(found.rules) + 1 < n_groups:
            groups, longer = found.partition.groups, []
            own_distances = self._own_distances(found.partition)
            for group in range(len(found.rules) + 1):
                halves = kmeans_runs(self._space.take(np.flatnonzero(groups == group)), 2, 1, rng)[0]
                for distances in self._weighted_distances(halves.means):
                    rule = self._improved((), groups >= group, own_distances - distances)
                    longer.append(self._scored([*found.rules[:group], rule, *found.rules[group:]]))
            best = max(longer, key=lambda each: round(each.score, 6))
            if best.score == -np.inf:
                break
            found = best
        return found

    def _refined(self, found: _RuleList) -> _RuleList:
        """Take turns at improving each rule and at moving the means, for as long as that helps."""
        for _ in range(_MAX_TURNS):
            rules, distances = list(found.rules), self._weighted_distances(found.partition.means)
            # The last rule is improved first, since a rule cannot change which rows reach an earlier one.
            later_distances = distances[-1]
            for group in reversed(range(len(rules))):
                reaching = found.partition.groups >= group
                rules[group] = self._improved(rules[group], reaching, later_distances - distances[group])
                later_distances = np.where(self._covered(rules[group]), distances[group], later_distances)
            improved = found if rules == found.rules else self._scored(rules)
            if improved.score <= found.score + 1e-9:
                break
            found = improved
        return found

    def _scored(self, rules: list[Conjunction]) -> _RuleList:
        groups = np.full(len(self._all_rows), len(rules))
        for group in reversed(range(len(rules))):
            groups[self._covered(rules[group])] = group
        partition = partition_of(self._space, groups, len(rules) + 1)
        if np.bincount(groups, minlength=len(rules) + 1).min() < self._min_rows:
            return _RuleList(rules, partition, -np.inf)
        return _RuleList(rules, partition, partition.explained - self._test_cost * sum(map(len, rules)))

    def _weighted_distances(self, means: Floats) -> Floats:
        """They are rounded to multiples of 2^-20, so that their sums are exact and a tie is a tie on every machine."""
        distances: Floats = np.rint(relative_distances(self._space, means) * (self._space.weights * 2**20)) / 2**20
        return distances

    def _own_distances(self, partition: Partition) -> Floats:
        return self._weighted_distances(partition.means)[partition.groups, np.arange(len(partition.groups))]

    # Single rules

    def _improved(self, rule: Conjunction, reaching: Mask, gains: Floats, n_passes: int = 2) -> Conjunction:
        """Return a rule after each test in turn has been replaced by the best one, dropped, or added."""
        tests = list(rule)
        for _ in range(n_passes):
            before, place = list(tests), 0
            while place < tuning.MAX_TESTS:
                is_new = place == len(tests)
                others = tests[:place] + tests[place + 1 :]
                rows = np.flatnonzero(reaching & self._covered(tuple(others)))
                found = self._tests.best(rows, gains[rows], self._attributes)
                if found and (not others or found.gain > gains[rows].sum()):
                    tests[place : place + 1] = [found.test]
                    place += 1
                elif is_new or not others:
                    break
                else:
                    del tests[place]
            if tests == before:
                break
        return tuple(tests)

    def _covered(self, rule: Conjunction) -> Mask:
        covered = self._all_rows
        for test in rule:
            covered = covered & self._passing(test)
        return covered
