"""The forms of a scorecard: sums with a floor, products, a lender's scale, and hazards."""

import math

import numpy as np
import pytest
from support import generated, predictions, refusal

import inductdb
from inductdb.models.card_forms import LogHazard, LogOdds, Product, Scale, Sum
from inductdb.statements.help import CLAUSES

X = np.arange(12)


@pytest.fixture(scope="module")
def db():
    with inductdb.connect() as database:
        generated(database, "t", 12, "i AS x, 1 + i % 5 AS days", "i % 2")
        yield database


@pytest.mark.parametrize(
    ("roles", "text", "expected", "form"),
    [
        ("QUANTITY c", "START -3 ADD 1 PER x FROM 0 TO 11 AT LEAST 0.5", np.maximum(X - 3, 0.5), "add, AT LEAST 0.5"),
        (
            "QUANTITY c PER days",
            "START 0.15 IF x <= 2 THEN TIMES 1.8 TIMES 0.97 PER x FROM 1 TO 9 EXCEPT (5)",
            0.15 * 1.8 ** (X <= 2) * 0.97 ** ((X.clip(1, 9) - 1) * (X != 5)),
            "times",
        ),
        (
            "TARGET c RISK 1",
            "SCALE 600 AT ODDS 50 PDO 20 START 600 IF x > 5 THEN ADD 20",
            np.where(X > 5, 1 / 101, 1 / 51),
            "scale, SCALE 600 AT ODDS 50 PDO 20",
        ),
        (
            "TARGET c RISK 1 DURATION days HORIZON 3",
            "START 0 IF x > 5 THEN ADD 20 IF x = 0 THEN ADD 900",
            np.select([X == 0, X > 5], [1, 0.75], 0.5),
            "hazard",
        ),
    ],
    ids=["floor", "times", "scale", "hazard"],
)
def test_each_form_predicts_by_its_formula_and_is_read_back_from_its_text_and_its_json(db, roles, text, expected, form):
    db.execute(f"CREATE SCORECARD m FOR t {roles} AS {text}")
    assert predictions(db, "t") == pytest.approx(expected.tolist(), rel=1e-12)
    db.execute(f"CREATE SCORECARD pasted FOR t {roles} AS {db.model('m')}")
    assert db.model("pasted")._stored.model == db.model("m")._stored.model
    db.execute("EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS imported")
    assert predictions(db, "t", "imported") == predictions(db, "t")
    assert dict(db.execute("DESCRIBE MODEL imported").rows)["form"] == form


@pytest.mark.parametrize("form", [Sum(), Product(), LogOdds(), LogHazard(), Scale(-100, 3, 40)], ids=repr)
def test_points_and_raw_predictions_convert_both_ways(form):
    start, points = form.start_for(form.raw_for(0.2)), form.points_for(form.raw_for(0.3) - form.raw_for(0.2))
    assert form.estimate_of(start) == pytest.approx(0.2)
    assert form.estimate_of(start * points if form.multiplies else start + points) == pytest.approx(0.3)
    assert form.intercept_of(start) + form.effect_of(points) == pytest.approx(form.raw_for(0.3))
    assert form.additive(points) > 0


def test_a_factor_near_one_keeps_the_digits_of_its_effect():
    assert [Product().round_points(factor, 2) for factor in (1.01234, 0.99876, math.pi)] == [1.012, 0.9988, 3.1]


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("QUANTITY c AS START 1 IF x > 1 THEN TIMES 2 IF x > 2 THEN ADD 1", "either adds or multiplies"),
        ("QUANTITY c AS START 1 IF x > 1 THEN TIMES 0", "above 0, not 0"),
        ("QUANTITY c AS START -1 IF x > 1 THEN TIMES 2", "above 0, not -1"),
        ("QUANTITY c AS START 1 TIMES 10 PER x FROM 0 TO 400", "could overflow"),
        ("QUANTITY c AS START 1 IF x > 1 THEN TIMES 2 AT LEAST 0", "goes with QUANTITY and ADD"),
        ("QUANTITY c AS START 1 AT LEAST 1e300", "a floor is a number below"),
        ("QUANTITY c AS SCALE 600 AT ODDS 50 PDO 20 START 1", "SCALE is for a risk"),
        ("TARGET c RISK 1 AS START 1 IF x > 1 THEN TIMES 2", "TIMES is for a quantity"),
        ("TARGET c RISK 1 AS START 1 AT LEAST 0", "goes with QUANTITY and ADD"),
        ("TARGET c RISK 1 AS SCALE 600 AT ODDS 0 PDO 20 START 1", "a scale has ODDS from"),
        ("TARGET c RISK 1 DURATION days AS SCALE 600 AT ODDS 50 PDO 20 START 1", "SCALE is for a risk"),
    ],
)
def test_a_form_that_does_not_suit_the_card_is_refused(db, card, message):
    assert message in refusal(db, f"CREATE SCORECARD m FOR t {card}")


def test_help_explains_each_clause(db):
    for words, meaning in CLAUSES.items():
        [(_, page)] = db.execute(f"HELP {words.lower()}").rows
        assert meaning in " ".join(page.split())
    assert "sampling weight" in repr(db.execute("HELP weighted"))
