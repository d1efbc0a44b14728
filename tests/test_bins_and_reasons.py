"""A scorecard's table of bins and its reasons, against what follows from trying every value."""

import csv
import math
import random
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
import runners
from support import ROOT, ROUNDS, column, notices, refusal, table

import inductdb

# Every kind of value that the random cards can tell apart. The reals include both sides of each threshold.
GRID = """
    CREATE TABLE t AS SELECT *, row_number() OVER () AS y FROM
        unnest('[NULL, -inf, -1e-7, 0, 1e-7, 1.4999999, 1.5, 1.5000001, 2.9999999, 3, 3.0000001, inf]'::DOUBLE[]) a(x),
        unnest([NULL, -1, 0, 1, 2, 3, 4]) b(n), unnest([NULL, 'a', 'b', 'other']) c(k), unnest([NULL, TRUE, FALSE]) d(b)
"""
OPERANDS = {"x": ["0", "1.5", "3"], "n": ["0", "1", "1.5", "2", "3"], "k": ["'a'", "'b'"], "b": ["FALSE", "TRUE"]}
LENDER = """
    CREATE SCORECARD m FOR t TARGET bad RISK 1 AS SCALE 600 AT ODDS 50 PDO 20 START 540
    IF age > 25 THEN ADD 10 IF home = 'own' THEN ADD 8 IF age > 40 THEN ADD 5
    IF age <= 25 AND home = 'rent' THEN ADD -6 ADD 0.5 PER age FROM 20 TO 50
"""


def random_test(draw, name):
    low, high = sorted(draw.sample(OPERANDS[name], 2))
    comparisons = [f"= {low}", f"= {high}", f"<> {low}", f"IN ({low}, {high})", f"NOT IN ({low}, {high})", "IS NULL"]
    if name in "xn":
        comparisons += [f"< {high}", f"<= {low}", f"> {low}", f">= {high}", f"BETWEEN {low} AND {high}"]
    test = f"{name} {draw.choice(comparisons)}"
    return f"({test} OR {name} IS NULL)" if draw.random() < 0.2 and "NULL" not in test else test


def random_card(draw, verb):
    """Return the text of a card whose lines each test one column. Its points often cancel, but only up to rounding."""
    lines = [f"REQUIRES ({', '.join(draw.sample('xnkb', 2))})", "START 2"]
    for name in draw.choices("xnkb", k=12):
        points = draw.choice([0.1, 0.2, 0.3, -0.1, -0.3] if verb == "ADD" else [0.8, 1.25, 0.5, 2, 1.6])
        if name in "xn" and draw.random() < 0.3:
            lines.append(
                f"{verb} {points} PER {name} FROM {draw.choice([0, 1.5])} TO 3 {draw.choice(['', 'EXCEPT (3)'])}"
            )
        else:
            lines.append(f"IF {random_test(draw, name)} THEN {verb} {points}")
    return "\n".join(lines)


def bin_points_sql(condition, points, verb):
    """Return SQL for what a row of the table gives, which is NULL where it does not apply."""
    if not condition.startswith("PER"):
        return f"CASE WHEN {condition} THEN {points}::DOUBLE END"
    _, name, _, low, _, high, *codes = condition.split()
    units = f"(least(greatest({name}, {low}), {high}) - {low})"
    applies = f"{name} NOT IN {codes[1]}" if codes else f"{name} IS NOT NULL"
    return f"CASE WHEN {applies} THEN {f'{points} * {units}' if verb == 'ADD' else f'pow({points}, {units})'} END"


@pytest.fixture(scope="module")
def grid():
    with inductdb.connect() as db:
        db.execute(GRID)
        yield db


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_a_row_takes_one_bin_of_each_attribute_and_they_give_its_points_and_reasons(grid, seed):
    verb = "TIMES" if seed % 2 else "ADD"
    grid.execute(f"CREATE SCORECARD m FOR t QUANTITY y AS {random_card(random.Random(seed), verb)}")
    start, *bins = grid.execute("SHOW MODEL m NOTATION bins").rows
    given = ", ".join(bin_points_sql(condition, points, verb) for _, condition, points, *_ in bins)
    rows = grid.execute(f"SELECT points, reasons, [{given}] FROM (PREDICT t USING m) WHERE points NOT NULL").rows
    names = list(dict.fromkeys(name for name, *_ in bins))
    binned = [name for name in names if any(each[0] == name and not each[1].startswith("PER") for each in bins)]
    effects = []  # of each attribute in each row, on the scale on which they add up
    for points, _, amounts in rows:
        taken = [(*each[:2], amount) for each, amount in zip(bins, amounts, strict=True) if amount is not None]
        assert [name for name, condition, _ in taken if not condition.startswith("PER")] == binned
        effect = dict.fromkeys(names, 0.0)
        for name, _, amount in taken:
            effect[name] += amount if verb == "ADD" else math.log(amount)
        total = sum(effect.values())
        assert math.isclose(points, start[2] + total if verb == "ADD" else start[2] * math.exp(total), abs_tol=1e-12)
        effects.append(effect)
    best = {name: min(effect[name] for effect in effects) for name in names}
    for (_, reasons, _), effect in zip(rows, effects, strict=True):
        shortfalls = {name: effect[name] - best[name] for name in names}
        # No real number is the nearest to a threshold, so the grid can only come close to the best of a slope on x.
        others = [name for name in names if name != "x" and shortfalls[name] > 1e-12]
        assert [name for name in reasons if name != "x"] == sorted(others, key=lambda name: -round(shortfalls[name], 9))
        if shortfalls.get("x", 0) > 1e-6:
            assert "x" in reasons
        elif "x" in reasons:
            assert any(condition.startswith("PER x") for _, condition, *_ in bins)
        assert all(shortfalls[one] > shortfalls[other] - 1e-6 for one, other in pairwise(reasons))


def test_a_reason_is_an_attribute_in_which_a_row_could_do_better(db):
    table(db, "t", "guarantor, home, bad", "0, 'rent', 1 / 0, 'own', 0 / 1, 'rent', 0 / 1, 'own', 0")
    db.execute("""CREATE SCORECARD m FOR t TARGET bad RISK 1 AS
        START 0 IF guarantor = 1 THEN ADD -100 IF home = 'rent' THEN ADD 2""")
    assert column(db, "SELECT reasons FROM (PREDICT t USING m)") == [["guarantor", "home"], ["guarantor"], ["home"], []]


def test_rounding_errors_neither_make_a_reason_nor_break_a_tie(db):
    """The columns have names that the generated SQL and code use themselves."""
    table(db, "probes", "n, top, sums, pow, y", "1, 1, 2, 0, 1 / 2, 2, 2, 1, 1 / 3, 2, 0, 2, 1")
    db.execute("""CREATE SCORECARD m FOR probes QUANTITY y AS REQUIRES (pow) START 0
        IF top > 1 THEN ADD 0.3 IF sums > 0 THEN ADD 0.1 IF sums > 1 THEN ADD 0.2
        IF pow < 1 THEN ADD 0.3 IF pow >= 1 THEN ADD 0.1 IF pow >= 1 THEN ADD 0.2""")
    for run in (runners.by_predict, runners.by_python, runners.by_sqlite):
        assert run(db, "m", "reasons") == [["sums"], ["top", "sums"], ["top"]]


@pytest.fixture
def lender(db):
    table(db, "t", "age, home, bad", "20, 'rent', 1 / 30, 'rent', 0 / 30, 'own', 1 / 50, 'own', 0", times=5)
    db.execute(LENDER)
    return db


def test_the_table_is_the_same_in_show_model_in_text_and_in_csv(lender):
    result = lender.execute("SHOW MODEL m NOTATION bins")
    assert list(result.columns) == ["attribute", "bin", "points", "rows", "actual"]
    assert result.rows == [
        ("START", "TRUE", 540, 20, 0.5),
        ("age", "age <= 25", 0, 5, 1),
        ("age", "age > 25 AND age <= 40", 10, 10, 0.5),
        ("age", "age > 40", 15, 5, 0),
        ("age", "age IS NULL", 0, 0, None),
        ("age", "PER age FROM 20 TO 50", 0.5, 20, 0.5),
        ("home", "home = 'own'", 8, 10, 0.5),
        ("home", "home <> 'own'", 0, 10, 0.5),
        ("home", "home IS NULL", 0, 0, None),
        ("age, home", "age <= 25 AND home = 'rent'", -6, 5, 1),
    ]
    text = runners.exported(lender, "m", "m.txt", "WITH (notation = bins)")
    assert "\nSCALE 600 AT ODDS 50 PDO 20\n" in text
    assert "│ age       │ age > 25 AND age <= 40      │     10 │   10 │    0.5 │" in text
    assert "does not say SCALE 600" in notices(lender, "EXPORT MODEL m TO 'm.csv' WITH (notation = bins)")
    header, *rows = csv.reader(Path("m.csv").read_text().splitlines())
    assert header == list(result.columns)
    assert [(*row[:2], *(float(cell) if cell else None for cell in row[2:])) for row in rows] == result.rows


def test_only_a_scorecard_has_bins_and_a_csv_holds_nothing_else(lender):
    lender.execute("CREATE RULES r FOR t AS IF age < 25 THEN 1")
    assert "needs a scorecard" in refusal(lender, "SHOW MODEL r NOTATION bins")
    assert "needs a scorecard" in refusal(lender, "EXPORT MODEL r TO 'r.txt' WITH (notation = bins)")
    assert "its notation is bins" in refusal(lender, "EXPORT MODEL m TO 'm.csv' WITH (notation = english)")


def test_the_bins_of_an_old_card_are_counted_while_its_training_rows_are_there():
    shutil.copy(ROOT / "tests/frozen/format2/format2.duckdb", "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        start, *bins = db.execute("SHOW MODEL card NOTATION bins").rows
        assert column(db, "FROM induct.bins") == []
        assert None not in [n_rows for *_, n_rows, _ in bins]
        db.execute("DROP TABLE t")
        assert db.execute("SHOW MODEL card NOTATION bins").rows == [start, *((*each[:3], None, None) for each in bins)]
