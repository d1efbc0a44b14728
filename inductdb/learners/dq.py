"""DQ (Aguilar, Riquelme and Toro, 1998): HIDER's covering with turned boxes, stored as weighted sums."""

import numpy as np

from inductdb.ees.evaluate import term_values
from inductdb.ees.examples import Examples, Floats, Mask, random_keys
from inductdb.ees.index import Ees
from inductdb.learners.covering import P, cover, cuts_of
from inductdb.learners.evolution import Scoring, fittest
from inductdb.learners.faces import Face, Polisher
from inductdb.learners.genes import MOST_GROUPS, Population, gene_selector
from inductdb.learners.hider import hider_scoring
from inductdb.learners.options import DqOptions
from inductdb.learners.selectors import Selector, passing
from inductdb.learners.turning import Axes, Frame, new_frame, turn
from inductdb.models import RuleFamily
from inductdb.work import Work

_EVOLVED_ROWS, _POLISHED_ROWS = 4_000, 20_000  # turning a row costs far more than looking it up
_PURE = 1e3  # an error cost that no gain in rows outweighs


def fit(examples: Examples, options: DqOptions, work: Work) -> RuleFamily:
    random, cuts = random_keys(1, options.seed), cuts_of(options, examples, work)
    turnable = [
        place
        for place, each in enumerate(examples.attributes)
        if each.domain.numeric and not each.nominal and each.name not in cuts
    ]
    axes = Axes.of(turnable if len(turnable) > 1 else [], examples.values)
    plain = hider_scoring(examples, options)
    cost = plain.condition_cost
    plain = plain._replace(ratio=options.fitness == "dq", term_cost=P("TC", 3) * cost + P("T0", 1) * options.simplicity)

    def search(remaining: Examples, weights: Floats) -> list[Selector]:
        totals = remaining.class_counts * weights
        scoring = plain._replace(error_costs=_error_costs(totals)) if options.fitness == "adaptive" else plain
        sample, sample_weights, share = _sampled(remaining, totals, _EVOLVED_ROWS, options.seed)
        ees = Ees(sample, cuts, most_groups=MOST_GROUPS)
        frame = new_frame(ees, axes)
        rules = fittest(ees, frame, sample_weights * share, scoring, options, random, work)
        if not rules.fitness[0]:
            return []
        fixed, faces = _taken_apart(ees, frame, axes, rules)
        if faces:
            sample, sample_weights, _ = _sampled(remaining, totals, _POLISHED_ROWS, options.seed)
            gains = _gains(sample, sample_weights, int(rules.label[0]), scoring)
            polisher = Polisher(sample, axes, gains, P("BC", 1) * cost, scoring.term_cost)
            fixed += polisher.selectors(faces, passing(fixed, sample))
        if options.fitness == "adaptive" and not _tells(fixed, remaining, weights, options.simplicity):
            return []
        return fixed

    return cover(examples, options, cuts, search, work)


def _sampled(examples: Examples, totals: Floats, size: int, seed: int) -> tuple[Examples, Floats, float]:
    """At most `size` rows, what one of each class counts for, and their share of all."""
    sample = examples.sample(np.arange(len(examples)), size, seed) if len(examples) > size else examples
    return sample, totals / np.maximum(sample.class_counts, 1), len(sample) / len(examples)


def _error_costs(totals: Floats) -> Floats:
    """HIDER's 2, or for a dominant class so much that a rule for all rows loses to any rule that tells."""
    odds = totals / np.maximum(totals.sum() - totals, 1e-9)
    return np.maximum(P("ODDS", 1.5) * odds, 2.0)


def _gains(examples: Examples, weights: Floats, label: int, scoring: Scoring) -> Floats:
    strict = max(1 / scoring.rc, 2.0) if scoring.rc else _PURE
    error_cost = strict if scoring.ratio else scoring.error_costs[label]
    return weights[examples.labels] * np.where(examples.labels == label, 1.0, -error_cost)


def _taken_apart(ees: Ees, frame: Frame, axes: Axes, rules: Population) -> tuple[list[Selector], list[Face]]:
    """The best rule's tests on attributes that cannot be turned, and its faces."""
    turn(frame, rules, 0)
    selectors = {place: gene_selector(ees, rules, 0, place) for place in range(len(ees.codings))}
    faces = []
    for axis, attribute in enumerate(axes.attributes):
        selector = selectors.pop(attribute)
        if selector and frame.turned[attribute]:
            low, high = frame.limits[axis]
            faces.append(Face(frame.directions[axis].copy(), low, high, False))
        elif selector:
            low, high = (
                open_end if bound is None else float(axes.scaled(np.array(bound), axis))
                for bound, open_end in ((selector.low, -np.inf), (selector.high, np.inf))
            )
            faces.append(Face(np.eye(1, len(axes.attributes), axis)[0], low, high, selector.missing))
    return list(filter(None, selectors.values())), faces


def _tells(selectors: list[Selector], examples: Examples, weights: Floats, simplicity: float) -> bool:
    """Whether a rule says more about the classes than it takes to state its terms, in nats."""
    covered = passing(selectors, examples)
    inside, outside = (np.bincount(examples.labels[rows], minlength=len(weights)) * weights for rows in (covered, ~covered))
    gain = _surprise(inside + outside) - _surprise(inside) - _surprise(outside)
    return gain >= simplicity * P("TELL", 2) * sum(len(selector.term.columns) for selector in selectors)


def _surprise(totals: Floats) -> float:
    present = totals[totals > 0]
    return float(-(present * np.log(present / present.sum())).sum())
