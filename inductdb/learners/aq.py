"""AQ: each class is covered by rules that generalise from seed rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import matches
from inductdb.ees.examples import Examples, Mask
from inductdb.ees.index import Cuts, Ees
from inductdb.learners.covering import cuts_of, ended
from inductdb.learners.options import AqOptions
from inductdb.learners.selectors import condition_of
from inductdb.learners.stars import Complex, Limit, Space
from inductdb.models import Node, RuleFamily
from inductdb.work import Work

_CODES = 64
_EARNED = 0.75  # rows that a pattern must set right for each of its conditions
_LEAST_SHARE = 0.003  # of its class, that a pattern must gain
_SEEDS = 3  # stars for each rule
_PATIENCE = 2  # steps of a star, and rules of a class, that may gain nothing before the search ends


def quality(p: float, n: float, positives: float, negatives: float) -> float:
    """Michalski's Q with w = 0.5, of a rule that covers p of the positives and n of the negatives."""
    if not p:
        return -1.0
    gain = (p / (p + n) - positives / (positives + negatives)) * (positives + negatives) / negatives
    return float((p / positives * gain) ** 0.5) if gain > 0 else gain


class _Rule(NamedTuple):
    label: int
    complex: Complex


def fit(examples: Examples, options: AqOptions, work: Work) -> RuleFamily:
    cuts = cuts_of(options, examples, work)
    space = Space(Ees(examples, cuts, _CODES), cuts, options.seed)
    trusted = _uncontradicted(space.ees, cuts) if options.mode == "theory" else np.ones(len(examples), np.bool_)
    classes = [space.rows_at(trusted & (examples.labels == label)) for label in range(len(examples.class_weights))]
    rules = []
    for label, own in enumerate(classes):
        work.advance(label / len(classes))
        if own and own != sum(classes):
            rules += [_Rule(label, each) for each in _Search(space, options, classes, label, work).cover()]
    rules = _ranked(rules, space, classes, options)
    nodes, left = [], np.ones(len(examples), dtype=np.bool_)
    for rule in rules:
        condition = condition_of(space.selectors(rule.complex), examples, cuts)
        nodes.append(Node(condition, examples.target.values[rule.label]))
        left &= ~matches(condition, examples)
    return ended(nodes, examples, left, options, cuts)


def _uncontradicted(ees: Ees, cuts: Cuts) -> Mask:
    """The rows whose class is the main one among the rows that no rule can tell from them."""
    examples = ees.examples
    is_cut = np.array([[attribute.name in cuts] for attribute in examples.attributes])
    seen = np.where(is_cut, ees.codes, examples.values + 0.0)
    groups = np.unique(np.where(np.isnan(seen), np.nan, seen).view(np.int64), axis=1, return_inverse=True)[1].ravel()
    totals = np.zeros((groups.max() + 1, len(examples.class_weights)))
    np.add.at(totals, (groups, examples.labels), examples.class_weights[examples.labels])
    return totals.argmax(axis=1)[groups] == examples.labels  # type: ignore[no-any-return]


def _weigher(classes: list[int], space: Space, skipped: int = -1) -> Callable[[int], float]:
    """A function from some rows to their weight, leaving out one class."""
    by_weight: dict[float, int] = {}
    for label, weight in enumerate(space.examples.class_weights.tolist()):
        if label != skipped:
            by_weight[round(weight, 9)] = by_weight.get(round(weight, 9), 0) | classes[label]
    return lambda rows: sum(weight * (rows & own).bit_count() for weight, own in by_weight.items())


@dataclass
class _Search:
    """The covering of one class."""

    space: Space
    options: AqOptions
    classes: list[int]
    label: int
    work: Work

    def __post_init__(self) -> None:
        self._theory = self.options.mode == "theory"
        self._new = self.classes[self.label]
        self._others = sum(self.classes) - self._new
        self._weight = float(self.space.examples.class_weights[self.label])
        self._negatives = _weigher(self.classes, self.space, self.label)
        self._totals = self._weight * self._new.bit_count(), self._negatives(self._others)

    def cover(self) -> Iterator[Complex]:
        fruitless = 0
        for _ in range(limits.RULES):
            if not self._new or fruitless > _PATIENCE:
                return
            seeds = dict.fromkeys(self.space.pick(self._new) for _ in range(_SEEDS))
            best = max((self._generalised(self._star(seed)) for seed in seeds), key=self._merit)
            p, n = self._counts(best)
            if best.limits and (self._theory or p - n > max(1, _LEAST_SHARE * self._totals[0])):
                yield best
            else:
                fruitless += 1
            self._new &= ~best.rows

    def _counts(self, found: Complex) -> tuple[float, float]:
        return self._weight * (found.rows & self._new).bit_count(), self._negatives(found.rows)

    def _promise(self, found: Complex) -> tuple[float, int]:
        return quality(*self._counts(found), *self._totals), -found.conditions

    def _merit(self, found: Complex) -> tuple[float, ...]:
        """The LEF. A theory wants no errors, then the most new rows, then the fewest conditions."""
        if not self._theory:
            return self._promise(found)
        p, n = self._counts(found)
        return not n, p if not n else self._promise(found)[0], -found.conditions

    def _star(self, seed: int) -> Complex:
        star = [best := self.space.complex(())]
        idle, most = 0, self.options.max_conditions or limits.RULE_TESTS
        while star and idle < _PATIENCE:
            self.work.check()
            narrower: dict[int, Complex] = {}
            for partial in star:
                for limit in self.space.against(seed, self.space.pick(partial.rows & self._others)):
                    child = Complex((*partial.limits, limit), partial.rows & limit.rows)
                    if child.conditions <= most:
                        narrower.setdefault(child.rows, child)
            star = sorted(narrower.values(), key=self._promise, reverse=True)[: self.options.maxstar]
            before, best = best, max([best, *star], key=self._merit)
            unfinished = self._theory and best.rows & self._others
            idle = idle + 1 if best is before and not unfinished else 0
            star = [each for each in star if each.rows & self._others]
        return best if best.limits else Complex((), self.space.only(seed))

    def _generalised(self, found: Complex) -> Complex:
        """Drop each limit, or move it, wherever the rule is no worse for that."""
        for limit in found.limits:
            rest = self.space.complex(each for each in found.limits if each is not limit)
            moved = (Complex((*rest.limits, each), rest.rows & each.rows) for each in self._alternatives(limit))
            found = max([*[rest] * bool(rest.limits), found, *moved], key=self._merit)
        return found

    def _alternatives(self, limit: Limit) -> Iterator[Limit]:
        if limit.kind == "above" or limit.kind == "upto":
            for code in range(self.space.ees.codings[limit.attribute].size - 1):
                yield self.space.bound(limit.attribute, limit.kind, code)


def _ranked(rules: list[_Rule], space: Space, classes: list[int], options: AqOptions) -> list[_Rule]:
    """The surest rule first, so that it wins where two overlap; and only those that earn their place."""
    weigh = _weigher(classes, space)

    def sureness(rule: _Rule) -> float:
        return (weigh(rule.complex.rows & classes[rule.label]) + 1) / (weigh(rule.complex.rows) + 2)

    rules = sorted(rules, key=sureness, reverse=True)
    room = (options.max_rules or limits.RULES) - 1
    if options.mode == "theory":
        return rules[:room]

    def correct(kept: list[_Rule]) -> float:
        left, right = space.everything, 0
        for rule in kept:
            left, right = left & ~rule.complex.rows, right | left & rule.complex.rows & classes[rule.label]
        return weigh(right) + max(weigh(left & own) for own in classes)

    for rule in reversed(rules):
        others = [each for each in rules if each is not rule]
        if correct(rules) - correct(others) < _EARNED * rule.complex.conditions:
            rules = others
    while len(rules) > room:
        rules = max(([each for each in rules if each is not rule] for rule in rules), key=correct)
    return rules
