"""After a search on a few cuts of each attribute, each bound may move to any value near its cut."""

from dataclasses import replace

import numpy as np

from inductdb.ees.evaluate import term_values
from inductdb.ees.examples import Examples, Floats, Mask
from inductdb.ees.index import Cuts
from inductdb.learners.common.selectors import Selector, passing

_DEVIATIONS = 1.5  # by which a gain must exceed chance


def refined(rules: list[list[Selector]], labels: list[int], examples: Examples, coarse: Cuts) -> list[list[Selector]]:
    """The rules mended from the last to the first, without those that then set nothing right.

    `labels` ends with the class of the ELSE.
    """
    owners = np.full(len(examples), len(rules))
    for position in reversed(range(len(rules))):
        owners[passing(rules[position], examples)] = position
    given, fallback = np.array(labels)[owners], np.full(len(examples), labels[-1])
    weights, kept = examples.class_weights[examples.labels], []
    for position in reversed(range(len(rules))):
        selectors, label = list(rules[position]), labels[position]
        right = examples.labels == label
        gains = weights * (right * 1.0 - (examples.labels == fallback))
        # A bound also reaches for rows that another rule gives this class, which may just patch a coarse cut.
        shared = (given == label) & (owners != position) & (owners < len(rules))
        pull, open_to = np.where(shared, weights * (2.0 * right - 1), gains), shared | (owners >= position)
        for at, selector in enumerate(selectors):
            if (name := selector.term.columns[0]) in coarse:
                deciding = open_to & passing(selectors[:at] + selectors[at + 1 :], examples)
                values = term_values(selector.term, examples)
                low = _better_bound(selector.low, values, -pull, deciding, shared, coarse[name])
                high = _better_bound(selector.high, values, pull, deciding, shared, coarse[name])
                if low is None or high is None or low < high:
                    selectors[at] = replace(selector, low=low, high=high)
        covered = passing(selectors, examples)
        if gains[covered & (owners >= position)].sum() > 1e-9:
            fallback[covered] = label
            kept.append(selectors)
    return kept[::-1]


def _better_bound(
    bound: float | None, values: Floats, gains: Floats, rows: Mask, safe: Mask, cuts: Floats
) -> float | None:
    """Between the neighbouring cuts, the bound with the most gain below it, unless that may be chance.

    The `safe` rows keep their class either way, so taking them risks nothing.
    """
    if bound is None or bound == np.inf:
        return bound
    start, stop = cuts[cuts < bound].max(initial=-np.inf), cuts[cuts > bound].min(initial=np.inf)
    rows = rows & (gains != 0) & (values > start) & (values <= stop)
    ends, groups = np.unique(np.append(values[rows], [start, bound]), return_inverse=True)
    worth, spread = (
        np.bincount(groups[:-2], each, len(ends)).cumsum() for each in (gains[rows], gains[rows] ** 2 * ~safe[rows])
    )
    best, now = worth.argmax(), groups[-1]
    flawless = worth[best] >= gains[rows].clip(0).sum() - 1e-9
    needed = 0 if flawless else _DEVIATIONS * abs(spread[best] - spread[now]) ** 0.5
    return float(ends[best]) if worth[best] - worth[now] > needed + 1e-9 and ends[best] > -np.inf else bound
