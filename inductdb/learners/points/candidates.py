"""The candidates for a round's pool: new features that probes find, and variants of the card's own features."""

from collections.abc import Iterator
from itertools import combinations
from random import Random

from inductdb.learners.points import tuning
from inductdb.learners.points.features import Feature, Ramp, with_test, without_each_test
from inductdb.learners.points.gram import LeastSquares
from inductdb.learners.points.objective import Card, Objective
from inductdb.learners.points.probing import Probe, Prober
from inductdb.learners.points.space import FeatureSpace
from inductdb.search.binned_tests import BinnedTest, Conjunction, bin_range


class CandidateGenerator:
    def __init__(self, space: FeatureSpace, random: Random) -> None:
        self._space, self._random, self._prober = space, random, Prober(space, random)

    def candidates(self, card: Card, problem: LeastSquares, objective: Objective) -> list[Feature]:
        """Return features that may improve a card. Some may repeat, and some may not be allowed."""
        found = self._prober.run([Probe(())], tuning.ROOT_TESTS, card, problem, objective)

        # Extend both sides of the best single tests, and of some random ones, to find interactions.
        singles = [feature[0] for feature in found if not isinstance(feature, Ramp)]
        beam = singles[: tuning.BEAM // 2] + self._random.sample(singles, min(len(singles), tuning.BEAM // 2))
        probes = [Probe((side,)) for test in beam for side in (test, self._space.complement(test))]

        around_lines = [probe for line in range(1, len(card.features)) for probe in self._probes_around(card, line)]
        n_probes = max(tuning.MIN_PROBES, round(tuning.PROBES_PER_LINE * len(card.features)))
        probes += self._random.sample(around_lines, min(len(around_lines), n_probes))
        found += self._prober.run(probes, tuning.PROBE_TESTS, card, problem, objective)

        conjunctions = [feature for feature in card.features if not isinstance(feature, Ramp)]
        ramps = [feature for feature in card.features if isinstance(feature, Ramp)]
        new_ramps = [feature for feature in found if isinstance(feature, Ramp)]
        variants = [variant for conjunction in conjunctions for variant in self._variants(conjunction)]
        return [*found, *variants, *_bands(conjunctions), *self._ramp_variants(ramps, new_ramps)]

    def _probes_around(self, card: Card, line: int) -> Iterator[Probe]:
        """Yield probes that look for a replacement of a line, or for a line that interacts with it."""
        feature = card.features[line]
        if isinstance(feature, Ramp):
            yield Probe((), replaced_line=line)
            lower_half = BinnedTest(feature.attribute, (1 << (feature.low + feature.high) // 2) - 1)
            half = self._random.choice([lower_half, self._space.complement(lower_half)])
            yield Probe((half,), base_has_line=True)
            return
        yield Probe(feature, replaced_line=line)
        yield Probe(feature, base_has_line=True)
        for shorter in without_each_test(feature):
            yield Probe(shorter, replaced_line=line)
        if len(feature) == 1:  # beside the intercept, a single test and its complement are the same line
            complement = (self._space.complement(feature[0]),)
            yield Probe(complement, replaced_line=line)
            yield Probe(complement, base_has_line=True)

    def _variants(self, conjunction: Conjunction) -> Iterator[Conjunction]:
        """Yield the conjunction with each test in turn dropped, slightly changed, alone, or reversed."""
        shorter = list(without_each_test(conjunction))
        yield from shorter
        for others, test in zip(shorter, conjunction, strict=True):
            for _ in range(tuning.NUDGES):
                yield with_test(others, self._nudge(test))
            if others:
                yield (test,)
                yield with_test(others, self._space.complement(test))

    def _nudge(self, test: BinnedTest) -> BinnedTest:
        """Return a test with one value toggled, or with one bound moved by a few bins."""
        attribute, ees, random = test.attribute, self._space.ees, self._random
        n_bins, has_missing = self._space.n_bins[attribute], bool(ees.has_missing[attribute])
        missing_bit = 1 << n_bins
        if ees.nominal[attribute]:
            return BinnedTest(attribute, test.bins ^ (1 << random.randrange(n_bins + has_missing)))
        if has_missing and random.random() < tuning.MISSING_SHARE:
            return BinnedTest(attribute, test.bins ^ missing_bit)
        start, stop = bin_range(ees, test)
        if start > 0 and (stop == n_bins or random.random() < 0.5):
            start = min(max(start + self._random_step(), 0), stop)
        else:
            stop = max(min(stop + self._random_step(), n_bins), start)
        return BinnedTest(attribute, ((1 << stop) - (1 << start)) | (test.bins & missing_bit))

    def _ramp_variants(self, ramps: list[Ramp], new_ramps: list[Ramp]) -> Iterator[Ramp]:
        """Yield ramps from the card's knots to new ones.

        Two ramps that meet at a knot get the same new knots, so that the point where they meet can move.
        """
        for attribute in dict.fromkeys(ramp.attribute for ramp in ramps):
            of_attribute = [ramp for ramp in ramps if ramp.attribute == attribute]
            used_knots = sorted({knot for ramp in of_attribute for knot in (ramp.low, ramp.high)})
            new_knots = [knot + self._random_step() for knot in used_knots]
            new_knots += [self._random.randint(0, self._space.n_bins[attribute]) for _ in of_attribute]
            new_knots += next(([ramp.low, ramp.high] for ramp in new_ramps if ramp.attribute == attribute), [])
            for knot in new_knots + used_knots:
                two_below = [used for used in used_knots if used < knot][-2:]
                two_above = [used for used in used_knots if used > knot][:2]
                yield from (Ramp(attribute, low, knot) for low in two_below)
                yield from (Ramp(attribute, knot, high) for high in two_above)

    def _random_step(self) -> int:
        return self._random.choice((-1, 1)) * self._random.choice(tuning.STEPS)


def _bands(conjunctions: list[Conjunction]) -> Iterator[Conjunction]:
    """For two lines that differ in one test, yield the rows that only one of them covers. That may replace both."""
    differing: dict[tuple[Conjunction, int], list[int]] = {}
    for conjunction in conjunctions:
        for others, test in zip(without_each_test(conjunction), conjunction, strict=True):
            differing.setdefault((others, test.attribute), []).append(test.bins)
    for (others, attribute), bin_sets in differing.items():
        for first, second in combinations(bin_sets, 2):
            yield with_test(others, BinnedTest(attribute, first ^ second))
