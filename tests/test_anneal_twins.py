"""anneal keeps its list's covers, counts and scores up to date move by move. Here they are made anew, row by row."""

import math

import numpy as np
import pytest

from inductdb.ees.binning import Binner
from inductdb.ees.bitmaps import build_bitmaps
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.anneal.bands import make_bands
from inductdb.learners.anneal.data import band_data, class_data
from inductdb.learners.anneal.moves import PRUNING_MOVES, SEARCH_MOVES, anneal
from inductdb.learners.anneal.packed_tests import ATTRIBUTE, FLAGS, FLAGS_PER_FIELD, HIGH, LOW, MISSING
from inductdb.learners.anneal.state import new_list, new_scratch
from inductdb.learners.anneal.tuning import (
    CODE_WEIGHT,
    CONDITION_NATS,
    ERROR_WEIGHT,
    MISSING_NATS,
    SHORT_LIST,
    SMOOTHED_CODE_WEIGHT,
)
from inductdb.learners.options import AnnealOptions
from inductdb.models import Attribute, Classification
from inductdb.search.losses import LOSSES, loss_named
from inductdb.search.response import response_of

MAX_RULES, MAX_TESTS = 12, 3


def random_dataset(draw, rows, classes, weighted):
    """Two ordered and two nominal attributes, one with more values than a field has flags, and noisy classes."""
    values = np.array([draw.normal(size=rows), *(draw.integers(0, count, rows) for count in (6, 4, 70))])
    labels = ((values[0] > 0) + 2 * (values[3] % 3 == 0) + values[2]).astype(np.int32) % classes
    labels = np.where(draw.random(rows) < 0.2, draw.integers(0, classes, rows), labels).astype(np.int32)
    values[draw.random(values.shape) < [[0.15], [0], [0], [0.15]]] = np.nan
    attributes = (
        Attribute("x", "DOUBLE"),
        Attribute("n", "INTEGER"),
        Attribute("few", "INTEGER", True, tuple(range(4))),
        Attribute("many", "INTEGER", True, tuple(range(70))),
    )
    costs = tuple(draw.uniform(0.3, 4, classes).tolist()) if weighted else (1.0,) * classes
    target = Classification("c", "INTEGER", True, tuple(range(classes)), tuple(np.bincount(labels).tolist()), costs)
    order = labels.argsort(kind="stable")
    return Dataset.of_classes(attributes, target, values.take(order, axis=1), labels[order])


def passing_bins(ees, test):
    """The bins that a test passes, not counting that of missing values."""
    codes = range(ees.bins[test[ATTRIBUTE]].n_bins)
    if ees.nominal[test[ATTRIBUTE]]:
        return {code for code in codes if test[FLAGS + code // FLAGS_PER_FIELD] >> code % FLAGS_PER_FIELD & 1}
    return {code for code in codes if test[LOW] <= code < test[HIGH]}


def slow_cover(ees, tests):
    rows = set(range(len(ees.dataset)))
    for test in tests:
        accepted = passing_bins(ees, test)
        if test[MISSING]:
            accepted.add(ees.bins[test[ATTRIBUTE]].n_bins)
        rows = {row for row in rows if ees.binned[test[ATTRIBUTE], row] in accepted}
    return rows


def slow_nats(ees, data, test):
    """The nats that name a test's attribute, its set or its bounds, and whether it passes a missing value."""
    size, accepted = ees.bins[test[ATTRIBUTE]].n_bins, passing_bins(ees, test)
    if ees.nominal[test[ATTRIBUTE]]:
        listed = min(len(accepted), size - len(accepted))
        choices = math.perm(size, listed) / math.factorial(min(listed, SHORT_LIST))
        if listed:
            choices = size * (choices / size) ** data.list_factor
    else:
        bounds = [end for end in (0, size - 1) if accepted and end not in accepted]
        choices = size ** len(bounds)
    nats = math.log(len(ees.bins)) + math.log(choices) + (MISSING_NATS if test[MISSING] else 0)
    return nats + CONDITION_NATS if data.uses_bands else nats


def log_rising(start, count):
    """The logarithm of start (start + 1) ... with `count` factors, on a straight line between integers."""
    ends = [math.floor(count), math.floor(count) + 1]
    return np.interp(count, ends, [math.lgamma(start + each) - math.lgamma(start) for each in ends])


def slow_score(weights, penalty):
    """The score of a rule that takes this weight of each class."""
    if not weights.any():
        return 0.0
    nats = log_rising(1, weights.sum()) - sum(log_rising(1 / len(weights), weight) for weight in weights)
    return penalty + CODE_WEIGHT * nats + ERROR_WEIGHT * (weights.sum() - weights.max())


def slow_estimate(data, bands):
    """The mean level of some rows, given their bands, and the sum of what each loses by it."""
    levels, weights = data.band_means[bands], data.weights[bands]
    mean = np.average(levels, weights=weights)
    if LOSSES[data.loss].name == "squared":
        return mean, weights @ (levels - mean) ** 2 / 2
    losses = -levels * math.log(mean) - (1 - levels) * math.log(1 - mean)
    if data.counts_errors:
        losses = SMOOTHED_CODE_WEIGHT * losses + ERROR_WEIGHT * (1 - levels if mean > 0.5 else levels)
    return mean, weights @ losses


def rows_in(row_bits, bitmap):
    bits = np.unpackbits(bitmap.view(np.uint8), bitorder="little")
    assert bits.sum() == bits[row_bits].sum(), "a bit that stands for no row is set"
    return set(np.flatnonzero(bits[row_bits]).tolist())


def checked_score(ees, labels, data, rules):
    """Hold all that the list keeps equal to what its tests give, and return its score."""
    assert sorted(rules.order) == list(range(len(rules.order)))
    slots, row_bits = (
        rules.order[: rules.size[0]],
        build_bitmaps(ees.binned, ees.n_bins, labels, len(data.weights))[1],
    )
    left, total = set(range(len(ees.dataset))), 0.0
    for slot in slots:
        tests = rules.tests[slot, : rules.n_tests[slot]]
        cover = slow_cover(ees, tests)
        taken = labels[sorted(cover & left)]
        counts = np.bincount(taken, minlength=len(data.weights))
        penalty = 0.0
        if slot != slots[-1]:
            assert len(tests) and counts.any(), "an idle rule stays in the list"
            penalty = data.rule_penalty + data.penalty_weight * sum(slow_nats(ees, data, test) for test in tests)
        assert rows_in(row_bits, rules.cover[slot]) == cover
        assert rows_in(row_bits, rules.reaching[slot]) == left
        assert rules.counts[slot].tolist() == counts.tolist()
        assert rules.penalties[slot] == pytest.approx(penalty)
        if not data.uses_bands or not len(taken):
            answer, score = (counts * data.weights).argmax(), slow_score(counts * data.weights, penalty)
        else:
            answer, loss = slow_estimate(data, taken)
            score = penalty + loss
        assert (rules.answers[slot], rules.scores[slot]) == pytest.approx((answer, score))
        left, total = left - cover, total + rules.scores[slot]
    assert not left
    return total


@pytest.fixture(
    params=[
        (60, 2, False, "classes"),
        (129, 3, True, "classes"),
        (400, 5, False, "classes"),
        (700, 4, True, "classes"),
        (200, 2, True, "errors"),
        (250, 2, True, "logistic"),
        (300, 3, False, "squared"),
    ],
    ids=str,
)
def search(request):
    """The EES of a random table, and what the kernel needs to search it."""
    rows, classes, weighted, loss = request.param
    dataset = random_dataset(np.random.default_rng(rows), rows, classes, weighted)
    ees = Ees(dataset, Binner().fit(dataset))
    assert ees.bins[-1].n_bins > FLAGS_PER_FIELD
    labels, options = ees.dataset.labels, AnnealOptions(simplicity=0.5)
    if loss == "classes":
        data = class_data(ees, ees.binned, labels, options)
    else:
        y = (labels + np.random.default_rng(0).uniform(0.1, 0.9, rows)) / classes
        band_loss = loss_named("logistic" if loss == "errors" else loss)
        bands = make_bands(ees.dataset, y, ees.dataset.sample_weight)
        data = band_data(ees, bands, band_loss, 10.0, options)._replace(list_factor=1.5, counts_errors=loss == "errors")
        labels = bands.labels
    rules = new_list(data, MAX_RULES, MAX_TESTS)
    return ees, labels, data, rules, new_scratch(data, rules, random_keys(1, rows))


def test_a_list_holds_what_its_tests_give(search):
    ees, labels, data, rules, scratch = search
    tested = set()
    for temperature in (30.0, 5.0, 1.0):
        for _ in range(30):
            anneal(data, rules, scratch, SEARCH_MOVES, 25, temperature)
            checked_score(ees, labels, data, rules)
            for slot in rules.order[: rules.size[0]]:
                tested.update(rules.tests[slot, : rules.n_tests[slot], ATTRIBUTE].tolist())
    assert tested == set(range(len(ees.bins)))


def test_no_move_raises_the_score_of_a_cold_list(search):
    ees, labels, data, rules, scratch = search
    anneal(data, rules, scratch, SEARCH_MOVES, 300, 30.0)
    scores = [checked_score(ees, labels, data, rules)]
    for menu in [PRUNING_MOVES] * 20 + [SEARCH_MOVES] * 60:
        anneal(data, rules, scratch, menu, 1, 0.0)
        scores.append(checked_score(ees, labels, data, rules))
    assert np.diff(scores).max() < 1e-9
    assert scores[-1] < scores[0]


def test_bands_keep_the_weight_of_each_stratum():
    draw = np.random.default_rng(0)
    dataset, probabilities = random_dataset(draw, 500, 2, weighted=True), draw.random(500)
    bands = make_bands(dataset, *response_of(dataset, loss_named("logistic")).smoothed_of_source(probabilities))
    weights, levels = bands.weights[bands.labels], bands.means[bands.labels]
    assert weights @ levels == pytest.approx(dataset.class_weights[1] * probabilities.sum())
    assert weights @ (1 - levels) == pytest.approx(dataset.class_weights[0] * (1 - probabilities).sum())
    assert (bands.strata[bands.labels] == dataset.labels).all()
