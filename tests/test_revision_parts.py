"""The parts of REVISE's search, each against the same work done plainly."""

import itertools
import math

import numpy as np
import pytest
from drawn import codes, dataset_for, noisy, numbers

from inductdb.ees.bitmaps import pack
from inductdb.ees.evaluate import matches
from inductdb.learners.revision import tuning
from inductdb.learners.revision.best_test import BestTests
from inductdb.learners.revision.edit_costs import cost_of_adding, cost_of_editing, longest_increasing_subsequence
from inductdb.learners.revision.losses import ClassLoss, EstimateLoss
from inductdb.learners.revision.neighbours import edits_of
from inductdb.learners.revision.quadratic import LineFeature, QuadraticApproximation, design_of
from inductdb.learners.revision.trends import enforce_trends
from inductdb.models import Attribute, Line, Slope, Term, Test, condition_text
from inductdb.search.linear import Posterior, WeightedLoss, fit_coefficients
from inductdb.search.losses import loss_named
from inductdb.search.response import list_loss, response_of
from inductdb.work import Work

X0, CODE = Term.of("x0"), Term.of("code")
ABOVE_1, ABOVE_2, BELOW_5 = Test(X0, ">", (1.0,)), Test(X0, ">", (2.0,)), Test(X0, "<=", (5.0,))
NEW_TERM = tuning.NEW_TEST_COST + math.log(4)


@pytest.mark.parametrize(
    ("old", "new", "cost"),
    [
        ((ABOVE_1,), (ABOVE_2,), tuning.BOUND_COST),
        ((ABOVE_1,), (ABOVE_1, BELOW_5), tuning.BOUND_COST),
        ((ABOVE_1, BELOW_5), (ABOVE_1,), tuning.VALUE_COST),
        ((ABOVE_1,), (Test(X0, ">", (1.0,), or_null=True),), tuning.VALUE_COST),
        ((Test(CODE, "IN", (1, 2)),), (Test(CODE, "IN", (2, 3, 4)),), 3 * tuning.VALUE_COST),
        ((ABOVE_1,), (ABOVE_1, Test(CODE, "=", (1,))), NEW_TERM + tuning.VALUE_COST),
        ((ABOVE_1, Test(CODE, "IN", (1, 2))), (ABOVE_1,), tuning.DROPPED_TEST_COST),
        (Slope("x0", 0, 1), Slope("x0", 0, 2), tuning.BOUND_COST),
        (Slope("x0", 0, 1), (ABOVE_1,), math.inf),
    ],
)
def test_an_edit_costs_what_it_changes(old, new, cost):
    assert cost_of_editing(old, new, 4) == pytest.approx(tuning.EDIT_COST + cost)
    assert cost_of_editing(old, old, 4) == 0


def test_moving_a_bound_costs_less_than_adding_a_rule_with_it():
    assert cost_of_editing((ABOVE_1,), (ABOVE_2,), 4) < cost_of_adding((ABOVE_2,), 4)


def test_the_rules_that_count_as_unmoved_are_as_many_as_can_be():
    for order in itertools.permutations(range(1, 6)):
        subsequences = [list(part) for size in range(6) for part in itertools.combinations(order, size)]
        increasing = [part for part in subsequences if part == sorted(part)]
        found = longest_increasing_subsequence(order)
        assert found in increasing
        assert len(found) == max(map(len, increasing))


def table(task, rows=300):
    draw = np.random.default_rng(0)
    x, code = draw.integers(0, 100, (2, rows)).astype(np.float64), draw.integers(0, 6, rows)
    x[1, ::5] = np.nan
    attributes = [Attribute("x0", "INTEGER"), Attribute("x1", "INTEGER"), codes(6)]
    return noisy(task, attributes, [*x, code], x[0] / 20 - 2, draw)


@pytest.mark.parametrize("task", ["class", "risk", "quantity"])
def test_the_loss_counted_by_rule_equals_the_loss_summed_by_row(task):
    source = table(task, 3000)
    dataset = source.sample(np.arange(3000), 300, 0)
    rule_of_row = (dataset.X[0] // 34).astype(int)
    taken = np.array([pack(rule_of_row == rule) for rule in range(3)])
    answers = np.array([0.0, np.nan, 1.0] if task == "class" else [0.2, np.nan, 0.9])
    stored, fresh = answers[rule_of_row], (dataset.X[0] > 40).astype(np.float64)
    if task == "class":
        loss = ClassLoss(dataset, stored, fresh)
        by_rule = loss.of_rules(taken)[[0, 1, 2], [0, -1, 1]].sum()
    else:
        loss = EstimateLoss(dataset, response_of(dataset, list_loss(dataset)), stored, fresh)
        by_rule = loss.of_list(*loss.weights_and_means(taken), answers)
    assert by_rule == pytest.approx(loss.of_rows(stored).sum(), rel=1e-5)
    assert loss.source_rows(taken) == pytest.approx(np.bincount(rule_of_row, dataset.source_rows))


@pytest.mark.parametrize(
    "wanted",
    [
        Test(X0, "<=", (37,)),
        Test(Term.of("x1"), ">", (61,), or_null=True),
        Test(Term.of("x1"), "IS NULL"),
        Test(CODE, "IN", (1, 4)),
        Test(CODE, "<>", (3,)),
    ],
    ids=str,
)
def test_the_best_test_is_the_one_whose_rows_gain(wanted):
    dataset = table("class", 2000)
    rows, gains = np.arange(2000), np.where(matches((wanted,), dataset), 1.0, -1.0)
    finder = BestTests(dataset, {}, None)
    assert finder.best_test(rows, gains, ()) == (wanted,)
    assert wanted.term not in [test.term for test in finder.best_test(rows, gains, [wanted.term])]
    assert finder.best_test(rows, np.ones(2000), ()) == ()


def test_a_new_test_keeps_to_the_cuts_and_to_max_values():
    dataset = table("class", 2000)
    finder, rows = BestTests(dataset, {"x0": np.array([20.0, 40.0])}, 2), np.arange(2000)
    assert condition_text(finder.best_test(rows, np.where(dataset.X[0] <= 37, 1.0, -1.0), ())) == "x0 <= 40"
    [test] = finder.best_test(rows, np.where(dataset.X[2] < 3, 1.0, -1.0), ())
    assert len(test.operands) == 2


def test_the_edits_of_a_range_include_the_one_that_the_rows_call_for():
    dataset = table("class", 2000)
    gains = np.where((dataset.X[0] >= 20) & (dataset.X[0] <= 55), 1.0, -1.0)
    edits = edits_of((Test(X0, "BETWEEN", (20, 40)),), np.arange(2000), gains, BestTests(dataset, {}, None))
    assert (0, (Test(X0, "BETWEEN", (20, 55)),)) in edits


def test_the_quadratic_approximation_is_exact_for_the_squared_loss():
    draw = np.random.default_rng(0)
    loss = WeightedLoss(loss_named("squared"), draw.normal(size=80), draw.uniform(0.5, 2, 80))
    features = [LineFeature(draw.random(80), prior=draw.normal(), ridge=2.0) for _ in range(4)]
    approximation = QuadraticApproximation(loss, draw.normal(size=80))
    for chosen in (features[:3], features[1:]):
        exact, exact_loss = fit_coefficients(loss, design_of(chosen), np.zeros(3), 30, Work())
        approximate, approximate_loss = approximation.minimise(chosen)
        assert approximate.coefficients == pytest.approx(exact.coefficients)
        assert approximate_loss == pytest.approx(exact_loss)


def test_a_line_against_the_trend_is_fixed_at_zero_and_a_band_at_its_stored_points():
    attributes = dataset_for("risk", numbers(1, trends=(1,)), [[0, 1]], [0, 1]).attributes
    posterior, stored = Posterior(np.array([1.0, -3.0]), np.eye(2)), np.array([0.5, 0.7])
    steps, band = [Line(1.0, (ABOVE_1,)), Line(1.0, (ABOVE_2,))], Line(1.0, (ABOVE_1, Test(X0, "<=", (2.0,))))
    for lines, expected in ((steps, [1.0, 0.0]), ([band, steps[1]], [0.5, 0.7])):
        result, is_monotone = enforce_trends(posterior, lines, stored, attributes)
        assert (result.coefficients.tolist(), is_monotone) == (expected, True)
