"""What each learner promises."""

import math
import random

import pytest
from contract import (
    CLASS_LEARNERS,
    LEARNER_TASKS,
    LEARNERS,
    RULE_LEARNERS,
    for_each_estimate,
    for_each_learner_and_task,
    for_each_learner_with,
)
from support import ROUNDS, accuracy, column, generated, one, predictions, record, refusal, table

from inductdb.learners import aq
from inductdb.learners.aq.complexes import quality
from inductdb.learners.registry import METHODS
from inductdb.models import Discretization

PLANTED = """CASE WHEN u(i, 9) < 0.05 THEN ['p', 'q', 'r'][1 + i % 3] WHEN x > 0.8 AND k = 'v0' THEN 'r'
    WHEN y BETWEEN 0.3 AND 0.55 AND z > 0.4 THEN 'q' WHEN k IN ('v1', 'v3') AND z <= 0.35 THEN 'r' ELSE 'p' END"""
COLUMNS = "u(i, 0) x, u(i, 1) y, u(i, 2) z, u(i, 3) noise, 'v' || floor(5 * u(i, 4))::INT AS k"


def test_every_learner_in_the_registry_inherits_the_shared_tests():
    predictors = {name for name, method in METHODS.items() if method.model_type is not Discretization}
    assert {learner.name for learner in LEARNER_TASKS} == set(LEARNERS) == predictors
    assert {"c45-class", "aqdt-class", "aqdt-risk", "points-risk", "points-quantity"} <= set(map(str, LEARNER_TASKS))


@pytest.mark.parametrize("learner", CLASS_LEARNERS)
def test_irises_are_learned(iris, learner):
    assert record(iris, f"COMPARE {learner} ON iris FOLDS 5")["error"] < 0.1


@for_each_estimate
def test_an_iris_is_told_from_the_others_by_an_estimate(iris, learner):
    iris.execute("CREATE TABLE t AS SELECT * EXCLUDE (species), (species = 'virginica')::INT AS c FROM iris")
    measure, floor = {"risk": ("auc", 0.93), "quantity": ("r2", 0.7)}[learner.task]
    assert record(iris, f"COMPARE {learner.name} ON t {learner.roles} FOLDS 5")[measure] > floor


@pytest.mark.parametrize("rows", [3000, 20_000])
def test_anneal_recovers_planted_rules_from_noisy_rows(db, rows):
    generated(db, "t", rows, COLUMNS, PLANTED)
    made = record(db, "LEARN RULES FROM t AS m")
    assert (made["operator"], made["size"], made["conditions"]) == ("anneal", 4, 6)
    assert accuracy(db, "t") > 0.955


def test_anneal_finds_parity_that_no_single_test_shows(db):
    generated(db, "t", 256, ", ".join(f"i >> {bit} & 1 = 1 AS b{bit}" for bit in range(8)), "bit_count(i & 7) % 2")
    db.execute("LEARN RULES FROM t AS m")
    assert accuracy(db, "t") == 1


def test_heavy_weights_do_not_make_noise_look_like_evidence(db):
    generated(db, "t", 3000, COLUMNS, "if(u(i, 9) < 0.02, TRUE, x > 0.8)")
    db.execute("LEARN anneal(weights = {TRUE: 5}) FROM t AS m")
    assert one(db, "SELECT count(*) FROM (PREDICT t USING m) WHERE prediction AND x < 0.79") == 0


def test_simplicity_shortens_the_list(db):
    generated(db, "t", 600, COLUMNS, "x + y * z > 0.7")
    sizes = [record(db, f"LEARN anneal(simplicity = {each}) FROM t")["conditions"] for each in (0.2, 1, 10)]
    assert sizes[0] > sizes[1] > sizes[2]


@for_each_learner_with("weights", tasks=["class"])
def test_weights_move_the_decision(db, learner):
    table(db, "t", "x, c", "0, 'good' / 0, 'good' / 0, 'good' / 1, 'good' / 1, 'good' / 1, 'bad'", 40)
    learner.learn(db, weights="{'bad': 5}")
    assert predictions(db, "(FROM range(2) t(x))") == ["good", "bad"]
    assert record(db, "TEST m ON t")["cost"] == pytest.approx(80 / 240)


@for_each_learner_with("weights", tasks=["class"])
def test_a_sample_keeps_rare_classes_and_counts_stay_exact(db, learner):
    generated(
        db,
        "t",
        20_000,
        "u(i, 0) x, i % 1000 = 0 AS flag",
        "CASE WHEN flag THEN 'rare' WHEN x > 0.5 THEN 'b' ELSE 'a' END",
    )
    # Fidelity counts rows whatever their weights, so a tree that may differ on 1% of them can drop the rare class.
    options = {"fidelity": 1} if learner.takes("fidelity") else {}
    assert "a sample of 2,000 of the 20,000 rows" in learner.learn(db, sample=2000, weights="balanced", **options)
    assert_stored_counts_are_those_of_test(db, learner)
    assert one(db, "SELECT recall FROM (TEST m ON t BY CLASS) WHERE class = 'rare'") == 1


@for_each_estimate
def test_an_estimate_from_a_sample_is_counted_on_all_rows(db, learner):
    generated(db, "t", 5000, "u(i, 0) x", "(u(i, 1) < if(x > 0.5, 0.8, 0.1))::INT")
    assert "a sample of 500 of the 5,000 rows" in learner.learn(db, sample=500)
    assert one(db, "SELECT conditions FROM induct.models") > 0
    assert_stored_counts_are_those_of_test(db, learner)


def assert_stored_counts_are_those_of_test(db, learner):
    """Check what is stored of the rows of each rule, leaf or line of m against TEST on the table t."""
    if learner.task == "class":
        figures = "rule, correct, wrong"
        stored = f"""SELECT {figures} FROM induct.rules
            UNION ALL SELECT node, correct, wrong FROM induct.nodes WHERE attribute IS NULL AND class IS NOT NULL"""
    else:
        figures = "rule, rows, round(actual, 9)"
        stored = f"""SELECT {figures} FROM induct.points
            UNION ALL SELECT {figures} FROM induct.estimates WHERE estimate IS NOT NULL"""
    assert sorted(db.execute(stored).rows) == db.execute(f"SELECT {figures} FROM (TEST m ON t BY RULE)").rows


@pytest.mark.parametrize("learner", RULE_LEARNERS)
@pytest.mark.parametrize("otherwise", ["unknown", "majority"])
def test_otherwise_says_how_the_list_ends(robots, learner, otherwise):
    robots.execute(f"LEARN {learner}(otherwise = {otherwise}) FROM robots AS m")
    assert str(robots.model("m")).endswith("ELSE UNKNOWN") == (otherwise == "unknown")
    assert accuracy(robots, "robots") == 1


def test_the_relaxing_coefficient_forgives_errors(db):
    generated(db, "t", 400, "i % 20 AS x", "x < 8 AND x <> 4")
    db.execute("LEARN HIDER FROM t; LEARN HIDER(rc = 0.2) FROM t")
    assert column(db, "SELECT wrong FROM induct.rules WHERE rule = 1 ORDER BY version") == [0, 40]


def test_q_is_as_published():
    assert quality(150, 10, 200, 800) == pytest.approx(0.8315, abs=1e-4)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_theory_makes_no_training_error(db, missing):
    columns = f"if(u(i, 5) < {missing}, NULL, u(i, 0)) x, u(i, 1) y, if(u(i, 6) < {missing}, NULL, 'v' || i % 3) k"
    generated(db, "t", 300, columns, "floor(3 * u(i, 2))::INT")
    db.execute("LEARN AQ(mode = theory) FROM t AS m")
    assert accuracy(db, "t") == 1


def test_a_theory_gives_contradictory_rows_to_their_majority(db):
    table(db, "t", "x, c", "1, 'a' / 1, 'a' / 1, 'b' / 2, 'b' / 3, 'a'")
    db.execute("LEARN AQ(mode = theory) FROM t AS m")
    assert predictions(db, "t") == ["a", "a", "a", "b", "a"]


@pytest.mark.parametrize(("angle", "scale"), [(0.5, 1), (2.1, 1000)])
@pytest.mark.parametrize(
    "shape",
    ["abs(p) < 0.4 AND abs(q) < 0.12", "floor(greatest(abs(p), abs(q)) / 0.15).least(2)", "abs(floor(p / 0.3)) % 2"],
)
def test_dq_fits_turned_shapes_with_few_rules(db, shape, angle, scale):
    cos, sin = math.cos(angle), math.sin(angle)
    turned = f"(u(i, 0) - 0.5) * {cos} + (u(i, 1) - 0.5) * {sin} p, (u(i, 1) - 0.5) * {cos} - (u(i, 0) - 0.5) * {sin} q"
    generated(db, "t", 1000, f"u(i, 0) * {scale} x, u(i, 1) y, {turned}", shape)
    dq, c45 = db.execute("SELECT error, size FROM (COMPARE dq, c45 ON t IGNORE (p, q) FOLDS 4)").rows
    assert dq[0] <= 0.03
    assert dq[1] <= c45[1] / 2


@pytest.mark.parametrize("fitness", ["adaptive", "dq", "hider"])
def test_dq_turns_no_box_that_lies_straight(db, fitness):
    generated(db, "t", 500, "u(i, 0) x, u(i, 1) y", "x > 0.4")
    db.execute(f"LEARN DQ(fitness = {fitness}) FROM t AS m")
    assert set(column(db, "SELECT term FROM induct.conditions")) == {"x"}


def test_c45_sends_a_missing_value_down_the_heaviest_branch(db):
    table(db, "t", "k, c", "'a', 1 / 'a', 1 / 'b', 2", 10)
    db.execute("LEARN TREE FROM t AS m")
    assert predictions(db, "(FROM unnest([NULL, 'new', 'b']) t(k))") == [1, 1, 2]


def test_c45_prunes_noise_away(db):
    generated(db, "t", 600, "u(i, 0) x, 'v' || i % 3 k", "(x > 0.5) <> (u(i, 1) < 0.1)")
    assert record(db, "LEARN TREE FROM t")["size"] == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("hider(rc = 2)", "rc must be a number from 0 to 1, not 2"),
        ("hider(populaton = 5)", 'did you mean "population"'),
        ("hider(generations = 1000000000)", "from 1 to 100,000"),
        ("hidder", 'did you mean "hider"'),
        ("aq(mode = fast)", "theory or pattern"),
        ("anneal(weights = {'god': 2})", "did you mean 'good'"),
        ("c45", "use it with LEARN TREE"),
    ],
)
def test_a_wrong_call_lists_what_is_allowed(robots, call, message):
    assert message in refusal(robots, f"LEARN RULES FROM robots USING {call}")


def _random_table(db, draw):
    kinds = [
        "u(i, {0})",
        "floor(3 * u(i, {0}))::INT",
        "'v' || floor({1} * u(i, {0}))",
        "u(i, {0}) < 0.5",
        "[1e308, -1e308, 'inf'::DOUBLE, 'nan'::DOUBLE, 5e-324, 0][1 + floor(6 * u(i, {0}))::INT]",
        "DATE '2024-01-01' + floor(99 * u(i, {0}))::INT",
    ]
    cells = [draw.choice(kinds).format(at, draw.choice([1, 3, 40, 90])) for at in range(draw.randint(1, 5))]
    columns = (
        f"if(u(i, {20 + at}) < {draw.choice([0, 0, 0.3, 0.95])}, NULL, {cell}) a{at}" for at, cell in enumerate(cells)
    )
    label = f"if(i < 2, i, floor({draw.choice([2, 3, 9])} * u(i, {draw.choice([0, 9])}) ** 2))::INT"
    generated(db, "t", rows := draw.choice([2, 3, 8, 65, 300]), ", ".join(columns), label)
    return rows


# Options at the ends of their ranges. A learner gets one of its own, and one of the shared ones that it takes.
OWN_OPTIONS = {
    "anneal": [("simplicity", 0), ("effort", 0), ("simplicity", 100)],
    "hider": [("population", 2), ("generations", 1), ("rc", 1)],
    "dq": [("fitness", "dq"), ("population", 2), ("simplicity", 0)],
    "aq": [("mode", "theory"), ("maxstar", 1)],
    "c45": [("small", 1), ("confidence", 0.5)],
    "aqdt": [("mode", "normal"), ("max_leaves", 1), ("fidelity", 0), ("fidelity", "exact")],
    "points": [("budget", 1), ("effort", 0), ("slopes", "TRUE"), ("min_rows", 1)],
}
SHARED_OPTIONS = [("seed", 1), ("sample", 2), ("sample", 40), ("max_conditions", 1)]
CLASS_OPTIONS = [
    ("weights", "balanced"),
    ("weights", "{0: 1e9, 1: 1e-9}"),
    ("max_rules", 1),
    ("max_rules", 2),
    ("cuts", "mdl"),
    ("otherwise", "unknown"),
]


@for_each_learner_and_task
@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_any_table_and_options_give_a_model_that_counts_every_row(db, learner, seed):
    draw = random.Random(f"{learner} {seed}")
    n_rows = _random_table(db, draw)
    shared = SHARED_OPTIONS + CLASS_OPTIONS if learner.task == "class" else SHARED_OPTIONS
    shared = [(name, value) for name, value in shared if learner.takes(name)]
    options = dict([draw.choice(OWN_OPTIONS[learner.name]), draw.choice(shared)])
    learner.learn(db, **options)
    assert one(db, "SELECT training_rows FROM induct.models") == n_rows
    assert_stored_counts_are_those_of_test(db, learner)
    # Only a list without an ELSE may leave a row unanswered, and only a row that the search did not see.
    n_unseen = n_rows - min(n_rows, options.get("sample", n_rows))
    max_unanswered = n_unseen if str(db.model("m")).endswith("ELSE UNKNOWN") else 0
    assert predictions(db, "t").count(None) <= max_unanswered


@pytest.mark.parametrize("learner", RULE_LEARNERS)
@pytest.mark.parametrize("otherwise", ["unknown", "majority"])
def test_rows_outside_a_sample_are_unanswered_only_in_a_list_without_an_else(db, learner, otherwise):
    generated(db, "t", 300, "u(i, 0) x, 'v' || i % 30 AS k", "floor(3 * u(i, 1))::INT")
    db.execute(f"LEARN {learner}(sample = 40, otherwise = {otherwise}) FROM t AS m")
    n_unanswered = record(db, "TEST m ON t")["unknown"]
    assert n_unanswered == 300 - one(db, "SELECT sum(correct + wrong) FROM induct.rules")
    assert n_unanswered <= (260 if otherwise == "unknown" else 0)


@pytest.mark.parametrize("learner", ["anneal", "aq", "hider(generations = 20)", "dq(generations = 20)"])
def test_more_than_a_hundred_classes_are_learned_in_groups(db, learner):
    db.execute("CREATE TABLE t AS SELECT 'v' || i % 3 AS a, 'w' || i % 35 AS b, i % 105 AS c FROM range(4200) r(i)")
    db.execute(f"LEARN {learner} FROM t NOMINAL (c) TARGET c AS m")
    assert db.execute("SELECT accuracy FROM (TEST m ON t)").rows[0][0] > 0.9


def test_groups_of_classes_share_the_most_rules(db):
    db.execute("CREATE TABLE t AS SELECT 'v' || i % 14 a, 'w' || i % 15 b, 'c' || i % 210 c FROM range(4200) r(i)")

    for max_rules in (1, 7, 150):
        assert record(db, f"LEARN aq(max_rules = {max_rules}) FROM t")["size"] == max_rules


def test_no_search_sees_more_than_a_group_of_classes_and_the_rest(db, monkeypatch):
    seen, search = [], aq._fit
    monkeypatch.setattr(aq, "_fit", lambda rows, *rest: seen.append(len(rows.class_counts)) or search(rows, *rest))
    db.execute("LEARN aq FROM (SELECT 'v' || i % 14 a, 'w' || i % 15 b, 'c' || i % 210 c FROM range(4200) r(i))")
    assert seen == [71, 71, 71]
