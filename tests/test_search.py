"""What the learners share: each loss, the split search, boosting, and fitting and rounding points."""

import itertools
import math

import numpy as np
import pytest
from drawn import codes, dataset_for, noisy, numbers
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from inductdb.ees.binning import Binner
from inductdb.ees.index import Ees
from inductdb.jit import kernel
from inductdb.models import Attribute, Line, Slope
from inductdb.models.card_forms import LogOdds, Sum
from inductdb.search import compiled_losses
from inductdb.search.binned_tests import BinnedTest, bin_mask, passing_rows
from inductdb.search.boosting import boosted_prediction
from inductdb.search.histograms import new_histograms
from inductdb.search.linear import Design, Posterior, WeightedLoss, fit_coefficients, fit_intercept, invert
from inductdb.search.losses import LOSSES, Scaling, loss_named
from inductdb.search.response import list_loss, response_of
from inductdb.search.rounding import PointUnits, round_points
from inductdb.search.splitting import (
    ADDITIVE,
    ONE_SIDED,
    TWO_SIDED,
    Criterion,
    find_splits,
    found_tests,
    new_splitter,
    write_passing_bins,
)
from inductdb.work import Work

for_each_loss = pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: loss.name)


def drawn_target(loss, raw, draw):
    means = loss.inverse_link(raw)
    samplers = {"squared": draw.normal, "logistic": lambda means: draw.binomial(1, means)}
    return samplers.get(loss.name, draw.poisson)(means).astype(np.float64)


# Losses


@for_each_loss
def test_the_methods_of_a_loss_agree_with_each_other(loss):
    draw = np.random.default_rng(0)
    raw, step = draw.normal(size=50), 1e-4
    y, means = drawn_target(loss, raw, draw), loss.inverse_link(raw)
    below, at, above = (loss.pointwise(y, raw + shift) for shift in (-step, 0, step))
    residuals, hessians = WeightedLoss(loss, y, np.ones(50)).derivatives(raw)
    assert residuals == pytest.approx((below - above) / (2 * step), abs=1e-6)
    assert hessians == pytest.approx((below - 2 * at + above) / step**2, abs=1e-4)
    assert loss.at_means(y, means) + loss.constant_term(y) == pytest.approx(at)
    assert [loss.link(mean) for mean in means] == pytest.approx(raw)
    assert loss.inverse_link(loss.best_constant(y)) == pytest.approx(y.mean())
    assert at.min() >= 0


@kernel
def compiled_methods(index, raw, results):
    mean = compiled_losses.inverse_link(index, raw)
    results[0], results[1] = mean, compiled_losses.variance(index, mean)
    results[2], results[3] = compiled_losses.linear_form(index, mean)


@pytest.mark.parametrize("index", range(len(LOSSES)))
def test_a_kernel_gets_the_loss_that_it_names(index):
    loss, results = LOSSES[index], np.empty(4)
    compiled_methods(index, 0.7, results)
    mean = loss.inverse_link(0.7)
    assert results == pytest.approx([mean, loss.variance(mean), *loss.linear_form(mean)])


@pytest.mark.parametrize("size", [1e-200, 1.0, 1e149])
def test_a_quantity_of_any_size_is_scaled_to_a_variance_of_one(size):
    y = size * np.array([1.0, 2.0, 6.0])
    scaling = loss_named("squared").scaling(y)
    assert (scaling.apply(y).mean(), scaling.apply(y).std()) == pytest.approx((0, 1))
    assert scaling.undo(scaling.apply(y)) / size == pytest.approx([1, 2, 6])


# Splits


@kernel
def search_splits(histograms, splitter, criterion, n_listed, attributes):
    find_splits(histograms, splitter, criterion, n_listed, attributes)


def slow_gain(criterion, values, passing):
    """Return the gain of the rows that pass, given the residual, the hessian and the source rows of each row."""
    (residual, hessian, rows), (all_residual, all_hessian, _) = values[passing].sum(axis=0), values.sum(axis=0)
    if rows < criterion.min_rows:
        return -math.inf
    if criterion.kind == ADDITIVE:
        return residual
    if criterion.kind == ONE_SIDED:
        return math.copysign(residual**2, residual) / (2 * (hessian + criterion.ridge))
    if criterion.model_hessian:
        all_residual, all_hessian = 0.0, criterion.model_hessian
    share = hessian / all_hessian
    return (residual - share * all_residual) ** 2 / (2 * (hessian * (1 - share) + criterion.ridge))


@pytest.mark.parametrize(
    "criterion",
    [
        Criterion(ADDITIVE),
        Criterion(ONE_SIDED, ridge=3.0),
        Criterion(TWO_SIDED, ridge=1.0),
        Criterion(TWO_SIDED, ridge=1.0, model_hessian=900.0),
        Criterion(TWO_SIDED, ridge=1.0, min_rows=70.0),
    ],
    ids=str,
)
def test_the_best_split_is_the_best_of_all_tests_tried_row_by_row(criterion):
    draw = np.random.default_rng(1)
    X = np.array([draw.normal(size=400), draw.integers(0, 6, 400), draw.integers(0, 7, 400), draw.integers(0, 9, 400)])
    X[::2][draw.random((2, 400)) < 0.15] = np.nan
    attributes = [*numbers(2), *(Attribute(name, "INTEGER", True, tuple(range(9))) for name in "km")]
    dataset = dataset_for("quantity", attributes, X, draw.random(400))
    ees = Ees(dataset, Binner(max_bins=12, max_categories=7).fit(dataset))
    assert ees.has_rare_bin.tolist() == [False, False, False, True]

    rows = np.flatnonzero(draw.random(400) < 0.7)
    signal = (dataset.X[0] > 0.3) + 2.0 * (dataset.X[2] % 3 == 1) + 2.0 * (dataset.X[3] % 4 == 2) - 1.4
    values = np.column_stack([signal + draw.normal(size=400), draw.uniform(0.5, 2, 400), np.ones(400)])[rows]
    penalties = np.arange(12) * np.array([[[0.1], [0.2]], [[0.15], [0.25]]])
    histograms = new_histograms(ees, counts_rows=True)
    splitter = new_splitter(ees, lambda attribute: penalties[:, :, : 4 if ees.nominal[attribute] else 12])
    histograms.rows[: len(rows)], histograms.row_values[: len(rows)] = rows, values
    search_splits(histograms, splitter, criterion, len(rows), np.arange(4))

    for attribute, negated in itertools.product(range(4), range(2)):
        bins, gains = ees.bins[attribute], {}
        for missing, count in itertools.product(range(1 + ees.has_missing[attribute]), range(bins.n_bins)):
            sets = itertools.combinations(range(bins.has_rare_bin, bins.n_bins), count) if count < 4 else []
            for named in sets if ees.nominal[attribute] else [range(count)]:
                mask = np.append(np.isin(np.arange(bins.n_bins), named) != negated, bool(missing))
                test = BinnedTest.from_mask(attribute, mask)
                passing = passing_rows(ees, test)
                if passing.any() and not passing.all():
                    gains[test] = slow_gain(criterion, values, passing[rows]) - penalties[negated, missing, count]
        [test] = found_tests(histograms, splitter, np.array([attribute]), np.array([negated]))
        assert splitter.gains[attribute, negated] == pytest.approx(gains[test])
        assert gains[test] == pytest.approx(max(gains.values()))
        written = np.empty(bins.n_bins + 1, dtype=np.bool_)
        write_passing_bins(histograms, splitter, attribute, negated, written)
        assert written.tolist() == bin_mask(ees, test).tolist()


# The teacher


@pytest.mark.parametrize("task", ["risk", "quantity"])
def test_boosting_learns_an_interaction_and_finds_nothing_in_noise(task):
    draw = np.random.default_rng(0)
    x, code = draw.normal(size=(3, 1500)), draw.integers(0, 5, 1500)
    x[2, ::4] = np.nan
    signal = 3 * (x[0] > 0) * (code == 2) + 2 * np.isnan(x[2]) - 1

    def teacher(dataset):
        loss, y, weights, *_ = response_of(dataset, list_loss(dataset))
        return boosted_prediction(Ees(dataset, Binner().fit(dataset)), loss, y, weights, 0, Work())

    dataset = noisy(task, [*numbers(3), codes(5)], [*x, code], signal, draw)
    truth = 3 * (dataset.X[0] > 0) * (dataset.X[3] == 2) + 2 * np.isnan(dataset.X[2])
    assert teacher(dataset).beats_chance
    assert np.corrcoef(teacher(dataset).means, truth)[0, 1] > 0.9
    assert not teacher(noisy(task, [*numbers(3), codes(5)], [*x, code], 0 * signal, draw)).beats_chance


# Points


@for_each_loss
def test_weighted_coefficients_equal_those_of_scikit_learn(loss):
    draw, ridge = np.random.default_rng(0), 2.0
    X, weights = draw.integers(0, 2, (3, 500)).astype(np.float64), draw.uniform(0.5, 2, 500)
    y = drawn_target(loss, np.array([1.0, -0.8, 0.0]) @ X - 0.3, draw)
    peer = {
        "squared": Ridge(alpha=ridge),
        "logistic": LogisticRegression(C=1 / ridge, tol=1e-8),
        "poisson": PoissonRegressor(alpha=ridge / weights.sum(), tol=1e-8),
        "hazard": PoissonRegressor(alpha=ridge / weights.sum(), tol=1e-8),
    }[loss.name].fit(X.T, y, sample_weight=weights)
    design = Design(np.vstack([np.ones(500), X]), np.array([0, ridge, ridge, ridge]))
    weighted_loss = WeightedLoss(loss, y, weights)
    posterior, objective = fit_coefficients(weighted_loss, design, np.zeros(4), 30, Work())
    coefficients = posterior.coefficients
    assert coefficients == pytest.approx(np.append(peer.intercept_, peer.coef_), abs=1e-3)
    assert objective == pytest.approx(design.objective(weighted_loss, coefficients))


@for_each_loss
@pytest.mark.parametrize("spread", [1, 8, 150])
def test_the_intercept_makes_the_mean_prediction_right(loss, spread):
    draw = np.random.default_rng(0)
    raw, weights = spread * draw.random(300), draw.uniform(0.5, 2, 300)
    y = drawn_target(loss, raw / spread - 1, draw)
    intercept = fit_intercept(WeightedLoss(loss, y, weights), raw)
    assert weights @ loss.inverse_link(raw + intercept) == pytest.approx(weights @ y, rel=1e-3)


def test_fixing_a_coefficient_refits_the_others():
    draw = np.random.default_rng(0)
    X, y = draw.normal(size=(4, 60)), draw.normal(size=60)
    posterior = Posterior(np.linalg.lstsq(X.T, y)[0], np.linalg.inv(X @ X.T))
    expected = np.append(np.linalg.lstsq(X[:3].T, y - 0.5 * X[3])[0], 0.5)
    assert posterior.given(3, 0.5).coefficients == pytest.approx(expected)
    rise = (((y - expected @ X) ** 2).sum() - ((y - posterior.coefficients @ X) ** 2).sum()) / 2
    assert posterior.cost_of_moving(3, 0.5) == pytest.approx(rise)


def test_a_later_line_makes_up_for_the_rounding_of_an_earlier_one():
    units = PointUnits(LogOdds(), Scaling())
    exact = np.array([10.4, 5.4]) * math.log(2) / 20
    lines = {0: Line(0.0), 1: Line(0.0)}
    alone, twins = (Posterior(exact, np.array([[1, -overlap], [-overlap, 1]])) for overlap in (0.0, 0.9))
    assert round_points(alone, lines, units, 0.1)[0] == {0: 10, 1: 5}
    assert round_points(twins, lines, units, 0.1)[0] == {0: 10, 1: 6}


@pytest.mark.parametrize(("variance", "points"), [(1.0, 12.0), (1e-9, 12.3)])
def test_points_get_a_third_digit_only_if_the_rows_can_tell(variance, points):
    units, line = PointUnits(Sum(), Scaling(0.0, 100.0)), Line(0.0, slope=Slope("x", 0.0, 10.0))
    written, coefficients = round_points(Posterior(np.array([1.234]), np.array([[variance]])), {0: line}, units, 0.1)
    assert (written[0], coefficients[0]) == pytest.approx((points, points / 10))


def test_a_matrix_is_inverted_as_lapack_does():
    X = np.random.default_rng(0).normal(size=(12, 40))
    assert invert(X @ X.T) == pytest.approx(np.linalg.inv(X @ X.T))
