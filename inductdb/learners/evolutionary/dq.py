"""DQ (Aguilar, Riquelme and Toro, 1998): HIDER's covering with rotated boxes, which are stored as weighted sums."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.common.covering import sequential_covering
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import fit_in_class_groups
from inductdb.learners.evolutionary import adaptive, published, tuning
from inductdb.learners.evolutionary.boxes import RotatedBox, best_box
from inductdb.learners.evolutionary.enclosing import enclosing_box
from inductdb.learners.evolutionary.evolution import evolve
from inductdb.learners.evolutionary.face_fitting import FaceFitter
from inductdb.learners.evolutionary.fitness import FitnessSettings, hider_settings
from inductdb.learners.evolutionary.population import BEST, BINNER
from inductdb.learners.evolutionary.rotation import ScaledAxes, new_rotation
from inductdb.learners.options import DqOptions
from inductdb.models import RuleFamily
from inductdb.search.selectors import Selector, passing
from inductdb.work import Work


def fit(dataset: Dataset, options: DqOptions, work: Work) -> RuleFamily:
    if options.variant == "published":
        return published.fit(dataset, options, work, is_dq=True)
    return fit_in_class_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: DqOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, dataset, work)
    search = _BoxSearch(dataset, options, cuts, work)
    return sequential_covering(dataset, options, cuts, search.find_rule, tuning.NEGLIGIBLE_SHARE, work)


class _BoxSearch:
    """Finds one rule after another. For each it first finds a rough box, and then refits that box's faces."""

    def __init__(self, dataset: Dataset, options: DqOptions, cuts: Cuts, work: Work) -> None:
        self._options, self._cuts, self._work = options, cuts, work
        self._class_weights = dataset.class_weights
        self._random = random_keys(1, options.seed)
        self._axes = _rotatable_axes(dataset, cuts)
        self._is_adaptive = options.fitness == "adaptive"
        self._base_error_cost = adaptive.base_error_cost(dataset, options.seed)
        settings = hider_settings(dataset, options)
        term_cost = tuning.TERM_COST * settings.condition_cost + options.simplicity
        self._settings = settings._replace(uses_ratio=options.fitness == "dq", term_cost=term_cost)

    def find_rule(self, remaining: Dataset) -> list[Selector]:
        """Return the selectors of the next rule, or an empty list if no rule is worth keeping."""
        settings = lenient = self._settings
        if self._is_adaptive:
            if selectors := self._enclosing_rule(remaining):
                return selectors
            class_totals = remaining.class_counts * self._class_weights
            settings = settings._replace(error_costs=adaptive.error_costs(class_totals, self._base_error_cost))
            lenient = settings._replace(error_costs=adaptive.error_costs(class_totals, tuning.RETRY_ERROR_COST))
        # One unlucky evolution must not end the list while many rows are left, so those get several attempts. Where no
        # class has a majority, nearly every random box loses, and evolution tends to shrink them all to nothing. So the
        # later attempts evolve with cheaper errors. The faces are still fitted at the full cost.
        for attempt in range(min(len(remaining) // tuning.ROWS_PER_ATTEMPT + 1, tuning.MAX_ATTEMPTS)):
            box = self._evolve_box(remaining, lenient if attempt else settings)
            if box and (selectors := self._fit_faces(box, remaining, 1.0, _error_cost(settings, box.label))):
                return selectors
        return []

    def _enclosing_rule(self, remaining: Dataset) -> list[Selector]:
        """Return a rule that encloses a whole class, or an empty list if there is none."""
        if not len(self._axes.attributes) or self._settings.max_conditions < 2:
            return []
        sample, _ = self._sample(remaining, tuning.MAX_EVOLUTION_ROWS)
        box = enclosing_box(sample, self._axes)
        if box is None:
            return []
        # No later rule will take the rows of the class that this one misses, so a miss costs as much as an error.
        return self._fit_faces(box, remaining, self._base_error_cost, self._base_error_cost)

    def _evolve_box(self, remaining: Dataset, settings: FitnessSettings) -> RotatedBox | None:
        sample, class_weights = self._sample(remaining, tuning.MAX_EVOLUTION_ROWS)
        # The weights are scaled to the sample's size. Gains by chance shrink with its square root, so the costs do too.
        share = len(sample) / len(remaining)
        settings = settings._replace(
            condition_cost=settings.condition_cost * share**0.5, term_cost=settings.term_cost * share**0.5
        )
        ees = Ees(sample, BINNER.fit(sample, self._cuts))
        rotation = new_rotation(ees, self._axes)
        population = evolve(ees, rotation, class_weights * share, settings, self._options, self._random, self._work)
        return best_box(ees, rotation, self._axes, population) if population.fitness[BEST] else None

    def _fit_faces(self, box: RotatedBox, remaining: Dataset, goal_gain: float, error_cost: float) -> list[Selector]:
        """Return the selectors of a box with its faces refitted, or an empty list if it is not worth keeping."""
        selectors = box.fixed_selectors
        if box.faces:
            sample, class_weights = self._sample(remaining, tuning.MAX_FITTING_ROWS)
            gains = class_weights[sample.labels] * np.where(sample.labels == box.label, goal_gain, -error_cost)
            fitter = FaceFitter(sample, self._axes, gains, self._settings.condition_cost, self._settings.term_cost)
            selectors = box.fixed_selectors + fitter.fit(box.faces, passing(box.fixed_selectors, sample))
        return selectors if self._is_worth_keeping(selectors, remaining) else []

    def _is_worth_keeping(self, selectors: list[Selector], remaining: Dataset) -> bool:
        if not self._is_adaptive:
            return True
        return adaptive.is_informative(selectors, remaining, self._class_weights, self._options.simplicity)

    def _sample(self, remaining: Dataset, max_rows: int) -> tuple[Dataset, Floats]:
        """Return at most `max_rows` rows, and the class weights with which they represent all the remaining rows."""
        sample = remaining
        if len(remaining) > max_rows:
            sample = remaining.sample(np.arange(len(remaining)), max_rows, self._options.seed)
        return sample, remaining.class_counts * self._class_weights / np.maximum(sample.class_counts, 1)


def _rotatable_axes(dataset: Dataset, cuts: Cuts) -> ScaledAxes:
    """Return the numeric attributes that may be cut anywhere, or none if there are too few to make a plane."""
    rotatable = [
        index
        for index, attribute in enumerate(dataset.attributes)
        if attribute.domain.numeric and not attribute.nominal and attribute.name not in cuts
    ]
    return ScaledAxes.of(rotatable if len(rotatable) > 1 else [], dataset.X)


def _error_cost(settings: FitnessSettings, label: int) -> float:
    """Return the cost of an error in goals. The DQ paper's ratio has no such cost, so one is derived from `rc`."""
    if not settings.uses_ratio:
        return float(settings.error_costs[label])
    return max(1 / settings.rc, tuning.ERROR_COST) if settings.rc else tuning.PURE_ERROR_COST
