"""Features worth a place in the pool: new lines, and variants of the present ones."""

from collections.abc import Iterator
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from inductdb.learners.points import tuning
from inductdb.learners.points.features import CodeTest, Conjunction, Feature, Ramp, joined, shortened
from inductdb.learners.points.gram import Quadratic, covers_of
from inductdb.learners.points.grid import Grid
from inductdb.learners.points.objective import Draft, Objective
from inductdb.learners.points.scanning import CURVATURE, GRADIENT, Terms, new_scan, scan_slopes, scan_tests, sum_by_code


class Probe(NamedTuple):
    """A look for a further test among the rows of some tests."""

    base: Conjunction
    freed: int = 0  # the line that the result would replace, if any
    splits: bool = False  # whether the card already sets these rows apart


class Proposer:
    def __init__(self, grid: Grid, objective: Objective, random: Random) -> None:
        self.grid, self.objective, self.random = grid, objective, random
        self.scan, self.has_slopes = new_scan(len(grid.sizes)), not np.isnan(grid.columns.knots).all()

    def proposals(self, draft: Draft, quadratic: Quadratic) -> list[Feature]:
        """Some may be no valid features, and some may repeat."""
        found = self._probed(Probe(()), draft, quadratic, tuning.ROOT_TESTS)
        singles = [each[0] for each in found if not isinstance(each, Ramp)]
        beam = singles[: tuning.BEAM // 2] + self.random.sample(singles, min(len(singles), tuning.BEAM // 2))
        probes = [Probe((side,)) for test in beam for side in (test, self.grid.opposite(test))]
        near = [probe for line in range(1, len(draft.features)) for probe in self._probes_near(draft, line)]
        count = max(tuning.PROBES, round(tuning.PROBES_PER_LINE * len(draft.features)))
        for probe in probes + self.random.sample(near, min(len(near), count)):
            found += self._probed(probe, draft, quadratic, tuning.PROBE_TESTS)
        ramps = [each for each in draft.features if isinstance(each, Ramp)]
        found += [variant for each in draft.features if not isinstance(each, Ramp) for variant in self._variants(each)]
        return [*found, *_bands(draft.features), *self._bent(ramps, [each for each in found if isinstance(each, Ramp)])]

    def _probes_near(self, draft: Draft, line: int) -> Iterator[Probe]:
        feature = draft.features[line]
        if isinstance(feature, Ramp):
            yield Probe((), line)
            low = (feature.attribute, (1 << (feature.low + feature.high) // 2) - 1)
            yield Probe((self.random.choice([low, self.grid.opposite(low)]),), splits=True)
            return
        yield from (Probe(feature, line), Probe(feature, splits=True))
        yield from (Probe(rest, line) for rest in shortened(feature))
        if len(feature) == 1:
            other = (self.grid.opposite(feature[0]),)
            yield from (Probe(other, line), Probe(other, splits=True))

    def _probed(self, probe: Probe, draft: Draft, quadratic: Quadratic, most: int) -> list[Feature]:
        grid, scan, base = self.grid, self.scan, probe.base
        if not self._summed(probe, draft, quadratic):
            return []
        scan_tests(grid.columns, scan, self._terms(probe, quadratic))
        if len(base) >= grid.max_conditions:
            scan.gains[np.isin(np.arange(len(scan.gains)), [test[0] for test in base], invert=True)] = -np.inf
        tests = [(each, int(scan.codes[each]) & grid.all_codes[each]) for each in self._best_attributes(most)]
        if probe.splits:
            tests += [grid.opposite(test) for test in tests]
        found: list[Feature] = [joined(base, test) for test in tests]
        if self.has_slopes and not base:
            scan_slopes(grid.columns, scan)
            found += [Ramp(each, *scan.ends[each].tolist()) for each in self._best_attributes((most + 1) // 2)]
        return found

    def _summed(self, probe: Probe, draft: Draft, quadratic: Quadratic) -> bool:
        """Fill the scan with the sums of a probe's rows, and say whether it has any."""
        cover, scan = covers_of(quadratic, [probe.base])[0], self.scan
        stride = 1 + int(np.bitwise_count(cover).sum()) // tuning.PROBED_ROWS
        heights = draft.heights[probe.freed]  # START's are constant, so it frees nothing
        freed = draft.points[probe.freed] * (
            heights - np.einsum("i,i", heights, quadratic.curvatures) / quadratic.curvatures.sum()
        )
        scan.sums.fill(0.0)
        sum_by_code(self.grid.columns, quadratic, cover, freed, self.random.randrange(stride), stride, scan.sums)
        scan.totals[:] = scan.sums[0].sum(axis=0)
        return bool(scan.totals[CURVATURE] > 0)

    def _terms(self, probe: Probe, quadratic: Quadratic) -> Terms:
        objective, totals = self.objective, self.scan.totals
        is_local = probe.splits or not probe.base
        gradient, curvature = totals[[GRADIENT, CURVATURE]] if is_local else (0.0, 64 * quadratic.weights.sum())
        value_price = tuning.EXTRA_SHARE * objective.explained
        least = max(self.grid.min_rows_needed, 1e-3)
        return Terms(float(gradient), float(curvature), objective.ridge, least, objective.nat_price, value_price)

    def _best_attributes(self, most: int) -> list[int]:
        gains = self.scan.gains
        return [each for each in (-gains).argsort(kind="stable")[:most].tolist() if gains[each] > -np.inf]

    def _variants(self, feature: Conjunction) -> Iterator[Feature]:
        shorter = list(shortened(feature))
        yield from shorter
        for rest, test in zip(shorter, feature, strict=True):
            yield from (joined(rest, self._nudged(test)) for _ in range(tuning.NUDGES))
            if rest:
                yield from ((test,), joined(rest, self.grid.opposite(test)))

    def _bent(self, ramps: list[Ramp], offered: list[Ramp]) -> Iterator[Ramp]:
        """The slopes with an end moved. Neighbours get the same new knots, so that they can move as one."""
        for attribute in dict.fromkeys(ramp.attribute for ramp in ramps):
            own, size = [ramp for ramp in ramps if ramp.attribute == attribute], self.grid.sizes[attribute]
            ends = sorted({end for ramp in own for end in ramp[1:]})
            knots = [end + self._step() for end in ends] + [self.random.randint(0, size) for _ in own]
            knots += [end for ramp in offered if ramp.attribute == attribute for end in ramp[1:]][:2]
            for knot in knots + ends:
                below, above = [end for end in ends if end < knot][-2:], [end for end in ends if end > knot][:2]
                yield from (Ramp(attribute, end, knot) for end in below)
                yield from (Ramp(attribute, knot, end) for end in above)

    def _nudged(self, test: CodeTest) -> CodeTest:
        """With a value toggled, or a bound shifted."""
        (attribute, codes), size = test, self.grid.sizes[test[0]]
        all_codes, (low, high) = self.grid.all_codes[attribute], self.grid.code_range(test)
        if self.grid.columns.nominal[attribute]:
            return attribute, codes ^ 1 << self.random.randrange(all_codes.bit_length())
        if all_codes >> size and self.random.random() < tuning.MISSING_SHARE:
            return attribute, codes ^ 1 << size
        if low > 0 and (high == size or self.random.random() < 0.5):
            low = min(max(low + self._step(), 0), high)
        else:
            high = max(min(high + self._step(), size), low)
        return attribute, (1 << high) - (1 << low) | codes & 1 << size

    def _step(self) -> int:
        return self.random.choice((-1, 1)) * self.random.choice(tuning.STEPS)


def _bands(features: list[Feature]) -> Iterator[Conjunction]:
    """For two lines that differ in one test, the rows that just one of them takes. It may do for both."""
    alike: dict[tuple[Conjunction, int], list[int]] = {}
    for tests in (each for each in features if not isinstance(each, Ramp)):
        for rest, (attribute, codes) in zip(shortened(tests), tests, strict=True):
            alike.setdefault((rest, attribute), []).append(codes)
    for (rest, attribute), sets in alike.items():
        yield from (joined(rest, (attribute, one ^ other)) for one, other in combinations(sets, 2))
