"""Every related term equals a plain loop, wherever it is computed, and none sees the future."""

import random
import sqlite3
import subprocess
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest
from related_tables import CARD, ROLES, START, TERMS, load_script, naive_predictions, naive_value, random_rows
from support import ROUNDS, column, predictions, refusal

import inductdb
from inductdb.sql_text import literal

SEEDS = range(2 * ROUNDS)


@pytest.fixture(scope="module")
def card_db():
    """A database with a card that tests every kind of term. Each test loads its own rows."""
    with inductdb.connect() as db:
        db.execute(f"{load_script(random_rows(99))} CREATE SCORECARD m FOR cases {ROLES} AS {CARD}")
        yield db


def exported_sql(db, dialect):
    db.execute(f"EXPORT MODEL m TO 'm.sql' REPLACE WITH (dialect = {dialect})")
    return Path("m.sql").read_text(encoding="utf-8")


def in_sqlite(rows, query):
    def write(value):
        return "NULL" if value != value else literal(str(value) if isinstance(value, date) else value)

    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(load_script(rows, "CREATE TABLE", write=write))
        return [value for (value,) in connection.execute(f"SELECT prediction FROM ({query}) ORDER BY n")]


def in_postgres(rows, query, psql):
    script = load_script(rows, "CREATE TEMP TABLE", "DOUBLE PRECISION")
    script += f"SET jit = off; SELECT prediction FROM ({query}) AS scored ORDER BY n"
    done = subprocess.run(psql, input=script, capture_output=True, encoding="utf-8")
    return done.stderr or list(map(float, done.stdout.split()))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_term_equals_a_loop(card_db, seed):
    rows = random_rows(seed)
    result = card_db.execute(f"{load_script(rows)} APPLY m TO cases")
    for term in TERMS:
        computed = [row[result.columns.index(str(term))] for row in result.rows]
        assert computed == pytest.approx([naive_value(term, case, rows) for case in rows["cases"]]), str(term)


@pytest.mark.parametrize("way", ["predict", "view", "scalar macro", "table macro", "duckdb", "sqlite", "postgres"])
def test_every_way_of_predicting_equals_a_loop(card_db, way, request):
    for seed in SEEDS[1:]:
        rows = random_rows(seed)
        card_db.execute(load_script(rows))
        if way == "sqlite":
            predicted = in_sqlite(rows, exported_sql(card_db, way))
        elif way == "postgres":
            predicted = in_postgres(rows, exported_sql(card_db, way), request.getfixturevalue("psql"))
        else:
            script = {
                "predict": "SELECT prediction FROM (PREDICT cases USING m)",
                "view": "CREATE OR REPLACE VIEW v AS FROM (PREDICT cases USING m); SELECT prediction FROM v",
                "scalar macro": "SELECT predict.m(people) FROM cases AS people ORDER BY n",
                "table macro": "SELECT prediction FROM predict.m('cases')",
            }.get(way) or f"SELECT prediction FROM ({exported_sql(card_db, way)})"
            predicted = column(card_db, script)
        assert predicted == pytest.approx(naive_predictions(rows), abs=1e-7, rel=0)


@pytest.mark.spark
def test_spark_equals_a_loop(card_db, spark_session):
    rows = random_rows(1)
    card_db.execute(load_script(rows))
    for name in rows:
        card_db.execute(f"COPY {name} TO '{name}.parquet'")
        spark_session.read.parquet(str(Path(f"{name}.parquet").resolve())).createOrReplaceTempView(name)
    scored = spark_session.sql(f"SELECT prediction FROM ({exported_sql(card_db, 'spark')}) ORDER BY n").collect()
    assert [value for (value,) in scored] == pytest.approx(naive_predictions(rows), abs=1e-7, rel=0)


def test_a_key_that_now_repeats_stops_every_way_of_predicting(card_db, psql):
    rows = random_rows(0)
    rows["cities"].append(rows["cities"][0])
    card_db.execute(load_script(rows))
    complaint = "the link cities had one row for each (city_id)"
    for script in ("PREDICT cases USING m", "FROM predict.m('cases')", exported_sql(card_db, "duckdb")):
        assert complaint in refusal(card_db, script)
    assert complaint in in_postgres(rows, exported_sql(card_db, "postgres"), psql)
    with pytest.raises(sqlite3.OperationalError, match="the link cities had one row"):
        in_sqlite(rows, exported_sql(card_db, "sqlite"))


def with_another_future(rows, seed):
    """Return the tables with the rows that no case can see changed, dropped, and joined by many more."""
    draw, changed = random.Random(seed), dict(rows)
    last_dates = {}
    for case in rows["cases"]:
        last_dates[case["person"]] = max(case["as_of"], last_dates.get(case["person"], START))

    def future_visit(number, person):
        came = last_dates[person] + timedelta(hours=draw.choice([0, 0, 1, 9000]))
        return {"visit_id": number, "person": person, "came": came, "kind": "new", "cost": 1e6} | {
            "paid": START.date(),
            "urgent": True,
        }

    def is_future(visit):
        return visit["person"] and visit["came"] and visit["came"] >= last_dates.get(visit["person"], START)

    people = sorted(filter(None, last_dates))
    future = [visit["visit_id"] for visit in rows["visits"] if is_future(visit)]
    numbers = [*future[::2], *range(10_000, 12_000)]
    changed["visits"] = [visit for visit in rows["visits"] if not is_future(visit)]
    changed["visits"] += [future_visit(number, draw.choice(people)) for number in numbers]
    changed["tests"] = [*rows["tests"], *({"visit_id": number, "code": 7, "result": -5.0} for number in numbers)]
    end = max(last_dates.values())
    changed["notes"] = [*rows["notes"], *({"visit_id": number, "written": end, "words": 999} for number in range(300))]
    changed["alerts"] = [*rows["alerts"], *({"city_id": n % 4, "day": end.date(), "grade": 99} for n in range(300))]
    return {name: draw.sample(table, len(table)) for name, table in changed.items()}


@pytest.mark.parametrize("learner", ["points", "anneal"])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_rows_at_or_after_the_as_of_dates_change_nothing(db, learner, seed):
    rows = random_rows(seed, n_people=100)
    causes = [term for term in TERMS if str(term) in ("count(visits WITHIN 3 DAYS)", "last(notes.words)")]
    for case in rows["cases"]:
        count, words = (naive_value(term, case, rows) or 0 for term in causes)
        case["y"] += 3 * count + words / 10
    results = []
    for tables in (rows, with_another_future(rows, seed)):
        db.execute(f"{load_script(tables)} DROP MODEL IF EXISTS m; LEARN {learner} FROM cases {ROLES} AS m")
        attributes = column(db, "SELECT attribute FROM induct.attributes ORDER BY position")
        results.append((str(db.model("m")), attributes, predictions(db, "(FROM cases ORDER BY n)")))
    assert "last(notes.words)" in results[0][0]
    assert results[0] == results[1]
