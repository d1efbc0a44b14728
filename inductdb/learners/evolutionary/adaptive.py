"""DQ's adaptive fitness: what an error costs on a table, and when a rule tells too little to be kept."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import evenly_spaced
from inductdb.learners.evolutionary import tuning
from inductdb.search.selectors import Selector, passing

_TINY = 1e-9  # in place of a divisor of 0


def usual_error_cost(dataset: Dataset, seed: int) -> float:
    """The further the classes lie apart, the more an error costs."""
    overlap = max(_overlap(dataset, seed), _TINY)
    return float(np.clip(tuning.STRICTNESS / overlap, tuning.LENIENT, tuning.STRICT))


def error_costs(totals: Floats, usual: float) -> Floats:
    """The usual cost, or for a dominant class so much that a rule for all rows loses to any rule that tells."""
    odds: Floats = totals / np.maximum(totals.sum() - totals, _TINY)
    return np.maximum(tuning.DOMINANT_COST * odds, usual)


def is_informative(selectors: list[Selector], dataset: Dataset, weights: Floats, simplicity: float) -> bool:
    """Whether a rule says more about the classes than it takes to state its terms, in nats."""
    covered = passing(selectors, dataset)
    inside = np.bincount(dataset.labels[covered], minlength=len(weights)) * weights
    outside = np.bincount(dataset.labels[~covered], minlength=len(weights)) * weights
    gain = _class_nats(inside + outside) - _class_nats(inside) - _class_nats(outside)
    terms = sum(len(selector.term.columns) for selector in selectors)
    nats = tuning.NATS_PER_TERM * terms
    if (inside + outside).max() >= tuning.NEARLY_PURE * (inside + outside).sum():
        # The others may be noise, which rules that fit between its rows would herd into a last rule of its own.
        bounds = sum(max((each.low is not None) + (each.high is not None), 1) for each in selectors)
        nats += tuning.NATS_PER_BOUND * bounds
    return gain >= simplicity * nats


def _class_nats(totals: Floats) -> float:
    present = totals[totals > 0]
    return float(-(present * np.log(present / present.sum())).sum())


def _overlap(dataset: Dataset, seed: int) -> float:
    """The share of some rows whose nearest neighbour, by ranks, is of another class."""
    sample = dataset.sample(np.arange(len(dataset)), tuning.OVERLAP_ROWS, seed)
    probes = evenly_spaced(len(sample), min(len(sample), tuning.OVERLAP_PROBES))
    distances = np.zeros((len(probes), len(sample)), dtype=np.float32)
    for attribute, values in zip(sample.attributes, sample.X, strict=True):
        ranks = (np.sort(values).searchsorted(values) / len(values)).astype(np.float32)
        gaps = np.abs(ranks[probes, None] - ranks)
        distances += np.where(gaps > 0, tuning.NOMINAL_DISTANCE, 0.0) if attribute.nominal else gaps
    distances[np.arange(len(probes)), probes] = np.inf
    return float((sample.labels[distances.argmin(axis=1)] != sample.labels[probes]).mean())
