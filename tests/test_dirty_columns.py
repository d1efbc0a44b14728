"""Columns of numbers or dates that are text because of a few cells."""

from datetime import date, timedelta
from pathlib import Path

import pandas
import pytest
from support import column, refusal

INCOMES = [f"{1000 + 37.25 * row}" for row in range(60)]
DAYS = [date(2024, 1, 1) + timedelta(days=5 * row) for row in range(60)]


def register(db, cells, name="x"):
    rows = range(len(cells))
    frame = pandas.DataFrame({name: cells, "z": [row % 7 for row in rows], "c": ["ab"[row % 2] for row in rows]})
    db.register("t", frame)


@pytest.mark.parametrize(
    "statement",
    [
        "LEARN RULES FROM 'f.csv'",
        "LEARN SCORECARD FROM 'f.csv'",
        "LEARN c45 FROM 'f.csv' ATTRIBUTES (income)",
        "COMPARE c45, aq ON 'f.csv'",
        "PATTERNS 'f.csv'",
        "RANK ATTRIBUTES FROM 'f.csv'",
        "DISCRETIZE 'f.csv'",
    ],
)
def test_every_statement_that_learns_names_the_dirty_cell(db, statement):
    rows = (f"{cell},{row % 7},{'ab'[row % 2]}\n" for row, cell in enumerate(["about 1923.25", *INCOMES]))
    Path("f.csv").write_text("income,z,c\n" + "".join(rows))
    message = refusal(db, statement)
    assert "income holds numbers, but is text because of 1 cell, such as 'about 1923.25'" in message
    assert "NOMINAL (income)" in message


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        (["12", "36", "60"] * 20, "thirty-six"),
        (INCOMES, "1O23"),
        (INCOMES, "O123"),
        (INCOMES, "A123"),
        (INCOMES, "0123"),
        ([*INCOMES, "O456", "l23"], "O123"),
        (INCOMES, "1923,25"),
        (INCOMES, "USD 1923"),
        (INCOMES, ""),
        (INCOMES + [f"({cell})" for cell in INCOMES], "(1000.0)"),
        (INCOMES + ["unknown"] * 100, "unknown"),
        ([f"{day}" for day in DAYS], "soon"),
        ([f"{day}" for day in DAYS], "2024-02-30"),
        ([f"{day:%m/%d/%Y}" for day in DAYS], "31/01/2024"),
        ([f"{day:%b %d, %Y}" for day in DAYS], "TBD"),
    ],
    ids=range(15),
)
def test_a_dirty_column_is_refused_until_its_role_is_given(db, cells, odd):
    register(db, [*cells, odd])
    assert f"such as '{odd}'" in refusal(db, "RANK ATTRIBUTES FROM t")
    assert "z" in column(db, "SELECT attribute FROM (RANK ATTRIBUTES FROM t NOMINAL (x))")
    assert column(db, "SELECT attribute FROM (RANK ATTRIBUTES FROM t IGNORE (x))") == ["z"]


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [(INCOMES, "TRY_CAST(x AS DOUBLE)"), ([f"${cell}" for cell in INCOMES], "units = TRUE")],
    ids=["bare", "with a unit"],
)
def test_amounts_that_are_all_text_are_not_left_out(db, cells, remedy):
    register(db, cells)
    assert remedy in refusal(db, "RANK ATTRIBUTES FROM t")


NUMBERS = [str(100 + 7 * row) for row in range(60)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", [*NUMBERS, "PC 17599", "A/5 21171", "STON/O2. 3101282", "LINE"]),
        ("x", [*NUMBERS, "250.01", "V45", "E880.9"]),
        ("x", [*NUMBERS, "85123A", "84029G", "POST"]),
        ("x", [*NUMBERS, "02134", "02139"]),
        ("x", NUMBERS),
        ("zip_code", [*NUMBERS, "abroad"]),
        ("x", ["0", "0", "0", "0", "0", "0", "1", "1", "2", "2", "3+"] * 6),
        ("x", ["250.1", "250.10"] * 30),
        ("x", ["12 months", "36 months"] * 30),
    ],
    ids=range(9),
)
def test_codes_and_categories_are_not_refused(db, name, cells):
    register(db, cells, name)
    assert "z" in column(db, "SELECT attribute FROM (RANK ATTRIBUTES FROM t)")


def test_written_rules_need_no_clean_columns(db):
    register(db, [*INCOMES, "about 1923.25"])
    db.execute("CREATE RULES m FOR t AS IF z < 3 THEN 'a' ELSE 'b'")
    assert db.model("m").version == 1


def test_cells_that_end_in_a_no_break_space_are_still_numbers(db):
    db.execute(
        "CREATE TABLE t AS SELECT if(i % 100 = 0, 'oops', i % 40 || chr(160)) AS x, i % 2 AS c FROM range(400) r(i)"
    )
    assert "is text because of 4 cells" in refusal(db, "LEARN TREE FROM t")
