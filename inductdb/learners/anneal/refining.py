"""After a search on a few cuts of each attribute, each bound may move to any value near its cut."""

from dataclasses import replace

import numpy as np

from inductdb.ees.evaluate import term_values
from inductdb.ees.examples import Examples, Floats, Mask
from inductdb.ees.index import Cuts
from inductdb.learners.selectors import Selector, passing

_DEVIATIONS = 1.5  # by which a gain must exceed chance


def refine(rules: list[list[Selector]], labels: list[int], examples: Examples, coarse: Cuts) -> None:
    """Mend the rules in place, from the last to the first. `labels` ends with the class of the ELSE."""
    owners = np.full(len(examples), len(rules))
    for position in reversed(range(len(rules))):
        owners[passing(rules[position], examples)] = position
    fallback, weights = np.full(len(examples), labels[-1]), examples.class_weights[examples.labels]
    for position, selectors in reversed(list(enumerate(rules))):
        gains = weights * ((examples.labels == labels[position]) * 1.0 - (examples.labels == fallback))
        for at, selector in enumerate(selectors):
            if (name := selector.term.columns[0]) in coarse:
                deciding = (owners >= position) & passing(selectors[:at] + selectors[at + 1 :], examples)
                values = term_values(selector.term, examples)
                low = _better_bound(selector.low, values, -gains, deciding, coarse[name])
                high = _better_bound(selector.high, values, gains, deciding, coarse[name])
                if low is None or high is None or low < high:
                    selectors[at] = replace(selector, low=low, high=high)
        fallback[passing(selectors, examples)] = labels[position]


def _better_bound(bound: float | None, values: Floats, gains: Floats, rows: Mask, cuts: Floats) -> float | None:
    """Between the neighbouring cuts, the bound with the most gain below it, unless that may be chance."""
    if bound is None or bound == np.inf:
        return bound
    start, stop = cuts[cuts < bound].max(initial=-np.inf), cuts[cuts > bound].min(initial=np.inf)
    rows = rows & (gains != 0) & (values > start) & (values <= stop)
    ends, groups = np.unique(np.append(values[rows], [start, bound]), return_inverse=True)
    worth, spread = (np.bincount(groups[:-2], each, len(ends)).cumsum() for each in (gains[rows], gains[rows] ** 2))
    best, now = worth.argmax(), groups[-1]
    flawless = worth[best] >= gains[rows].clip(0).sum() - 1e-9
    needed = 0 if flawless else _DEVIATIONS * abs(spread[best] - spread[now]) ** 0.5
    return float(ends[best]) if worth[best] - worth[now] > needed + 1e-9 and ends[best] > -np.inf else bound
