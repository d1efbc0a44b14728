"""The shortcuts for long tables, wide tables and many classes give what the plain ways give."""

import numpy as np
import pytest
from support import accuracy, generated, one, record

from inductdb.models import Attribute, Classification
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset
from inductdb.storage.fingerprints import fingerprint, has_fingerprint
from inductdb.storage.profile import profile, with_legal_values


def sample(db, relation, size):
    engine = db._session.engine
    target = Classification.of(
        Attribute("c", "VARCHAR"), dict(db.execute("SELECT c, count(*) FROM t GROUP BY c ORDER BY c").rows)
    )
    attributes = [Attribute("x", "DOUBLE"), Attribute("k", "VARCHAR", nominal=True)]
    return load_dataset(engine, relation, with_legal_values(engine, Selection("t"), attributes), target, size, 0)


@pytest.mark.parametrize(
    "x", ["u(i, 1)", "u(if(i < 16, i // 2, i + 16), 1)", "floor(3 * u(i, 1))"], ids=["no", "few", "many"]
)
def test_a_sample_is_fair_and_ignores_the_order_whether_or_not_numbers_tie(db, x):
    generated(db, "t", 20_000, f"{x} AS x, 'v' || floor(4 * u(i, 2)) AS k", "if(i % 100 > 70, 'a', 'b')")
    first, second = (sample(db, f"(FROM t ORDER BY k {order}, x {order})", 16_000) for order in ("ASC", "DESC"))
    assert len(first) == 16_000
    assert np.array_equal(first.X, second.X)
    assert np.bincount(first.X[1].astype(int)) / 16_000 == pytest.approx([0.25] * 4, abs=0.03)
    assert first.X[0].mean() == pytest.approx(one(db, "SELECT avg(x) FROM t"), abs=0.03)


def test_columns_have_the_same_profiles_together_as_alone(db):
    kinds = ["['a', 'A', 'b', NULL][1 + (hash(i, {}) % 4)::INT]", "'id' || i + {}", "hash(i, {}) % 3 = 0", "i % 7 + {}"]
    columns = ", ".join(f"{kinds[number % 4].format(number)} AS x{number}" for number in range(280))
    db.execute(f"CREATE TABLE t AS SELECT {columns} FROM range(60) r(i); SET default_collation = 'nocase'")
    engine = db._session.engine
    attributes = [Attribute(name, sql_type, nominal=True) for name, sql_type in engine.columns("t").items()]
    together = profile(engine, Selection("t"), attributes)
    assert together[:4] == [profile(engine, Selection("t"), [attribute])[0] for attribute in attributes[:4]]
    assert together[0].value_rows == dict(
        db.execute("SELECT x0, count(*) FROM t WHERE x0 NOTNULL GROUP BY x0 COLLATE C, x0").rows
    )
    assert (together[0].distinct, together[1].distinct) == (3, 60)


@pytest.mark.parametrize("kind", ["RULES", "SCORECARD"])
@pytest.mark.parametrize("label", ["x > 0.6 OR k = 'v1'", "if(i % 9 = 0, NULL, x > 0.6 OR k = 'v1')"])
def test_the_profile_of_a_learned_model_is_that_of_all_its_rows(db, kind, label):
    generated(db, "t", 25_000, "u(i, 1) AS x, if(i % 18 = 0, NULL, 'v' || i % 4) AS k", label)
    db.execute(f"LEARN {kind} FROM t RISK TRUE AS m")
    assert set(db.execute("SELECT name, psi FROM (DRIFT m ON t)").rows) == {("x", 0), ("k", 0), ("m", 0)}
    stored = record(
        db,
        "SELECT edges[1] AS low, edges[-1] AS high, list_sum(counts) AS n FROM induct.summaries WHERE attribute = 'x'",
    )
    assert stored == record(db, "SELECT min(x) AS low, max(x) AS high, count(*) AS n FROM t")


def test_a_grid_of_many_classes_is_learned_and_limits_still_hold(db):
    for name, seed in (("t", 1), ("fresh", 2)):
        generated(db, name, 1200, f"hash(i, {seed}) % 60 AS x, hash({seed}, i) % 10 AS y", "'c' || x // 6 || y // 2")
    db.execute("LEARN RULES FROM t USING anneal(effort = 0.05) AS m")
    assert accuracy(db, "fresh") > 0.98
    assert record(db, "LEARN RULES FROM t USING anneal(effort = 0.05, max_rules = 20)")["size"] <= 20
    db.execute("LEARN RULES FROM t USING anneal(effort = 0.05, min_rows = 40) AS large")
    assert one(db, "SELECT min(correct + wrong) FROM induct.rules WHERE model = 'large'") >= 40


@pytest.mark.parametrize("form", ["add", "times"])
def test_a_card_from_a_sample_has_the_mean_of_the_source(db, form):
    generated(db, "t", 40_000, "(100 * u(i, 1))::INT AS x", "10 + x + if(i % 1000 = 3, 1e5, 0)")
    for seed in range(3):
        db.execute(f"LEARN SCORECARD FROM t QUANTITY c USING points(sample = 3000, seed = {seed}, form = {form}) AS m")
        measured = record(db, "TEST m ON t")
        assert measured["predicted"] == pytest.approx(measured["actual"], rel=0.03)


def test_a_sample_holds_the_few_rows_with_most_of_the_weight(db):
    generated(
        db,
        "t",
        60_000,
        "i % 100 AS x, i % 10000 = 77 AS is_heavy, if(is_heavy, 1e5, 1) AS w",
        "x > 50 AND NOT is_heavy",
    )
    db.execute("LEARN RULES FROM t WEIGHTED BY w USING anneal(sample = 2000) AS m")
    assert accuracy(db, "t") > 0.95


def test_huge_whole_numbers_that_hash_alike_are_sampled_fairly(db):
    generated(db, "t", 9000, "[0, -1, 1::HUGEINT << 70][1 + i % 3] AS k", "i % 3 = 1 OR i % 30 = 0")
    for order in ("ASC", "DESC"):
        db.execute(f"LEARN TREE FROM (FROM t ORDER BY k {order}) NOMINAL (k) USING c45(sample = 500) AS m")
        assert record(db, "TEST m ON t")["wrong"] == 300


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE t SET u = union_value(b := 1) WHERE i = 5",
        "UPDATE t SET h = -1 WHERE i = 5",
        "UPDATE t SET x = y, y = x WHERE i = 5",
        "UPDATE t SET x = if(i = 5, 6, 5) WHERE i IN (5, 6)",
    ],
)
def test_the_fingerprint_of_a_large_table_shows_one_change(db, change):
    columns = "i, i AS x, 0::BIGINT AS y, 0::HUGEINT AS h, union_value(a := 1)::UNION(a INT, b INT) AS u"
    db.execute(f"CREATE TABLE t AS SELECT {columns} FROM range(210000) r(i)")
    engine = db._session.engine
    before = fingerprint(engine, "t")
    assert has_fingerprint(engine, "(FROM t ORDER BY i DESC)", before)
    db.execute(change)
    assert not has_fingerprint(engine, "t", before)


def test_nan_counts_as_missing_in_a_profile(db):
    db.execute("CREATE TABLE t AS SELECT unnest([1.5, 'nan'::DOUBLE, NULL, 2.5]) AS x, 'nan'::FLOAT AS y, 1.5 AS z")
    engine = db._session.engine
    profiles = profile(engine, Selection("t"), [Attribute(*column) for column in engine.columns("t").items()])
    assert [(each.present, each.low, each.high) for each in profiles] == [(2, 1.5, 2.5), (0, None, None), (4, 1.5, 1.5)]
