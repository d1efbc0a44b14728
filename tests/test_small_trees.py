"""Tests of the small trees that AQDT builds for a FIDELITY, and of trees with a limit on their size."""

import itertools
import json
import math
import random
from functools import cache

import numpy as np
import pytest
from support import ROBOT_RULES, accuracy, column, generated, notices, one, predictions, record, refusal
from written import with_random_rules

from inductdb.learners.aqdt import counting
from inductdb.learners.common.pruning import Prunable


def agreement(db, source="t"):
    agrees = "predict.m(s) IS NOT DISTINCT FROM predict.r(s)"
    return one(db, f"SELECT avg(({agrees})::INT) FROM {source} s WHERE predict.r(s) IS NOT NULL")


def attributes(db):
    return column(
        db, "SELECT attribute FROM induct.nodes WHERE model = 'm' QUALIFY version = max(version) OVER () ORDER BY node"
    )


@pytest.fixture
def boxes(db):
    """Eight overlapping rules on six columns."""
    draw = random.Random(1)
    generated(db, "t", 2000, ", ".join(f"u(i, {index}) x{index}" for index in range(6)), "i % 3")
    rules = (
        " AND ".join(f"x{index} {draw.choice('<>')} 0.{draw.randint(3, 7)}" for index in draw.sample(range(6), 3))
        for _ in range(8)
    )
    written = " ELSE ".join(f"IF {tests} THEN {index % 3}" for index, tests in enumerate(rules))
    db.execute(f"CREATE RULES r FOR t AS {written} ELSE 0")


@pytest.fixture
def light_search(monkeypatch):
    """Grow one tree with a lookahead, and not several, for tests that are not about the tree's size."""
    monkeypatch.setattr("inductdb.learners.aqdt.tuning.LOOKAHEADS", ((math.inf, 0, (0.7,)),))


@pytest.mark.parametrize("seed", range(8))
def test_a_small_tree_has_the_fidelity_asked_and_reported(db, seed):
    with_random_rules(db, seed)
    cases = [("", 1), ("", 0.9), ("MODE NORMAL", 0.95), ("LEF (dominance) PRIORS (0 = 0.9)", 0.95)]
    for clauses, fidelity in cases[seed % 2 :: 2]:  # each set of rules takes half of the cases
        tree, measured = record(db, f"AQDT r ON probes FIDELITY {fidelity} {clauses} AS m"), agreement(db, "probes")
        assert tree["fidelity"] == pytest.approx(measured)
        assert tree["fidelity"] >= fidelity
        assert not json.loads(tree["options"])["exact"] or measured == 1
    db.execute("AQDT r ON probes FIDELITY 0.9 KEEP UNKNOWN AS m")
    answers = zip(predictions(db, "probes"), predictions(db, "probes", "r"), strict=True)
    assert all(by_tree is None for by_tree, by_rules in answers if by_rules is None)


def test_less_fidelity_takes_fewer_leaves_and_only_the_rules_own_thresholds(db, boxes):
    sizes = [
        record(db, f"AQDT r {clause} AS m")["size"] for clause in ("", "FIDELITY 1", "FIDELITY 0.95", "FIDELITY 0")
    ]
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == 1
    thresholds = "SELECT attribute, unnest(operands)::DOUBLE FROM induct."
    assert db.execute(f"{thresholds}branches EXCEPT {thresholds}conditions").rows == []


def test_looking_ahead_finds_smaller_trees_than_greed(db, boxes, monkeypatch):
    searched = record(db, "AQDT r FIDELITY 0.99")["size"]
    monkeypatch.setattr("inductdb.learners.aqdt.tuning.LOOKAHEADS", ())
    assert searched < 0.9 * record(db, "AQDT r FIDELITY 0.99")["size"]


def test_the_user_steers_a_small_tree(db, boxes, light_search):
    for name in ("x1", "x4"):
        db.execute(f"AQDT r FIDELITY 0.9 COSTS ({name} = 0.5) AS m")
        assert attributes(db)[0] == name
        assert f"without {name}" in notices(db, f"AQDT r FIDELITY 1 WITHOUT ({name}) AS m")
        assert name not in attributes(db)
    for criterion in ("importance", "disjointness"):
        db.execute(f"AQDT r LEF ({criterion}) AS m")
        root = "SELECT attribute FROM induct.scores WHERE node = 1 AND survived QUALIFY version = max(version) OVER ()"
        survivors = column(db, root)
        db.execute(f"AQDT r LEF ({criterion}) FIDELITY 0.9 AS m")
        assert attributes(db)[0] in survivors
    shares = []
    for priors in ("", "PRIORS (2 = 0.9)"):
        db.execute(f"AQDT r FIDELITY 0.7 {priors} AS m")
        shares.append(one(db, "SELECT avg((predict.m(t) = 2)::INT) FROM t WHERE predict.r(t) = 2"))
    assert shares[1] > shares[0]


def test_max_leaves_wins_over_fidelity_and_says_so(db, boxes, light_search):
    assert "with at most 5 leaves" in notices(db, "AQDT r FIDELITY 0.99 MAX LEAVES 5 AS m")
    assert attributes(db).count(None) <= 5


def test_with_the_source_gone_the_stored_counts_stand_in(db, boxes, light_search):
    db.execute("ALTER TABLE t RENAME TO elsewhere")
    assert "stored counts" in notices(db, "AQDT r FIDELITY 0.9 AS m")
    assert 0.8 < agreement(db, "elsewhere") < 0.97
    assert "needs rows" in refusal(db, "ALTER MODEL r ADD RULE AT 1 IF x0 > 0.9 THEN 1; AQDT r FIDELITY 0.9")
    assert record(db, "AQDT r MAX LEAVES 10")["size"] <= 10


def test_a_sample_that_misses_a_corner_gives_way_to_all_rows(db, boxes, light_search, monkeypatch):
    monkeypatch.setattr("inductdb.learners.registry._SAMPLE_ROWS", 50)
    assert record(db, "AQDT r FIDELITY 1 AS m")["fidelity"] == agreement(db) == 1


def test_the_learner_takes_a_fidelity_and_a_lef(db, boxes, light_search):
    db.execute("UPDATE t SET c = predict.r(t)")
    sizes = [record(db, f"LEARN aqdt({each}) FROM t AS m")["size"] for each in ("", "fidelity = 0.8")]
    assert (sizes[0] > sizes[1], 0.79 < accuracy(db, "t") < 0.85) == (True, True)
    db.execute("LEARN aqdt(lef = ['importance']) FROM t AS m")
    assert column(db, "SELECT DISTINCT criterion FROM induct.scores") == ["importance"]
    assert 'did you mean "importance"' in refusal(db, "LEARN aqdt(lef = ['importanse']) FROM t")


def test_a_small_tree_that_is_exact_says_so(robots):
    assert "not exact" not in robots.execute(f"{ROBOT_RULES}; AQDT paper FIDELITY 0.99")._text
    assert "not exact" in robots.execute("AQDT paper FIDELITY 0.8")._text


@pytest.mark.parametrize("discrepancies", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_search_takes_the_test_that_its_slow_twin_does(seed, discrepancies):
    draw, leaf_cost = np.random.default_rng(seed), 1.5
    tests = draw.random((7, 128)) < 0.5 + 0.3 * draw.random((7, 1)) * np.where(np.arange(128) < 64, 1, -1)
    masks = [frozenset(np.flatnonzero(each).tolist()) for each in tests]

    def classes(rows):
        return np.bincount([row // 64 for row in rows], minlength=2)

    def entropy(rows):
        return -sum(count * np.log(count / len(rows)) for count in classes(rows) if count)

    @cache
    def cost(rows, discrepancies):
        parting = sorted(
            (m for m in masks if rows & m and rows - m), key=lambda m: round(entropy(rows & m) + entropy(rows - m), 9)
        )
        forks = [
            forked(rows, mask, discrepancies - (rank > 0))
            for rank, mask in enumerate(parting[: 3 if discrepancies else 1])
        ]
        return min([classes(rows).min() + leaf_cost, *forks])

    def forked(rows, mask, discrepancies):
        return cost(rows & mask, discrepancies) + cost(rows - mask, discrepancies)

    passing = np.ascontiguousarray(np.packbits(tests, axis=1, bitorder="little").view(np.uint64).T)
    counter = counting.new_counter(passing, np.arange(3), np.ones(2), 3)
    counter.rows[0] = np.uint64(2**64 - 1)
    costs = [forked(frozenset(range(128)), mask, discrepancies) for mask in masks]
    for rivals in itertools.combinations(range(7), 2):
        assert costs[counting.best_test(counter, np.array(rivals), leaf_cost, discrepancies)] == min(
            costs[each] for each in rivals
        )


@pytest.mark.parametrize("seed", range(5))
def test_pruning_finds_the_least_errors_of_any_way_to_cut_a_tree(seed):
    draw, names = random.Random(seed), itertools.count()

    def grown(depth):
        """A tree, and each way to cut it: its forks, with its leaves and errors."""
        below = [grown(depth - 1) for _ in range(draw.choice([0, 2, 2, 3]) if depth else 0)]
        name, errors = next(names), draw.randrange(3 ** (depth + 1))
        cuts = {frozenset(): (1, errors)}
        for parts in itertools.product(*(own.items() for _, own in below)) if below else ():
            forks = frozenset([name]).union(*(forks for forks, _ in parts))
            cuts[forks] = tuple(map(sum, zip(*(figures for _, figures in parts), strict=True)))
        return Prunable(name, errors, [tree for tree, _ in below], 12), cuts

    tree, cuts = grown(3)
    for max_leaves in range(1, 13):
        leaves, errors = cuts[frozenset(tree.inner_nodes(max_leaves))]
        assert leaves <= max_leaves
        assert errors == min(errors for leaves, errors in cuts.values() if leaves <= max_leaves)


def test_c45_keeps_to_its_bounds_and_uses_them(db):
    generated(db, "t", 2000, "u(i, 0) x, u(i, 1) y, 'k' || i % 12 AS k", "(i % 12 < 6) = (x + y < 1.6)")
    unlimited_size, previous_accuracy = record(db, "LEARN TREE FROM t AS m")["size"], 0
    for max_leaves in (1, 2, 4, 9, unlimited_size):
        assert record(db, f"LEARN c45(max_leaves = {max_leaves}) FROM t AS m")["size"] <= max_leaves
        new_accuracy = accuracy(db, "t")
        assert new_accuracy >= previous_accuracy
        assert new_accuracy > (0.9 if max_leaves > 1 else 0.4)
        previous_accuracy = new_accuracy
    for depth in (1, 2):
        db.execute(f"LEARN c45(max_depth = {depth}) FROM t AS m")
        assert 1 <= db.model("m")._stored.model.root.height <= depth
    assert unlimited_size > 9


@pytest.mark.parametrize("clauses", ["FIDELITY 0.6", "FIDELITY 0.6 WITHOUT (z)", "MAX LEAVES 2", "FIDELITY 0"])
def test_a_leaf_that_mixes_estimates_gives_their_mean(db, clauses):
    generated(db, "t", 300, "i % 10 AS x, i // 10 % 10 AS y, i % 7 AS z", "x > 4")
    db.execute("CREATE RULES r FOR t RISK TRUE AS IF x > 6 THEN 0.9 ELSE IF y > 4 THEN 0.3 ELSE 0.2")
    tree = record(db, f"AQDT r {clauses} AS m")
    assert tree["fidelity"] == pytest.approx(agreement(db))
    assert tree["fidelity"] >= 0.6 * ("0.6" in clauses)
    leaves = "SELECT prediction, avg(predict.r(p)) FROM (PREDICT t USING m) p GROUP BY rule, prediction"
    assert all(own == pytest.approx(mean, abs=0.005) for own, mean in db.execute(leaves).rows)


def test_the_learner_gives_an_exact_tree_if_asked_and_tells_of_a_shortfall(db, boxes, light_search):
    db.execute("UPDATE t SET c = predict.r(t)")
    assert (
        record(db, "LEARN aqdt(fidelity = exact) FROM t")["size"]
        == record(db, "LEARN RULES FROM t; AQDT t_anneal")["size"]
    )
    assert "keeps the tree from fidelity = 0.99" in notices(db, "LEARN aqdt(max_leaves = 3) FROM t")
