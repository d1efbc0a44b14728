"""The shortcuts for long tables, wide tables and many classes give what the plain ways give."""

import numpy as np
import pytest
from support import accuracy, generated, one, record

from inductdb.models import Attribute, Classification
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import profile, with_legal_values


def sample(db, relation, size):
    engine = db._session.engine
    target = Classification.of(
        Attribute("c", "VARCHAR"), dict(db.execute("SELECT c, count(*) FROM t GROUP BY c ORDER BY c").rows)
    )
    attributes = [Attribute("x", "DOUBLE"), Attribute("k", "VARCHAR", nominal=True)]
    return load_dataset(engine, relation, with_legal_values(engine, Selection("t"), attributes), target, size, 0)


@pytest.mark.parametrize("x", ["u(i, 1)", "if(i < 8, 0.5, u(i, 1))", "floor(3 * u(i, 1))"], ids=["no", "few", "many"])
def test_a_sample_is_fair_and_ignores_the_order_whether_or_not_numbers_tie(db, x):
    generated(db, "t", 20_000, f"{x} AS x, 'v' || floor(4 * u(i, 2)) AS k", "if(u(i, 3) < 0.3, 'a', 'b')")
    first, second = (sample(db, f"(FROM t ORDER BY k {order}, x {order})", 4000) for order in ("ASC", "DESC"))
    assert len(first) == 4000
    assert np.array_equal(first.X, second.X)
    assert np.bincount(first.X[1].astype(int)) / 4000 == pytest.approx([0.25] * 4, abs=0.03)
    assert first.X[0].mean() == pytest.approx(one(db, "SELECT avg(x) FROM t"), abs=0.03)


def test_columns_have_the_same_profiles_together_as_alone(db):
    kinds = ["['a', 'A', 'b', NULL][1 + (hash(i, {}) % 4)::INT]", "'id' || i + {}", "hash(i, {}) % 3 = 0", "i % 7 + {}"]
    columns = ", ".join(f"{kinds[number % 4].format(number)} AS x{number}" for number in range(280))
    db.execute(f"CREATE TABLE t AS SELECT {columns} FROM range(60) r(i); SET default_collation = 'nocase'")
    engine = db._session.engine
    attributes = [Attribute(name, sql_type, nominal=True) for name, sql_type in engine.columns("t").items()]
    together = profile(engine, Selection("t"), attributes)
    assert together[-4:] == [profile(engine, Selection("t"), [attribute])[0] for attribute in attributes[-4:]]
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
