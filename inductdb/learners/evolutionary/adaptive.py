"""DQ's adaptive fitness: what an error costs on a given table, and when a rule says too little to be kept."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.evolutionary import tuning
from inductdb.search.selectors import Selector, passing

_TINY = 1e-9  # replaces a divisor of 0


def base_error_cost(dataset: Dataset, seed: int) -> float:
    """Return the cost of an error, in goals. The less the classes overlap, the higher it is."""
    overlap = max(_class_overlap(dataset, seed), _TINY)
    return float(np.clip(tuning.STRICTNESS / overlap, tuning.MIN_ERROR_COST, tuning.MAX_ERROR_COST))


def error_costs(class_totals: Floats, base_cost: float) -> Floats:
    """Return the cost of an error for a rule of each class.

    For a dominant class it is raised above the class's odds, or else the rule that covers every row would win.
    """
    odds: Floats = class_totals / np.maximum(class_totals.sum() - class_totals, _TINY)
    return np.maximum(tuning.DOMINANT_COST * odds, base_cost)


def is_informative(selectors: list[Selector], dataset: Dataset, class_weights: Floats, simplicity: float) -> bool:
    """Whether a rule's information gain is at least the cost of stating it, both in nats."""
    covered = passing(selectors, dataset)
    inside = np.bincount(dataset.labels[covered], minlength=len(class_weights)) * class_weights
    outside = np.bincount(dataset.labels[~covered], minlength=len(class_weights)) * class_weights
    totals = inside + outside
    gain = _total_entropy(totals) - _total_entropy(inside) - _total_entropy(outside)
    cost = tuning.NATS_PER_TERM * sum(len(selector.term.columns) for selector in selectors)
    if totals.max() >= tuning.NEARLY_PURE * totals.sum():
        # The few rows of other classes may be noise. Rules that fit between them would leave them a rule of their own.
        cost += tuning.NATS_PER_BOUND * sum(_n_bounds(selector) for selector in selectors)
    return gain >= simplicity * cost


def _n_bounds(selector: Selector) -> int:
    """Return 2 for an interval, and 1 for any other test."""
    return 2 if selector.low is not None and selector.high is not None else 1


def _total_entropy(class_totals: Floats) -> float:
    """Return the class entropy in nats, times the total weight."""
    present = class_totals[class_totals > 0]
    return float(-(present * np.log(present / present.sum())).sum())


def _class_overlap(dataset: Dataset, seed: int) -> float:
    """Estimate the share of rows whose nearest neighbour has another class. Distances are measured in ranks."""
    sample = dataset.sample(np.arange(len(dataset)), tuning.OVERLAP_ROWS, seed)
    probes = evenly_spaced(len(sample), min(len(sample), tuning.OVERLAP_PROBES))
    distances = np.zeros((len(probes), len(sample)), dtype=np.float32)
    for attribute, values in zip(sample.attributes, sample.X, strict=True):
        ranks = (np.sort(values).searchsorted(values) / len(values)).astype(np.float32)
        gaps = np.abs(ranks[probes, None] - ranks)
        distances += np.where(gaps > 0, tuning.NOMINAL_DISTANCE, 0.0) if attribute.nominal else gaps
    distances[np.arange(len(probes)), probes] = np.inf  # a row is not its own neighbour
    return float((sample.labels[distances.argmin(axis=1)] != sample.labels[probes]).mean())
