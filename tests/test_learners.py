"""What each learner promises."""

import math
import random

import pytest
from support import (
    accuracy,
    column,
    for_each_learner,
    for_each_rule_learner,
    generated,
    notices,
    one,
    predictions,
    record,
    refusal,
    table,
)

from inductdb.learners import aq
from inductdb.learners.aq.complexes import quality

PLANTED = """CASE WHEN u(i, 9) < 0.05 THEN ['p', 'q', 'r'][1 + i % 3] WHEN x > 0.8 AND k = 'v0' THEN 'r'
    WHEN y BETWEEN 0.3 AND 0.55 AND z > 0.4 THEN 'q' WHEN k IN ('v1', 'v3') AND z <= 0.35 THEN 'r' ELSE 'p' END"""
COLUMNS = "u(i, 0) x, u(i, 1) y, u(i, 2) z, u(i, 3) noise, 'v' || floor(5 * u(i, 4))::INT AS k"


@for_each_learner
def test_irises_are_learned(iris, learner):
    assert record(iris, f"COMPARE {learner} ON iris FOLDS 5")["error"] < 0.1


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


@for_each_learner
def test_weights_move_the_decision(db, learner):
    table(db, "t", "x, c", "0, 'good' / 0, 'good' / 0, 'good' / 1, 'good' / 1, 'good' / 1, 'bad'", 40)
    db.execute(f"LEARN {learner}(weights = {{'bad': 5}}) FROM t AS m")
    assert predictions(db, "(FROM range(2) t(x))") == ["good", "bad"]
    assert record(db, "TEST m ON t")["cost"] == pytest.approx(80 / 240)


@for_each_learner
def test_a_sample_keeps_rare_classes_and_counts_stay_exact(db, learner):
    generated(
        db,
        "t",
        20_000,
        "u(i, 0) x, i % 1000 = 0 AS flag",
        "CASE WHEN flag THEN 'rare' WHEN x > 0.5 THEN 'b' ELSE 'a' END",
    )
    assert "a sample of 2,000 of the 20,000 rows" in notices(
        db, f"LEARN {learner}(sample = 2000, weights = balanced) FROM t AS m"
    )
    stored = """SELECT rule, correct, wrong FROM induct.rules
        UNION SELECT node, correct, wrong FROM induct.nodes WHERE attribute IS NULL"""
    assert sorted(db.execute(stored).rows) == [row[2:] for row in db.execute("TEST m ON t BY RULE").rows]
    assert one(db, "SELECT recall FROM (TEST m ON t BY CLASS) WHERE class = 'rare'") == 1


@for_each_rule_learner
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


@pytest.mark.parametrize("seed", range(8))
def test_any_table_and_options_give_a_model_that_counts_every_row(db, seed):
    draw = random.Random(seed)
    rows = _random_table(db, draw)
    shared = ["seed = 1", "weights = balanced", "weights = {0: 1e9, 1: 1e-9}", "sample = 2", "sample = 40"]
    of_rules = [*shared, "max_rules = 1", "max_rules = 2", "max_conditions = 1", "cuts = mdl", "otherwise = unknown"]
    own = {
        "anneal": ["simplicity = 0", "effort = 0", "simplicity = 100"],
        "hider": ["population = 2", "generations = 1", "rc = 1"],
        "dq": ["fitness = dq", "population = 2", "simplicity = 0"],
        "aq": ["mode = theory", "maxstar = 1"],
        "c45": ["small = 1", "confidence = 0.5"],
    }
    for learner, options in own.items():
        call = f"{learner}({draw.choice(options)}, {draw.choice(shared if learner == 'c45' else of_rules)})"
        assert record(db, f"LEARN {call} FROM t AS m")["training_rows"] == rows
        assert record(db, "TEST m ON t")["unknown"] == 0 or "sample" in call


@pytest.mark.parametrize("learner", ["anneal", "aq", "hider(generations = 20)", "dq(generations = 20)"])
def test_more_than_a_hundred_classes_are_learned_in_groups(db, learner):
    db.execute("CREATE TABLE t AS SELECT 'v' || i % 3 AS a, 'w' || i % 35 AS b, i % 105 AS c FROM range(4200) r(i)")
    db.execute(f"LEARN {learner} FROM t NOMINAL (c) TARGET c AS m")
    assert db.execute("SELECT accuracy FROM (TEST m ON t)").rows[0][0] > 0.9


def test_groups_of_classes_share_the_most_rules(db):
    db.execute("CREATE TABLE t AS SELECT 'v' || i % 14 a, 'w' || i % 15 b, 'c' || i % 210 c FROM range(4200) r(i)")

    def size_of(most):
        db.execute(f"LEARN aq(max_rules = {most}) FROM t AS m{most}")
        return db.execute(f"SELECT size FROM induct.models WHERE name = 'm{most}'").rows[0][0]

    assert [size_of(most) for most in (1, 7, 150)] == [1, 7, 150]


def test_no_search_sees_more_than_a_group_of_classes_and_the_rest(db, monkeypatch):
    seen, search = [], aq._fit
    monkeypatch.setattr(aq, "_fit", lambda rows, *rest: seen.append(len(rows.class_counts)) or search(rows, *rest))
    db.execute("LEARN aq FROM (SELECT 'v' || i % 14 a, 'w' || i % 15 b, 'c' || i % 210 c FROM range(4200) r(i))")
    assert seen == [71, 71, 71]
