"""PATTERNS: what it finds, what it refuses to find, and its figures against plain SQL and SciPy."""

import itertools
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import column, generated, one, refusal

import inductdb
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.errors import Cancelled
from inductdb.learners.patterns import beam, tuning
from inductdb.learners.patterns.conditions import pattern_condition
from inductdb.learners.patterns.discovery import discover
from inductdb.learners.patterns.significance import neg_log_p
from inductdb.learners.patterns.space import SearchSpace
from inductdb.models import Attribute, Quantity, Rate, Risk
from inductdb.models.tasks.survival import kaplan_meier
from inductdb.search.binned_tests import BinnedTest
from inductdb.statements import patterns as statement
from inductdb.work import Work

COLUMNS = "u(i, 1) x, u(i, 2) z, 'k' || floor(8 * u(i, 3))::INT k, floor(50 * u(i, 4))::INT n"
ADDITIVE = "u(i, 0) < 0.5 * x * x + if(k < 'k4', 0.3 * z, 0) + if(n < 10, 0.2, 0)"


def found(db, rest="RISK TRUE", source="t"):
    result = db.execute(f"PATTERNS {source} {rest}")
    return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def texts(db, rest="RISK TRUE"):
    return [each["pattern"] for each in found(db, rest)]


def covered(db, condition):
    return np.array(column(db, f"SELECT coalesce({condition}, FALSE) FROM t ORDER BY rowid"))


def jaccard(one, other):
    return (one & other).sum() / (one | other).sum()


def planted(db, rows, columns, condition, inside=0.8, outside=0.1):
    generated(db, "t", rows, columns, f"u(i, 0) < if({condition}, {inside}, {outside})")


@pytest.mark.parametrize(
    ("columns", "condition", "roles"),
    [
        (COLUMNS, "x > 0.7 AND k IN ('k1', 'k2')", ""),
        (COLUMNS, "x > 0.3 AND x <= 0.6 AND z > 0.4", ""),
        (COLUMNS, "z <= 0.5 AND k NOT IN ('k0', 'k5')", ""),
        ("u(i, 1) x, i % 12 n", "n > 3 AND n <= 6", ""),
        ("u(i, 1) x, i % 12 n", "n IN (2, 7)", "NOMINAL (n)"),
        ("u(i, 1) < 0.5 b, i % 2 flag, u(i, 2) x", "b = TRUE AND flag > 0", ""),
        ("u(i, 1) x, if(i % 5 > 0, u(i, 2), NULL) z", "z IS NULL", ""),
        ("u(i, 1) x, if(i % 5 > 0, u(i, 2), NULL) z", "(z <= 0.2 OR z IS NULL)", ""),
        ("u(i, 1) x, DATE '2024-03-01' + (i % 20)::INT AS sold", "sold > DATE '2024-03-15'", ""),
        ("u(i, 1) x, 'v' || i % 200 v", "v IN ('v150', 'v7')", ""),
        ("u(i, 1) x, chr(65 + (i % 9)::INT) g", "g > 'D'", "ORDERED (g)"),
        ("u(i, 1) x, 'lmh'[1 + i % 3]::ENUM('l', 'm', 'h', 'top') e", "e IN ('m', 'h', 'top')", "ORDERED (e)"),
        (", ".join(f"u(i, {j}) < 0.5 b{j}" for j in range(1, 100)), "b7 = TRUE AND b70 = FALSE", ""),
    ],
    ids=lambda text: text[:30],
)
def test_a_planted_subgroup_is_found_in_its_own_words_and_alone(db, columns, condition, roles):
    planted(db, 3000, columns, condition, 0.9, 0.05)
    assert texts(db, f"RISK TRUE {roles}") == [condition]


def test_a_weak_subgroup_is_not_hidden_by_variants_of_a_strong_one(db):
    generated(db, "t", 5000, COLUMNS, "u(i, 0) < if(x > 0.6, 0.9, if(k = 'k3', 0.4, 0.05))")
    assert texts(db) == ["x > 0.6", "k = 'k3'"]


def test_tests_that_help_only_together_are_found(db):
    generated(db, "t", 2000, "u(i, 1) < 0.5 a, u(i, 2) < 0.5 b, u(i, 3) x", "a <> b")
    assert sorted(texts(db)) == ["a = FALSE AND b = TRUE", "a = TRUE AND b = FALSE"]


def test_a_segment_gets_a_broad_description_and_not_its_purest_sliver(db):
    generated(db, "t", 4000, COLUMNS, "u(i, 0) < if(z > 0.98, 1, if(x > 0.6, 0.6, 0.1))")
    assert texts(db)[0] == "x > 0.6"


def test_each_pattern_is_short_and_significant_and_its_tests_matter_and_it_is_news(db):
    generated(db, "t", 8000, COLUMNS, ADDITIVE)
    rows, cases = found(db), covered(db, "c")
    assert len(rows) >= 5
    qualities = [each["share"] ** 0.5 * (each["actual"] - cases.mean()) for each in rows]
    assert qualities == sorted(qualities, reverse=True)
    expected, is_free, above = np.full(len(cases), cases.mean()), np.ones(len(cases), dtype=bool), []
    for each in rows:
        tests, inside = (
            re.sub(r"(BETWEEN \d+) AND", r"\1 and", each["pattern"]).split(" AND "),
            covered(db, each["pattern"]),
        )
        assert len(tests) <= 3 and not re.search(r"\d{4}", each["pattern"])
        assert all(test.count(",") < tuning.MAX_VALUES for test in tests)
        for left_out in tests:
            others = covered(db, " AND ".join(test for test in ["TRUE", *tests] if test != left_out))
            assert stats.hypergeom.sf(cases[inside].sum() - 1, others.sum(), cases[others].sum(), inside.sum()) < 0.01
        alone = stats.hypergeom.sf(cases[inside].sum() - 1, len(cases), cases.sum(), inside.sum())
        assert 10 * alone <= each["p_value"] <= 0.05
        assert all(jaccard(inside, other) <= 0.5 for other in above)
        assert (cases - expected)[inside].sum() > cases.std() * inside.sum() ** 0.5
        for cell in filter(np.any, (is_free & inside, is_free & ~inside)):
            expected[cell] = cases[cell].mean()
        is_free &= ~inside
        above.append(inside)


def test_a_test_that_only_fits_chance_is_dropped(db, monkeypatch):
    monkeypatch.setattr(tuning, "PENALTY_WEIGHT", 1e-9)  # so that the search adds such tests freely
    planted(db, 1000, COLUMNS, "k = 'k1'", 0.5)
    assert texts(db) == ["k = 'k1'"]


def test_the_complement_of_a_pattern_is_not_another(db):
    planted(db, 2000, COLUMNS, "x > 0.7")
    assert [(each["pattern"], each["class"]) for each in found(db, "")] == [("x > 0.7", "true")]


def test_every_class_has_its_turn_and_a_short_list_is_part_of_the_usual_one(db):
    generated(db, "t", 6000, COLUMNS, f"if(k = 'k0' AND n > 45, 'rare', if({ADDITIVE}, 'yes', 'no'))")
    three, ten = found(db, "TOP 3"), found(db, "")
    assert sorted(each["class"] for each in three) == ["no", "rare", "yes"]
    assert len(ten) == 10 and [each for each in ten if each in three] == three


def test_of_a_thousand_classes_the_few_that_have_a_pattern_are_found(db):
    generated(db, "t", 4000, "u(i, 1) < 0.5 b, 'k' || i % 200 k", "if(k = 'k7', 998, if(k = 'k9', 999, i % 997))")
    assert sorted((each["pattern"], each["class"]) for each in found(db, "")) == [
        ("k = 'k7'", "998"),
        ("k = 'k9'", "999"),
    ]


def test_a_quantity_has_high_and_low_patterns(db):
    generated(db, "t", 2000, COLUMNS, "100 + 20 * u(i, 0) + if(x > 0.8, 30, if(k = 'k1', -40, 0))")
    rows = found(db, "QUANTITY c TOP 2")
    assert sorted((each["class"], each["pattern"]) for each in rows) == [
        ("high", "x > 0.8"),
        ("low", "x <= 0.8 AND k = 'k1'"),
    ]


@pytest.mark.parametrize(
    "amount", ["if(k = 'k3', 8, 1) / (u(i, 0) + 1e-4)", "(u(i, 0) < if(k = 'k3', 0.1, 0.002))::INT * 99 * z"]
)
def test_a_heavy_tail_does_not_mislead(db, amount):
    generated(db, "t", 3000, COLUMNS, amount)
    assert [each["pattern"] for each in found(db, "QUANTITY c") if each["class"] == "high"] == ["k = 'k3'"]


def test_lift_is_missing_where_the_overall_mean_is_not_positive(db):
    generated(db, "t", 500, COLUMNS, "u(i, 0) - if(x > 0.8, 9, 0)")
    assert [each["lift"] for each in found(db, "QUANTITY c")] == [None]


@pytest.mark.parametrize(("roles", "actual"), [("RISK TRUE IGNORE (y)", "c::INT"), ("QUANTITY y IGNORE (c)", "y")])
def test_figures_are_those_of_all_rows_in_any_order_on_any_cores(db, monkeypatch, roles, actual):
    monkeypatch.setattr(statement, "default_sample_size", lambda attributes: 2000)
    generated(db, "t", 6000, f"{COLUMNS}, exp(3 * x + z + u(i, 5)) y", ADDITIVE)
    assert "a sample of 2,000" in db.execute(f"SET threads = 4; PATTERNS t {roles}").notices[-1]
    rows, usual = found(db, roles), one(db, f"SELECT avg({actual}) FROM t")
    assert len(rows) > 2
    for each in rows:
        [(count, mean)] = db.execute(f"SELECT count(*), avg({actual}) FROM t WHERE {each['pattern']}").rows
        assert [each[name] for name in ("rows", "share", "actual", "lift")] == pytest.approx(
            [count, count / 6000, mean, mean / usual], rel=1e-12
        )
    db.execute("SET threads = 1")
    assert found(db, roles, "(FROM t ORDER BY z)") == rows


def test_a_rare_class_is_found_in_a_sample(db, monkeypatch):
    monkeypatch.setattr(statement, "default_sample_size", lambda attributes: 2000)
    planted(db, 20000, "i % 10 n, 'k' || i % 7 k, i % 11 m", "n = 9 AND k = 'k2'", 0.1, 0.0002)
    assert texts(db) == ["n > 8 AND k = 'k2'"]


@pytest.mark.parametrize(
    ("condition", "roles"),
    [
        ("x > 0.7 AND NOT isnan(x)", ""),
        ("x <= 0.3 OR coalesce(isnan(x), TRUE)", ""),
        ("x > 0.7 OR x IS NULL", ""),
        ("coalesce(isnan(x), TRUE)", ""),
        ("NOT isnan(x)", ""),
        ("f > 0.305", ""),
        ("code <> 2 AND NOT isnan(code)", "NOMINAL (code)"),
        ("code = 2 OR coalesce(isnan(code), TRUE)", "NOMINAL (code)"),
    ],
)
def test_a_pattern_selects_the_same_rows_in_sql_and_in_rules(db, condition, roles):
    gaps = "CASE i % {} WHEN 0 THEN 'NaN'::DOUBLE WHEN 1 THEN NULL ELSE {} END".format
    planted(db, 1500, f"{gaps(7, 'u(i, 1)')} x, {gaps(11, 'i % 8')} code, round(u(i, 2), 2)::FLOAT f", condition)
    rows = found(db, f"RISK TRUE {roles}")
    assert rows
    for each in rows:
        db.execute(f"CREATE RULES m FOR t {roles} AS IF {each['pattern']} THEN TRUE ELSE FALSE")
        query = f"SELECT count_if(prediction), bool_and(prediction = coalesce({each['pattern']}, FALSE))"
        assert db.execute(f"{query} FROM (PREDICT t USING m)").rows == [(each["rows"], True)]


def test_a_tiny_table_gives_a_pattern_only_if_chance_could_not(db):
    for rows, patterns in ((2, 0), (6, 0), (20, 1)):
        generated(db, "t", rows, "i % 2 = 0 b", "b")
        assert len(found(db)) == patterns


def test_only_the_chosen_attributes_are_tested(db):
    planted(db, 1000, COLUMNS, "x > 0.5 AND z > 0.5")
    assert {each.split()[0] for each in texts(db, "RISK TRUE IGNORE (x)")} == {"z"}
    assert {each.split()[0] for each in texts(db, "RISK TRUE ATTRIBUTES (x, k)")} == {"x"}
    assert "MONOTONE" in refusal(db, "PATTERNS t RISK TRUE MONOTONE (x UP)")


def test_it_runs_read_only_and_in_parentheses():
    with inductdb.connect("file.duckdb") as db:
        planted(db, 500, COLUMNS, "k = 'k1'")
    with inductdb.connect("file.duckdb", read_only=True) as db:
        assert column(db, "SELECT pattern FROM (PATTERNS t RISK TRUE)") == ["k = 'k1'"]


def drawn(rng, amounts):
    """Examples whose attributes tell nothing of these amounts, which are a risk's if they are 0 and 1."""
    rows, is_risk = len(amounts), set(amounts) == {0, 1}
    attributes = (Attribute("x", "DOUBLE"), Attribute("z", "DOUBLE"), Attribute("n", "INTEGER"))
    attributes += tuple(Attribute(name, "VARCHAR", True, tuple("abcdefghijkl")) for name in ("k", "m"))
    values = np.array([*rng.normal(size=(2, rows)), *rng.integers(11, size=(3, rows))])
    values[1::2, :][rng.random((2, rows)) < 0.2] = np.nan
    target = Attribute("c", "INTEGER")
    target = Risk.of(target, 1, rows, int(amounts.sum())) if is_risk else Quantity.of(target, rows, 0, 1)
    return Dataset(attributes, target, values, (amounts * is_risk).astype(np.int32), amounts)


@pytest.mark.parametrize("kind", ["even", "rare", "heavy-tailed"])
def test_noise_seldom_gives_a_pattern(kind):
    rng = np.random.default_rng(0)
    amounts = (
        rng.pareto(1, 400) if kind == "heavy-tailed" else 1.0 * (np.arange(400) >= (200 if kind == "even" else 388))
    )
    assert sum(bool(discover(drawn(rng, amounts), 10, (), Work())) for _ in range(60)) <= 3


def test_a_search_can_be_stopped(monkeypatch):
    rng, work, scans = np.random.default_rng(0), Work(), []
    scan = beam._find_splits_of
    monkeypatch.setattr(beam, "_find_splits_of", lambda *given: (work.stop.set(), scans.append(1), scan(*given))[-1])
    with pytest.raises(Cancelled):
        discover(drawn(rng, rng.random(400)), 10, (), work)
    assert len(scans) == 1


def test_the_bound_is_close_to_fishers_test_and_never_above_it():
    for rows, cases, all_rows, all_cases in [
        (10, 10, 20, 10),
        (50, 30, 1000, 200),
        (900, 9, 90000, 12),
        (400, 250, 900, 500),
    ]:
        exact = -stats.hypergeom.logsf(cases - 1, all_rows, all_cases, rows)
        assert exact - 0.1 < neg_log_p([rows, cases], [all_rows, all_cases]) <= exact + 1e-9


@pytest.fixture
def space():
    rng = np.random.default_rng(1)
    dataset = drawn(rng, rng.random(300))
    return SearchSpace(dataset, ())


def all_tests(space, attribute):
    """Yield every allowed test of an attribute, with its place in the table of costs."""
    bins = space.ees.bins[attribute]
    for form in np.argwhere(np.isfinite(space.costs[attribute])).tolist():
        negated, passes_missing, count = form
        nameable = range(bins.has_rare_bin, bins.n_bins)
        for named in itertools.combinations(nameable, count) if space.ees.nominal[attribute] else [range(count)]:
            passes = np.isin(np.arange(bins.n_bins), named) != negated
            yield BinnedTest.from_mask(attribute, np.append(passes, bool(passes_missing))), tuple(form)


def test_the_costs_of_all_tests_are_shares_of_one_probability(space):
    tests = dict(pair for attribute in range(5) for pair in all_tests(space, attribute))
    assert all(space.form(test) == form for test, form in tests.items())
    assert sum(math.exp(-space.cost(test)) for test in tests) == pytest.approx(1)


def test_every_test_is_written_as_a_condition_for_the_same_rows(space):
    for attribute in range(5):
        for test, _ in itertools.islice(all_tests(space, attribute), 0, None, 1 if attribute < 3 else 7):
            assert (matches(pattern_condition((test,), space), space.dataset) == space.mask(space.rows((test,)))).all()


def test_a_column_named_patterns_is_still_a_column(db):
    assert db.execute("SELECT 1, (patterns NOTNULL), (patterns ISNULL) FROM (SELECT 2 AS patterns)").rows == [
        (1, True, False)
    ]


def test_a_few_extreme_values_make_a_pattern_of_their_own(db):
    generated(db, "t", 20_000, "i / 7 AS x", "i >= 19985 OR u(i, 0) < 0.05")
    best = found(db)[0]
    assert best["rows"] <= 20
    assert best["actual"] > 0.75


# The rate of c is 2.5 times as high where z > 0.7. The exposure e and the time for which a row is watched grow with x.
FACTOR = "if(z > 0.7, 2.5, 1)"
WATCHED = f"-100 * ln(u(i, 0)) / {FACTOR} AS life, 20 + 300 * x AS watched, least(life, watched) AS days"
WITH_ROLES = {
    "risk": ("1 e", f"(u(i, 0) < 0.2 * {FACTOR})::INT", "TARGET c RISK 1"),
    "classes": ("1 e", f"(u(i, 0) < 0.2 * {FACTOR})::INT", "TARGET c"),
    "quantity": ("1 e", f"u(i, 0) * {FACTOR}", "QUANTITY c"),
    "rate": ("0.05 + x e", f"100 * (u(i, 0) < 0.3 * e * {FACTOR})::INT", "QUANTITY c PER e"),
    "duration": (WATCHED, "(life < watched)::INT", "TARGET c RISK 1 DURATION days HORIZON 60"),
}


@pytest.mark.parametrize("task", WITH_ROLES)
def test_weights_exposures_and_durations_hold_in_the_search_and_in_the_figures(db, task):
    columns, label, roles = WITH_ROLES[task]
    generated(db, "t", 2500, f"u(i, 1) x, u(i, 2) z, exp(2 * u(i, 3)) w, {columns}", label)
    roles += " WEIGHTED BY w ATTRIBUTES (x, z)"
    [pattern] = found(db, roles)
    assert re.fullmatch(r"z (>|<=) 0\.(69|7|71)", pattern["pattern"])
    assert found(db, roles, "(SELECT * REPLACE (w * 1024 AS w) FROM t ORDER BY z)") == [pattern]

    inside = covered(db, pattern["pattern"])
    w, c, other = np.array(db.execute(f"SELECT w, c, {'days' if task == 'duration' else 'e'} FROM t").rows, float).T
    c = 1 - c if pattern["class"] == "0" else c
    actual, overall = (
        kaplan_meier(other[rows], c[rows], w[rows], 60)
        if task == "duration"
        else (w @ (c * rows)) / (w @ (other * rows))
        for rows in (inside, np.ones_like(inside))
    )
    assert [pattern[name] for name in ("rows", "share", "actual", "lift")] == pytest.approx(
        [inside.sum(), w[inside].sum() / w.sum(), actual, actual / overall]
    )


def test_weights_can_undo_a_pattern_and_make_one(db):
    generated(db, "everything", 4000, "u(i, 1) x, u(i, 2) z, u(i, 3) luck", "u(i, 0) < 0.3")
    db.execute("CREATE TABLE t AS SELECT x, z, c, if(x > 0.5 AND NOT c, 4, 1) w FROM everything WHERE luck < 1 / w")
    assert texts(db, "TARGET c RISK TRUE IGNORE (w)") == ["x > 0.5"]
    assert texts(db, "TARGET c RISK TRUE WEIGHTED BY w") == []
    db.execute("CREATE OR REPLACE TABLE t AS SELECT x, z, c, if(x > 0.5 AND c, 4, 1) w FROM everything")
    assert texts(db, "TARGET c RISK TRUE WEIGHTED BY w") == ["x > 0.5"]


@pytest.mark.parametrize("kind", ["skewed weights", "a few heavy rows", "rate"])
def test_noise_with_weights_or_exposures_seldom_gives_a_pattern(kind):
    rng, weight, n_found = np.random.default_rng(0), Attribute("w", "DOUBLE"), 0
    for _ in range(20):
        dataset = drawn(rng, 1.0 * (np.arange(400) >= 250))
        weights = np.where(dataset.X[0] > 2, 1000.0, 1) if "heavy" in kind else rng.lognormal(0, 2, 400)
        dataset = replace(dataset, target=dataset.target.weighted_by(weight), row_weights=weights)
        if kind == "rate":
            exposures = np.exp(dataset.X[0])
            rates = rng.poisson(exposures / 3) * rng.lognormal(10, 1, 400) / exposures
            target = Rate.of(Attribute("c", "DOUBLE"), 400, 0, 1, exposure_column=weight)
            dataset = Dataset(dataset.attributes, target, dataset.X, 0 * dataset.labels, rates, exposures=exposures)
        n_found += bool(discover(dataset, 10, (), Work()))
    assert n_found <= 1


@pytest.mark.parametrize(("code", "roles", "missing"), [(-999, "", "NULL"), (50, "SPECIAL (s = 50)", "'NaN'::DOUBLE")])
def test_no_range_takes_in_a_special_code(db, code, roles, missing):
    score = f"CASE i % 10 WHEN 0 THEN {code} WHEN 1 THEN {missing} ELSE floor(100 * u(i, 1)) END s, u(i, 2) x"
    planted(db, 2000, score, f"s = {code} OR s < 20 OR s BETWEEN 80 AND 99", 0.9, 0.05)
    patterns = found(db, f"RISK TRUE {roles}")
    is_code = covered(db, f"s = {code}")
    assert len(patterns) == 3 and f"s = {code}" in [each["pattern"] for each in patterns]
    for each in patterns:
        inside = covered(db, each["pattern"])
        assert inside.sum() == each["rows"]
        assert each["pattern"] == f"s = {code}" or not (inside & is_code).any()
