"""What points promises of any card: the analyst's constraints, plain numbers, and only lines that have evidence."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from drawn import codes, dataset_for, noisy, numbers
from support import one

from inductdb.ees.evaluate import answers, matches
from inductdb.ees.sampling import random_keys
from inductdb.errors import Cancelled
from inductdb.learners.options import PointsOptions
from inductdb.learners.points.binning import build_index
from inductdb.learners.points.features import Ramp
from inductdb.learners.points.gram import least_squares_at, normal_equations
from inductdb.learners.points.space import FeatureSpace
from inductdb.learners.points.subsets import Pool, best_subset
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Slope
from inductdb.search.binned_tests import BinnedTest
from inductdb.search.losses import loss_named
from inductdb.work import Work

for_each_task = pytest.mark.parametrize("task", ["risk", "quantity"])


def learned(dataset, work=None, **options):
    return Learner.of("points", **{"effort": 0.5, **options}).fit(dataset, work or Work())


def figure(card, dataset):
    """AUC or R²."""
    return dataset.target.compute_metrics(answers(card, dataset), dataset.observations)[0]


def subjects(card):
    return {frozenset(line.subject.split(" AND ")): line.points for line in card.lines[1:]}


def wavy(task, rows, seed=0, trends=()):
    """Rows whose target rises and falls with columns that have gaps, and differs between twelve codes."""
    draw = np.random.default_rng(seed)
    x, code = draw.normal(size=(3, rows)), draw.integers(0, 12, rows)
    signal = 2 * (x[0] + np.sin(3 * x[0]) - x[1] + x[1] * x[2] + code % 2) - 2
    x[draw.random(x.shape) < 0.05] = np.nan
    return noisy(task, [*numbers(3, trends), codes(12)], [*x, code], signal, draw)


def weak(task, rows, seed):
    """Like an analyst's: a rare class, many weak causes, idle columns and a code."""
    draw = np.random.default_rng(seed)
    x, code = draw.normal(size=(24, rows)), draw.integers(0, 20, rows)
    signal = np.linspace(0.7, 0.2, 8) @ x[:8] - 1.5
    return noisy(task, [*numbers(24), codes(20)], [*x, code], signal, draw)


# What it finds


@for_each_task
def test_a_planted_card_is_recovered(task):
    draw = np.random.default_rng(1)
    x, code = draw.integers(0, 100, (6, 8000)), draw.integers(0, 9, 8000)
    signal = 2 * (x[0] > 40) + 3 * (x[1] <= 25) * (x[2] > 50) + 1.5 * np.isin(code, (2, 7)) - 2
    attributes = [*(Attribute(f"x{at}", "INTEGER") for at in range(6)), codes(9)]
    card, unit = learned(noisy(task, attributes, [*x, code], signal, draw)), 20 / math.log(2)
    planted = {("x0 > 40",): 2, ("x1 <= 25", "x2 > 50"): 3, ("code IN (2, 7)",): 1.5}
    expected = {frozenset(tests): size * (unit if task == "risk" else 1) for tests, size in planted.items()}
    assert subjects(card) == pytest.approx(expected, rel=0.12)


def test_a_slope_has_its_own_ends():
    draw = np.random.default_rng(0)
    x = draw.uniform(0, 100, (3, 3000))
    (line,) = learned(noisy("quantity", numbers(3), x, 2 * x[0].clip(30, 70), draw)).lines[1:]
    assert (line.points, line.slope) == (2, Slope("x0", 30, 70))


def test_a_threshold_between_the_cuts_of_the_search_takes_one_line():
    draw = np.random.default_rng(0)
    x = draw.random((2, 20_000))
    card = learned(noisy("risk", numbers(2), x, 9 * (x[0] > 0.613) - 4, draw))
    assert [line.subject for line in card.lines[1:]] == ["x0 > 0.613"]


def test_a_first_choice_gives_way_to_two_better_lines():
    draw = np.random.default_rng(0)
    a, b = draw.integers(0, 2, (2, 2000))
    card = learned(noisy("quantity", numbers(3), [a, b, a | b], 6 * (a + b), draw), budget=2)
    assert set(card.inputs) == {"x0", "x1"}


@for_each_task
def test_missing_values_can_be_the_cause(task):
    draw = np.random.default_rng(0)
    x = np.where(draw.random((2, 3000)) < 0.2, np.nan, draw.integers(0, 9, (2, 3000)))
    attributes = [Attribute(name, "INTEGER") for name in "ab"]
    card = learned(noisy(task, attributes, x, 3 * np.isnan(x[0]) + 3 * ~(x[1] <= 5) - 2, draw))
    second = "(b > 5 OR b IS NULL)" if task == "risk" else "b <= 5"  # a risk prefers positive points
    assert {line.subject for line in card.lines[1:]} == {"a IS NULL", second}


@for_each_task
def test_of_thousands_of_codes_only_those_with_evidence_are_listed(task):
    draw, telling = np.random.default_rng(0), {7, 1234, 3999}
    x = draw.normal(size=8000)
    code = np.where(draw.random(len(x)) < 0.04, draw.choice(list(telling), len(x)), draw.integers(0, 4000, len(x)))
    dataset = noisy(task, [*numbers(1), codes(4000)], [x, code], x - 1 + 4 * np.isin(code, list(telling)), draw)
    assert {
        value for test in learned(dataset).tests if test.term.column == "code" for value in test.operands
    } == telling


@for_each_task
@pytest.mark.parametrize("rows", [300, 1200])
def test_noise_gives_start_alone(task, rows):
    tables = [weak(task, rows, seed) for seed in range(6)]
    shuffled = [np.random.default_rng(0).permutation(each.y) for each in tables]
    cards = [learned(dataset_for(task, a.attributes, a.X, b)) for a, b in zip(tables, shuffled, strict=True)]
    assert [card.size for card in cards].count(1) >= 5


@pytest.mark.parametrize(
    ("table", "task", "rows", "least"),
    [
        (weak, "risk", 800, 0.761),
        (weak, "quantity", 400, 0.283),
        (wavy, "risk", 3000, 0.909),
        (wavy, "quantity", 3000, 0.698),
    ],
)
def test_cards_are_accurate_on_fresh_rows(table, task, rows, least):
    """Each floor lies a little under the worst of several seeds."""
    fresh = table(task, 10_000, 100)
    assert np.mean([figure(learned(table(task, rows, seed)), fresh) for seed in range(4)]) >= least


def test_a_sample_with_more_than_its_share_of_cases_gives_the_risks_of_the_source():
    draw = np.random.default_rng(0)
    x = draw.normal(size=(2, 60_000))
    source = noisy("risk", numbers(2), x, 2 * (x[0] > 0) - 5, draw)
    card = learned(source.sample(np.arange(len(source)), 3000, 0))
    assert answers(card, source).mean() == pytest.approx(source.y.mean(), rel=0.08)


# The analyst's constraints


@for_each_task
@pytest.mark.parametrize(("budget", "most"), [(1, 3), (5, 3), (12, 1), (12, 2)])
def test_the_budget_is_spent_and_never_passed(task, budget, most):
    card = learned(wavy(task, 3000), budget=budget, max_conditions=most)
    assert 2 * budget <= 3 * card.conditions <= 3 * budget  # lines that the real target does not support are dropped
    assert max(len(line.columns) for line in card.lines) <= most


@for_each_task
@pytest.mark.parametrize("slopes", [None, True, False])
def test_slopes_are_for_a_quantity_unless_asked(task, slopes):
    card = learned(weak(task, 800, 0), slopes=slopes)
    assert any(line.slope for line in card.lines) == (task == "quantity" if slopes is None else slopes)


@for_each_task
@pytest.mark.parametrize(("seed", "trends"), list(enumerate([(1,), (1, -1, 1), (-1, 0, -1), (0, 1, 1)])))
def test_a_card_with_trends_is_monotone_on_any_row(task, seed, trends):
    dataset = wavy(task, 1500, seed, trends)
    named = {each.name: each.trend for each in dataset.attributes if each.trend}
    card = learned(dataset, slopes=True)
    assert card.size > 2
    assert card.trend_violation(named) is None
    assert learned(wavy(task, 1500, seed), slopes=True).trend_violation(named)
    for column, trend in enumerate(trends):
        rows, estimates = replace(dataset, X=np.random.default_rng(0).permuted(dataset.X, axis=1)), []
        for value in np.linspace(-4, 4, 17):
            rows.X[column] = value
            estimates.append(answers(card, rows))
        assert (trend * np.diff(estimates, axis=0)).min() >= -1e-12


@for_each_task
@pytest.mark.parametrize("sample", [1500, 6000])
def test_every_line_applies_to_min_rows_of_the_source(task, sample):
    source = wavy(task, 6000)
    dataset = source.sample(np.arange(len(source)), sample, 0)

    def fewest(card):
        return min(matches(line.tests, source).sum() for line in card.lines)

    assert fewest(learned(dataset)) < 1500
    card = learned(dataset, min_rows=1500)
    assert card.size > 3
    assert fewest(card) >= 1500


@for_each_task
@pytest.mark.parametrize("is_ranked", [False, True])
def test_no_test_lists_more_than_max_values(task, is_ranked):
    draw, letters = np.random.default_rng(0), tuple("abcdefghijkl")
    code = draw.integers(0, 12, 1500)
    attribute = Attribute("code", f"ENUM({', '.join(map(repr, letters))})", not is_ranked, letters)
    dataset = noisy(task, [attribute], [code], 6.0 * (code > 5) - 3, draw)
    assert max(len(test.operands) for test in learned(dataset).tests) == 6
    assert max(len(test.operands) for test in learned(dataset, max_values=2).tests) == 2


def test_thresholds_and_ends_are_among_the_cuts():
    dataset, cuts = wavy("quantity", 1500), Learner.of("equal_frequency", bins=6)
    allowed, card = cuts.fit(dataset, Work()), learned(dataset, cuts=cuts)
    used = [(line.slope.column, end) for line in card.lines if line.slope for end in line.slope[1:3]]
    bounds = [(test.term.column, test.operands[0]) for test in card.tests if test.operator in ("<=", ">")]
    assert used and bounds
    assert all(number in allowed.cuts(column) for column, number in used + bounds)


# How it reads


def digits(number):
    return len(f"{abs(number):.12e}".split("e")[0].replace(".", "").rstrip("0"))


@for_each_task
@pytest.mark.parametrize("seed", range(3))
def test_a_card_has_short_numbers_and_no_idle_lines(task, seed):
    dataset = wavy(task, 1500, seed)
    card = learned(dataset)
    points, slopes = [line.points for line in card.lines], [line.slope for line in card.lines if line.slope]
    assert all(points[1:])
    assert all(each.is_integer() if task == "risk" else digits(each) <= 3 for each in points)
    bounds = [bound for test in card.tests if test.term.column != "code" for bound in test.operands]
    assert np.mean([digits(each) for each in bounds + [end for slope in slopes for end in slope[1:3]]]) < 2.5
    for a, b in itertools.combinations(slopes, 2):
        assert a.column != b.column or a.high <= b.low
    covers = [matches(line.condition, dataset) for line in card.lines[1:] if not line.slope]
    assert np.abs(np.triu(np.corrcoef(covers), 1)).max() < 0.97


@for_each_task
def test_lines_stand_by_column_and_threshold_and_add_points(task):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(3, 3000))
    card = learned(noisy(task, numbers(3), x, x[0] - 3 * x[1] - 0.4 * x[2], draw), max_conditions=1, slopes=False)
    columns = [(name, list(lines)) for name, lines in itertools.groupby(card.lines[1:], lambda line: line.columns[0])]
    assert [name for name, _ in columns] == ["x1", "x0", "x2"]
    for name, lines in columns:
        thresholds = [line.condition[0].operands[0] for line in lines]
        assert thresholds == sorted(thresholds)
        for line, threshold in zip(lines, thresholds, strict=True):
            below = (x[int(name[1])] <= threshold).mean()
            share = below if line.condition[0].operator == "<=" else 1 - below
            assert share < (0.82 if line.points > 0 else 0.22)  # points for nearly all rows would hide the others


@pytest.mark.parametrize("seed", range(3))
def test_the_slopes_of_a_curve_follow_one_another(seed):
    draw = np.random.default_rng(seed)
    x = draw.uniform(0, 10, (2, 3000))
    card = learned(noisy("quantity", numbers(2), x, x[0] ** 2 + 80 / (1 + np.exp(5 - x[1])), draw), budget=8)
    pairs = list(itertools.pairwise(line.slope for line in card.lines if line.slope))
    assert len(pairs) > 2
    assert all(a.column != b.column or a.high <= b.low for a, b in pairs)


# Awkward tables


@pytest.mark.parametrize("seed", range(3))
def test_the_noise_of_a_few_large_amounts_gets_no_lines(seed):
    draw = np.random.default_rng(seed)
    x, is_large = draw.random((3, 8000)), draw.random(8000) < 0.02
    amounts = 10 + draw.normal(size=8000) + is_large * draw.uniform(500, 1500, 8000)
    card = learned(dataset_for("quantity", numbers(4), [*x, is_large], amounts), form="add")
    assert (card.conditions, list(card.inputs)) == (1, ["x3"])


@for_each_task
@pytest.mark.parametrize("rows", [12, 400])
def test_separable_rows_are_parted_by_one_line(task, rows):
    dataset = dataset_for(task, numbers(2), [range(rows), [1] * rows], np.arange(rows) >= rows // 2)
    card = learned(dataset, slopes=False)
    assert card.size == 2
    assert figure(card, dataset) > 0.99


@pytest.mark.parametrize(("rows", "n_categories", "n_faulty"), [(2000, 300, 5), (5000, 100, 1), (600, 40, 2)])
def test_a_line_that_separates_a_rare_class_perfectly_is_kept(rows, n_categories, n_faulty):
    code = np.arange(rows) % n_categories
    dataset = dataset_for("risk", [codes(n_categories)], [code], code < n_faulty)
    assert [test.operands for test in learned(dataset, effort=2).tests] == [tuple(range(n_faulty))]


@for_each_task
def test_two_rows_get_a_card(task):
    dataset = dataset_for(task, numbers(1), [[0, 1]], [0, 1])
    low, high = answers(learned(dataset), dataset)[dataset.y.argsort()]
    assert 0 <= low <= 0.5 <= high <= 1


@for_each_task
def test_columns_that_say_nothing_give_start_alone(task):
    values = [[1] * 50, [np.nan] * 50, [0] * 50]
    assert learned(dataset_for(task, [*numbers(2), codes(1)], values, np.arange(50) % 2)).size == 1


@pytest.mark.parametrize(("scale", "column_scale"), [(1e-9, 1), (1e12, 1e-9), (1, 1e12), (1e140, 1e300)])
def test_the_scale_of_a_quantity_does_not_matter(scale, column_scale):
    plain = wavy("quantity", 600)
    scaled = dataset_for("quantity", plain.attributes[:3], plain.X[:3] * column_scale, plain.y * scale)
    assert figure(learned(scaled), scaled) > 0.65


@for_each_task
def test_infinities_are_the_ends_of_a_column(task):
    draw = np.random.default_rng(0)
    x = draw.normal(size=1000)
    dataset = noisy(task, numbers(1), [np.where(abs(x) > 1, x * np.inf, x)], 4 * x.round(), draw)
    assert figure(learned(dataset, slopes=True), dataset) > 0.7


def test_one_cause_is_found_among_a_thousand_columns():
    draw = np.random.default_rng(0)
    x = draw.integers(0, 5, (1000, 400))
    assert list(learned(noisy("risk", numbers(1000), x, 6 * (x[700] > 2) - 3, draw)).inputs) == ["x700"]


@pytest.mark.parametrize("roles", ["TARGET high RISK TRUE IGNORE (amount)", "QUANTITY amount IGNORE (high)"])
def test_dates_booleans_and_ranks_are_learned_in_any_row_order(db, roles):
    db.execute("""
        CREATE TABLE t AS SELECT *, amount > 1 AS high FROM (
            SELECT *, (day > DATE '2020-03-01')::INT + flag::INT + (grade > 'b')::INT AS amount FROM (
                SELECT DATE '2020-01-01' + (i % 121)::INT AS day, i % 2 = 0 AS flag, chr(97 + i::INT % 5) AS grade
                FROM range(900) r(i)))
    """)
    for name, order in (("a", "day"), ("b", "grade DESC")):
        db.execute(f"LEARN SCORECARD FROM (FROM t ORDER BY {order}) {roles} ORDERED (grade) AS {name}")
    a, b = (db.execute(f"SELECT condition, points FROM induct.points WHERE model = '{m}' ORDER BY rule") for m in "ab")
    assert a.rows == b.rows
    actual = "high::INT" if "RISK" in roles else "amount"
    assert one(db, f"SELECT max(abs(prediction - {actual})) FROM (PREDICT t USING a)") < 0.3


@for_each_task
def test_a_card_depends_on_its_seed_and_not_on_threads(task):
    dataset = wavy(task, 1500)
    with ThreadPoolExecutor(3) as threads:
        cards = list(threads.map(lambda seed: learned(dataset, Work(threads), seed=seed), (0, 0, 1)))
    assert learned(dataset) == cards[0] == cards[1] != cards[2]


def test_it_can_be_stopped():
    work = Work()
    work.stop.set()
    with pytest.raises(Cancelled):
        learned(wavy("risk", 200), work)


# The slow twins


def test_the_normal_equations_of_a_pool_are_those_of_its_rows():
    dataset, draw = wavy("risk", 1000), np.random.default_rng(0)
    ees = build_index(dataset, {}, {})
    space = FeatureSpace(ees, {}, PointsOptions(), loss_named("squared"))
    tests = [[BinnedTest(at, int(draw.integers(2 << ees.n_bins[at]))) for at in range(4)] for _ in range(12)]
    conjunctions = [tuple(four[index % 3 : index % 5]) for index, four in enumerate(tests)]
    ramps = [Ramp(0, 0, 9), Ramp(0, 5, 30), Ramp(2, 3, 20)]
    raw, residuals, hessians = draw.random((3, 1000))
    problem = least_squares_at(space, raw, residuals, hessians)
    X = np.array([space.values(feature) for feature in conjunctions + ramps])
    gram, Xty, source_rows = normal_equations(space, problem, conjunctions, ramps)
    assert problem.hessians == pytest.approx(hessians, abs=0.05)
    assert gram == pytest.approx(X * problem.hessians @ X.T)
    assert Xty == pytest.approx(X @ (residuals + problem.hessians * raw))
    assert source_rows == pytest.approx(X.sum(axis=1))


@pytest.mark.parametrize("seed", range(8))
def test_the_chosen_subset_is_the_best_of_all(seed):
    draw = np.random.default_rng(seed)
    x = np.vstack([np.ones(40), draw.normal(size=(12, 4)) @ draw.normal(size=(4, 40)) + draw.normal(size=(12, 40))])
    gram, Xty = x @ x.T, x @ (draw.normal(size=13) @ x)
    conditions, penalties, signs = (
        np.r_[0, draw.integers(1, 3, 12)],
        np.r_[0, draw.random(12)],
        np.r_[0, 1, -1, [0] * 10],
    )

    def score(chosen):
        points = np.linalg.solve(gram[np.ix_(chosen, chosen)], Xty[chosen])
        is_allowed = conditions[chosen].sum() <= 5 and (points * signs[chosen] >= 0).all()
        return points @ Xty[chosen] / 2 - penalties[chosen].sum() if is_allowed else -np.inf

    best = max(([0, *each] for size in range(6) for each in itertools.combinations(range(1, 13), size)), key=score)
    pool = Pool(gram, Xty, conditions, penalties, signs, np.full(13, 1e-6), np.zeros((13, 2), dtype=np.int64), 5)
    choice = best_subset(pool, np.array([0]), 1000, random_keys(1, seed))
    assert sorted(choice.features) == best
    assert choice.inverse_gram == pytest.approx(np.linalg.inv(gram[np.ix_(choice.features, choice.features)]))
