"""Special codes: numbers such as -999 that stand for something other than an amount."""

import numpy as np
import pytest
from support import generated, notices, predictions, record, refusal

from inductdb.evaluation.plain_codes import plain_codes

DRAW = np.random.default_rng(0)
AGES, SCORES, DEGREES = DRAW.integers(18, 66, 300), DRAW.integers(300, 850, 300), DRAW.normal(10, 8, 300).round(1)


@pytest.mark.parametrize(
    ("amounts", "codes"),
    [
        (AGES, [-999]),
        (AGES, [-1]),
        (AGES, [99]),
        (AGES, [-9, 998, 999]),
        (SCORES, [-9, -8, -7]),
        (SCORES, [9999]),
        (SCORES, [99999999]),
        (DEGREES, [-200]),
        (DEGREES, [999.9]),
        (DEGREES, [float(np.float32(999.9))]),
        (AGES % 5, [-9]),
    ],
)
def test_a_plain_code_is_found(amounts, codes):
    assert plain_codes(np.concatenate([amounts, codes * 5, [np.nan, np.inf]])) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.arange(100),
        np.arange(-1, 30),
        np.arange(-9, 10),
        np.arange(-200, 300, 50),
        [-1, 0, 1],
        [0, 99],
        [199, 299, 399, 499, 999],
        np.linspace(-1, 1, 41),
        [*SCORES, 999],
        [np.nan],
    ],
)
def test_an_honest_column_has_no_code(values):
    assert plain_codes(np.repeat(values, 5).astype(float)) == []


def test_one_odd_row_is_no_code():
    assert plain_codes(np.append(AGES, -999.0)) == []


def test_a_code_is_found_and_kept_out_of_a_trend_unless_that_is_turned_off(db):
    generated(db, "t", 400, "if(i % 5 = 0, -9, 300 + i) AS score", "if(score = -9, 0, 900 - score)")
    learn = "LEARN RULES FROM t QUANTITY c MONOTONE (score DOWN)"
    assert "took score = -9 for a code" in notices(db, f"{learn} AS m")
    coded, low, high = predictions(db, "(FROM (VALUES (-9), (300), (700)) v(score))")
    assert coded < high < low
    assert dict(db.execute("DESCRIBE MODEL m").rows)["special"] == "score = -9"
    db.execute(f"CREATE RULES again FOR t QUANTITY c MONOTONE (score DOWN) AS {db.model('m')}")
    assert predictions(db, "t", "again") == predictions(db, "t")
    assert "for a code" not in notices(db, f"{learn} SPECIAL () AS m")
    coded, low = predictions(db, "(FROM (VALUES (-9), (300)) v(score))")
    assert coded >= low


@pytest.mark.parametrize(("sql_type", "code"), [("INTEGER", -999), ("FLOAT", 999.9), ("DECIMAL(6, 1)", 999.9)])
def test_a_code_in_a_quantity_is_refused_until_special_says_what_it_is(db, sql_type, code):
    generated(db, "t", 100, "i % 20 AS x", f"CAST(if(i < 10, {code}, x) AS {sql_type})")
    assert f"SPECIAL (c = {code}) leaves those rows out" in refusal(db, "LEARN RULES FROM t QUANTITY c")
    said = notices(db, f"LEARN RULES FROM t QUANTITY c SPECIAL (c = {code}) AS m")
    assert "left out 10 rows with a special code in c" in said
    assert record(db, "TEST m ON t")["rows"] == 90
    db.execute("LEARN RULES FROM t QUANTITY c SPECIAL () AS m")
    assert record(db, "TEST m ON t")["rows"] == 100


@pytest.mark.parametrize("sql_type", ["DOUBLE", "FLOAT"])
def test_a_written_range_or_slope_leaves_out_the_codes_and_says_so(db, sql_type):
    generated(db, "t", 3, f"CAST([-9, 4, 999.9][i + 1] AS {sql_type}) AS x", "i")
    lines = "START 0 IF x <= 5 THEN ADD 100 ADD 1 PER x FROM 0 TO 10"
    db.execute(f"CREATE SCORECARD m FOR t QUANTITY c SPECIAL (x IN (999.9, -9)) AS {lines}")
    db.execute(f"CREATE SCORECARD pasted FOR t QUANTITY c AS {db.model('m')}")
    db.execute("EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS imported")
    for name in ("m", "pasted", "imported"):
        assert predictions(db, "t", name) == [0, 104, 0]
    assert dict(db.execute("DESCRIBE MODEL imported").rows)["special"] == "x IN (-9, 999.9)"


def test_only_a_column_of_amounts_has_codes(db):
    generated(db, "t", 9, "i AS x, 'k' || i % 2 AS k", "i % 2")
    for roles, message in [
        ("SPECIAL (k = 1)", "SPECIAL is for codes among numbers"),
        ("SPECIAL (x = 1) NOMINAL (x)", "x is given two roles"),
        ("SPECIAL (c = 1)", "write QUANTITY c"),
        ("SPECIAL (x = 9007199254740993)", "below 2^53"),
    ]:
        assert message in refusal(db, f"LEARN RULES FROM t TARGET c {roles}")
