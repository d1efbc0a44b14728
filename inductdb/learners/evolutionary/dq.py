"""DQ (Aguilar, Riquelme and Toro, 1998): HIDER's covering with turned boxes, stored as weighted sums."""

import numpy as np

from inductdb.ees.examples import Examples, Floats, random_keys, spread
from inductdb.ees.index import Ees
from inductdb.learners.common.covering import cover, cuts_of
from inductdb.learners.common.selectors import Selector, passing
from inductdb.learners.evolutionary.evolution import Scoring, fittest
from inductdb.learners.evolutionary.faces import Face, Polisher, enclosed_class
from inductdb.learners.evolutionary.genes import MOST_GROUPS, Population, gene_selector
from inductdb.learners.evolutionary.hider import hider_scoring
from inductdb.learners.evolutionary.rotation import Axes, Frame, new_frame, turn
from inductdb.learners.options import DqOptions
from inductdb.models import RuleFamily
from inductdb.work import Work

_EVOLVED_ROWS, _POLISHED_ROWS = 4_000, 20_000  # turning a row costs far more than looking it up
_PURE = 1e3  # an error cost that no gain in rows outweighs
_LENIENT, _STRICT = 2.0, 4.0  # the cost of an error where classes overlap, and where they lie apart
_NATS_PER_TERM = 2.0
_ROWS_PER_ATTEMPT, _MOST_ATTEMPTS = 500, 5


def fit(examples: Examples, options: DqOptions, work: Work) -> RuleFamily:
    random, cuts = random_keys(1, options.seed), cuts_of(options, examples, work)
    turnable = [
        place
        for place, each in enumerate(examples.attributes)
        if each.domain.numeric and not each.nominal and each.name not in cuts
    ]
    axes = Axes.of(turnable if len(turnable) > 1 else [], examples.values)
    plain, adaptive = hider_scoring(examples, options), options.fitness == "adaptive"
    plain = plain._replace(ratio=options.fitness == "dq", term_cost=3 * plain.condition_cost + options.simplicity)
    strictness = float(np.clip(0.4 / max(_overlap(examples, options.seed), 1e-9), _LENIENT, _STRICT))

    def search(remaining: Examples, weights: Floats) -> list[Selector]:
        totals = remaining.class_counts * weights
        scoring = plain._replace(error_costs=_error_costs(totals, strictness)) if adaptive else plain
        sample, sample_weights, share = _sampled(remaining, totals, _EVOLVED_ROWS, options.seed)
        enclosing = adaptive and len(axes.attributes) and scoring.max_conditions > 1
        fixed: list[Selector] = []
        label, faces = enclosed_class(sample, axes) if enclosing else (0, [])
        if not faces:
            ees = Ees(sample, cuts, most_groups=MOST_GROUPS)
            frame = new_frame(ees, axes)
            costs = {name: getattr(scoring, name) * share**0.5 for name in ("condition_cost", "term_cost")}
            rules = fittest(ees, frame, sample_weights * share, scoring._replace(**costs), options, random, work)
            if not rules.fitness[0]:
                return []
            label, (fixed, faces) = int(rules.label[0]), _taken_apart(ees, frame, axes, rules)
        if faces:
            sample, sample_weights, _ = _sampled(remaining, totals, _POLISHED_ROWS, options.seed)
            gains = _gains(sample, sample_weights, label, scoring)
            polisher = Polisher(sample, axes, gains, scoring.condition_cost, scoring.term_cost)
            fixed += polisher.selectors(faces, passing(fixed, sample))
        return fixed if not adaptive or _tells(fixed, remaining, weights, options.simplicity) else []

    def persistent(remaining: Examples, weights: Floats) -> list[Selector]:
        """One unlucky evolution must not end a list that has many rows left."""
        attempts = min(len(remaining) // _ROWS_PER_ATTEMPT + 1, _MOST_ATTEMPTS)
        return next(filter(None, (search(remaining, weights) for _ in range(attempts))), [])

    return cover(examples, options, cuts, persistent, work)


def _sampled(examples: Examples, totals: Floats, size: int, seed: int) -> tuple[Examples, Floats, float]:
    """At most `size` rows, what one of each class counts for, and their share of all."""
    sample = examples.sample(np.arange(len(examples)), size, seed) if len(examples) > size else examples
    return sample, totals / np.maximum(sample.class_counts, 1), len(sample) / len(examples)


def _overlap(examples: Examples, seed: int) -> float:
    """The share of some rows whose nearest neighbour is of another class."""
    sample = examples.sample(np.arange(len(examples)), 1000, seed)
    probes = spread(len(sample), min(len(sample), 250))
    distances = np.zeros((len(probes), len(sample)), dtype=np.float32)
    for attribute, values in zip(sample.attributes, sample.values, strict=True):
        ranks = (np.sort(values).searchsorted(values) / len(values)).astype(np.float32)
        gaps = np.abs(ranks[probes, None] - ranks)
        distances += 0.5 * (gaps > 0) if attribute.nominal else gaps
    distances[np.arange(len(probes)), probes] = np.inf
    return float((sample.labels[distances.argmin(axis=1)] != sample.labels[probes]).mean())


def _error_costs(totals: Floats, strictness: float) -> Floats:
    """The usual cost, or for a dominant class so much that a rule for all rows loses to any rule that tells."""
    odds: Floats = totals / np.maximum(totals.sum() - totals, 1e-9)
    return np.maximum(1.5 * odds, strictness)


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
    inside, outside = (
        np.bincount(examples.labels[rows], minlength=len(weights)) * weights for rows in (covered, ~covered)
    )
    gain = _surprise(inside + outside) - _surprise(inside) - _surprise(outside)
    return gain >= simplicity * _NATS_PER_TERM * sum(len(selector.term.columns) for selector in selectors)


def _surprise(totals: Floats) -> float:
    present = totals[totals > 0]
    return float(-(present * np.log(present / present.sum())).sum())
