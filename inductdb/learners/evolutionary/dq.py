"""DQ (Aguilar, Riquelme and Toro, 1998): HIDER's covering with turned boxes, stored as weighted sums."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.common.covering import cover
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.evolutionary import adaptive, published, tuning
from inductdb.learners.evolutionary.boxes import Box, best_box
from inductdb.learners.evolutionary.enclosing import enclosing_box
from inductdb.learners.evolutionary.evolution import evolve
from inductdb.learners.evolutionary.face_fitting import FaceFitter
from inductdb.learners.evolutionary.fitness import Scoring, hider_scoring
from inductdb.learners.evolutionary.population import BEST, BINNER
from inductdb.learners.evolutionary.rotation import Axes, new_frame
from inductdb.learners.options import DqOptions
from inductdb.models import RuleFamily
from inductdb.search.selectors import Selector, passing
from inductdb.work import Work


def fit(dataset: Dataset, options: DqOptions, work: Work) -> RuleFamily:
    if options.variant == "published":
        return published.fit(dataset, options, work, is_dq=True)
    return in_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: DqOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, dataset, work)
    search = _RuleSearch(dataset, options, cuts, work)
    return cover(dataset, options, cuts, search.best_rule, tuning.NEGLIGIBLE_SHARE, work)


class _RuleSearch:
    """Finds one rule after another: first a rough box, and then the best place for each of its faces."""

    def __init__(self, dataset: Dataset, options: DqOptions, cuts: Cuts, work: Work) -> None:
        self._options, self._cuts, self._work = options, cuts, work
        self._weights = dataset.class_weights
        self._random = random_keys(1, options.seed)
        self._axes = _turnable_axes(dataset, cuts)
        self._is_adaptive = options.fitness == "adaptive"
        self._usual_error_cost = adaptive.usual_error_cost(dataset, options.seed)
        scoring = hider_scoring(dataset, options)
        term_cost = tuning.TERM_COST * scoring.condition_cost + options.simplicity
        self._scoring = scoring._replace(ratio=options.fitness == "dq", term_cost=term_cost)

    def best_rule(self, remaining: Dataset) -> list[Selector]:
        """One unlucky evolution must not end a list that has many rows left, so that gets several attempts."""
        scoring = self._scoring
        if self._is_adaptive:
            if selectors := self._enclosing_rule(remaining):
                return selectors
            totals = remaining.class_counts * self._weights
            scoring = scoring._replace(error_costs=adaptive.error_costs(totals, self._usual_error_cost))
        for _ in range(min(len(remaining) // tuning.ROWS_PER_ATTEMPT + 1, tuning.MAX_ATTEMPTS)):
            box = self._evolved_box(remaining, scoring)
            if box and (selectors := self._rule(box, remaining, 1.0, _error_cost(scoring, box.label))):
                return selectors
        return []

    def _enclosing_rule(self, remaining: Dataset) -> list[Selector]:
        """No later rule will take the rows that this one misses, so a miss costs as much as an error."""
        if not len(self._axes.attributes) or self._scoring.max_conditions < 2:
            return []
        box = enclosing_box(self._sample(remaining, tuning.EVOLVED_ROWS)[0], self._axes)
        return self._rule(box, remaining, self._usual_error_cost, self._usual_error_cost) if box else []

    def _evolved_box(self, remaining: Dataset, scoring: Scoring) -> Box | None:
        sample, weights = self._sample(remaining, tuning.EVOLVED_ROWS)
        # On a sample the rows count for their own number, and costs shrink with its root, as chance gains do.
        share = len(sample) / len(remaining)
        scoring = scoring._replace(
            condition_cost=scoring.condition_cost * share**0.5, term_cost=scoring.term_cost * share**0.5
        )
        ees = Ees(sample, BINNER.fit(sample, self._cuts))
        frame = new_frame(ees, self._axes)
        rules = evolve(ees, frame, weights * share, scoring, self._options, self._random, self._work)
        return best_box(ees, frame, self._axes, rules) if rules.fitness[BEST] else None

    def _rule(self, box: Box, remaining: Dataset, miss_cost: float, error_cost: float) -> list[Selector]:
        """A box with its faces fitted, or nothing if it is not worth keeping."""
        selectors = box.fixed
        if box.faces:
            sample, weights = self._sample(remaining, tuning.FITTED_ROWS)
            gains = weights[sample.labels] * np.where(sample.labels == box.label, miss_cost, -error_cost)
            fitter = FaceFitter(sample, self._axes, gains, self._scoring.condition_cost, self._scoring.term_cost)
            selectors = box.fixed + fitter.selectors(box.faces, passing(box.fixed, sample))
        return selectors if self._is_worth_keeping(selectors, remaining) else []

    def _is_worth_keeping(self, selectors: list[Selector], remaining: Dataset) -> bool:
        if not self._is_adaptive:
            return True
        return adaptive.is_informative(selectors, remaining, self._weights, self._options.simplicity)

    def _sample(self, remaining: Dataset, size: int) -> tuple[Dataset, Floats]:
        """At most `size` rows, and what one of each class counts for if they are to stand for all."""
        sample = remaining
        if len(remaining) > size:
            sample = remaining.sample(np.arange(len(remaining)), size, self._options.seed)
        return sample, remaining.class_counts * self._weights / np.maximum(sample.class_counts, 1)


def _turnable_axes(dataset: Dataset, cuts: Cuts) -> Axes:
    """The numbers that may be cut anywhere, if there are two to make a plane."""
    turnable = [
        index
        for index, attribute in enumerate(dataset.attributes)
        if attribute.domain.numeric and not attribute.nominal and attribute.name not in cuts
    ]
    return Axes.of(turnable if len(turnable) > 1 else [], dataset.X)


def _error_cost(scoring: Scoring, label: int) -> float:
    """What an error costs in goals. The published ratio sets no such cost, so it gets one as strict as `rc`."""
    if not scoring.ratio:
        return float(scoring.error_costs[label])
    return max(1 / scoring.rc, tuning.ERROR_COST) if scoring.rc else tuning.PURE_ERROR_COST
