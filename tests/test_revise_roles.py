"""REVISE, AQDT and ALTER MODEL with weights, rates, durations, special codes and each form of a card."""

import pytest
from support import column, generated, notices, one, predictions, record, refusal

import inductdb

# Every outcome steps up at x = 60, and the written models still say 30. A tenth of the rows have the code -9 in x.
COLUMNS = """
    if(i % 10 = 0, -9, floor(100 * u(i, 'x'))::INT) AS x, i % 4 AS z, 1 + i % 3 AS w, 0.5 + u(i, 'e') AS years,
    -ln(u(i, 't')) * if(x >= 60, 20, 100) AS wait, least(wait, 150 * u(i, 'end')) AS days, wait = days AS dead,
    floor(years * if(x >= 60, 6, 2) + u(i, 'n')) AS claims, if(x >= 60, 300, 100) + 40 * u(i, 'p') - 20 AS price
"""
RISK, PRICE, RATE = "TARGET c RISK TRUE", "QUANTITY price", "QUANTITY claims PER years"
DURATION = "TARGET dead RISK TRUE DURATION days HORIZON 30"
SCALE = "SCALE 600 AT ODDS 50 PDO 20"
MODELS = {
    "classes": ("RULES", "TARGET c", "IF x < 30 THEN FALSE ELSE IF x = -9 THEN FALSE ELSE TRUE"),
    "risk": ("RULES", RISK, "IF x >= 30 THEN 0.9 ELSE 0.1"),
    "rate": ("RULES", RATE, "IF x >= 30 THEN 6 ELSE 2"),
    "duration": ("RULES", DURATION, "IF x >= 30 THEN 0.8 ELSE 0.3"),
    "scale": ("SCORECARD", RISK, f"{SCALE} START 550 IF x >= 30 THEN ADD -120"),
    "floor": ("SCORECARD", PRICE, "START 100 IF x >= 30 THEN ADD 200 AT LEAST 5"),
    "times": ("SCORECARD", RATE, "START 2 IF x >= 30 THEN TIMES 3"),
    "hazard": ("SCORECARD", DURATION, "START -20 IF x >= 30 THEN ADD 45"),
}


@pytest.fixture(scope="module")
def db():
    with inductdb.connect() as database:
        generated(database, "t", 600, COLUMNS, "u(i, 'c') < if(x >= 60, 0.9, 0.1)")
        yield database


def create(db, kind, roles, text, columns="x, z"):
    db.execute(f"CREATE {kind} m FOR t {roles} ATTRIBUTES ({columns}) AS {text}")


def create_weighted(db, name):
    kind, roles, text = MODELS[name]
    create(db, kind, f"{roles} WEIGHTED BY w SPECIAL (x = -9)", text)


def text(db, statement):
    """Return the model that a statement prints, without its heading and its report."""
    return [line for line in repr(db.execute(statement)).splitlines() if not line.startswith(("--", "notice"))]


def at(db, values, model="m"):
    return predictions(db, f"(SELECT unnest({values}) AS x, 0 AS z)", model)


def roles(db, model):
    latest = f"SELECT max(version) FROM induct.models WHERE name = '{model}'"
    fields = "role, attribute, numbers"
    return db.execute(f"SELECT {fields} FROM induct.roles WHERE model = '{model}' AND version = ({latest})").rows


@pytest.mark.parametrize("name", MODELS)
def test_a_moved_step_is_found_whatever_the_unit_of_the_weights(db, name):
    create_weighted(db, name)
    revised = text(db, "REVISE m ON t AS r")
    code, low, middle, high = at(db, [-9, 10, 50, 70], "r")
    assert code == low == middle < high
    assert text(db, "REVISE m ON (SELECT * REPLACE (1024 * w AS w) FROM t) AS r") == revised
    assert roles(db, "r") == roles(db, "m")
    mark = {"scale": SCALE, "floor": "AT LEAST 5", "times": "THEN TIMES"}.get(name, "IF x")
    assert mark in "\n".join(revised)


@pytest.mark.parametrize("name", ["scale", "floor", "times", "hazard"])
def test_a_refitted_card_has_the_right_weighted_mean(db, name):
    create_weighted(db, name)
    rows = "(SELECT * REPLACE (if(c, 1, 10) AS w) FROM t)"
    db.execute(f"ALTER MODEL m SET RULE 1 IF x >= 60 THEN {'TIMES' if name == 'times' else 'ADD'} 1.5")
    db.execute(f"REVISE m ON {rows} KEEP ALL AS r")
    size = "w * years" if name == "times" else "w"
    predicted = one(db, f"SELECT sum({size} * prediction) / sum({size}) FROM (PREDICT {rows} USING r)")
    actual = one(db, "SELECT actual FROM induct.points WHERE model = 'r' AND rule = 0 ORDER BY version DESC LIMIT 1")
    assert predicted == pytest.approx(actual, rel=0.05)


def test_a_few_heavy_rows_are_little_evidence(db):
    create_weighted(db, "risk")
    assert "kept the conditions of 2 of the 2" in repr(
        db.execute("REVISE m ON (SELECT * REPLACE (if(days < 0.3, 1e6, 1) AS w) FROM t)")
    )


def test_amounts_in_cents_are_no_more_evidence_and_absent_weights_are_equal(db):
    create_weighted(db, "times")
    db.execute("REVISE m ON (SELECT * REPLACE (1 AS w) FROM t) AS r")
    cents = "(SELECT * EXCLUDE (w) REPLACE (100 * claims AS claims) FROM t)"
    assert "every row weighs the same" in notices(db, f"ALTER MODEL m SET START 200; REVISE m ON {cents}")
    assert predictions(db, "t") == pytest.approx([100 * rate for rate in predictions(db, "t", "r")])


def test_one_huge_amount_sways_neither_the_lines_nor_start(db):
    create(db, "SCORECARD", PRICE, "START 100 IF x >= 60 THEN ADD 200", "x, years")
    db.execute("REVISE m ON (SELECT * REPLACE (if(years = min(years) OVER (), 600000, price) AS price) FROM t)")
    found = predictions(db, "t")
    assert max(found) - min(found) == pytest.approx(200, abs=15)
    assert min(found) == pytest.approx(100, abs=15)


def test_a_card_whose_floor_explains_the_rows_stays(db):
    create(db, "SCORECARD", PRICE, "START -500 IF x >= 60 THEN ADD 800 AT LEAST 100")
    assert "needs to change" in repr(db.execute("REVISE m ON t"))


def test_negative_amounts_end_a_learned_floor_and_are_refused_by_a_card_that_multiplies(db):
    db.execute(f"LEARN SCORECARD FROM t {PRICE} ATTRIBUTES (x) USING points(form = add) AS m")
    assert "AT LEAST 0" in text(db, "ALTER MODEL m SET START -1000")
    assert "AT LEAST 0" not in text(db, "REVISE m ON t KEEP ALL AS r")
    negative = "(SELECT * REPLACE (price - 200 AS price) FROM t)"
    assert "dropped the floor" in repr(db.execute(f"REVISE m ON {negative} KEEP ALL"))
    assert "AT LEAST 0" not in text(db, "ALTER MODEL m SET START -1000")
    create(db, "SCORECARD", PRICE, "START 100 IF x >= 60 THEN TIMES 3")
    assert "cannot give a negative amount" in refusal(db, f"REVISE m ON {negative}")
    assert "into: IF x >= 60 THEN TIMES" in repr(
        db.execute("ALTER MODEL m SET RULE 1 IF x >= 50 THEN TIMES 3; REVISE m ON t")
    )


def test_a_code_among_the_amounts_is_refused_with_a_remedy_that_works(db):
    create(db, "RULES", PRICE, "IF x >= 60 THEN 300 ELSE 100")
    coded = "(SELECT * REPLACE (if(z = 0, -999, price) AS price) FROM t)"
    _, remedy = refusal(db, f"REVISE m ON {coded}").split(" with WHERE ")
    assert record(db, f"REVISE m ON (FROM {coded} WHERE {remedy.splitlines()[0]})")["training_rows"] == 450


@pytest.mark.parametrize("statement", ["REVISE m", "AQDT m", "ALTER MODEL m SET ELSE 0.2"])
def test_rows_that_cannot_speak_of_the_horizon_are_refused(db, statement):
    create_weighted(db, "duration")
    assert "was watched until the horizon" in refusal(db, f"{statement} ON (FROM t WHERE days < 20)")
    assert "has the event by the horizon" in refusal(db, f"{statement} ON (FROM t WHERE days > 40)")


def test_a_code_stays_out_of_slopes_and_ranges_and_gets_its_own_line_despite_a_trend(db):
    rows = "(SELECT if(x = -9, 999, x) AS x, z, if(x = -9, 20, 100 + 3 * x + 50 * (x > 79)::INT) + years AS y FROM t)"
    db.execute(f"""
        CREATE SCORECARD m FOR {rows} QUANTITY y SPECIAL (x = 999) MONOTONE (x UP)
        AS START 100 ADD 3 PER x FROM 0 TO 50 IF x > 60 THEN ADD 50
    """)
    lines = text(db, f"REVISE m ON {rows}")
    assert all("999" in line for line in lines if "PER x" in line or "x > " in line)
    assert at(db, [999, 10, 70, 90]) == pytest.approx([21, 131, 311, 421], abs=12)


@pytest.mark.parametrize("name", ["classes", "rate", "duration"])
def test_the_roles_outlast_a_chain_of_derived_models(db, name):
    create_weighted(db, name)
    db.execute("""
        AQDT m AS tr; ALTER MODEL tr PRUNE NODE 1; ALTER MODEL tr SPLIT NODE 1 ON x < 60; CONVERT tr TO RULES AS r;
        EXPORT MODEL r TO 'r.json'; IMPORT MODEL 'r.json' AS back; REVISE back ON t KEEP ALL
    """)
    assert roles(db, "back") == roles(db, "m")
    assert predictions(db, "t", "back") == predictions(db, "t", "tr")
    assert "x = -9" in column(db, "SELECT condition FROM induct.rules WHERE model = 'back'")


def test_a_leaf_that_mixes_rules_follows_the_weights(db):
    create_weighted(db, "classes")
    made = record(db, "AQDT m MAX LEAVES 1 ON (SELECT * REPLACE (if(x < 30, 10, 1) AS w) FROM t) AS tr")
    assert at(db, [70], "tr") == [False]
    assert made["fidelity"] == pytest.approx(one(db, "SELECT 10 * count_if(x < 30) / sum(if(x < 30, 10, 1)) FROM t"))
    create_weighted(db, "rate")
    rows = "(SELECT * REPLACE (if(x < 30, 10, 1) AS years) FROM t)"
    db.execute(f"AQDT m MAX LEAVES 1 ON {rows} AS tr")
    mean = one(db, f"SELECT sum(w * years * if(x < 30, 2, 6)) / sum(w * years) FROM {rows}")
    assert at(db, [70], "tr") == pytest.approx([mean], abs=0.01)


def test_a_leaf_of_a_duration_has_the_kaplan_meier_estimate_of_all_its_rows(db):
    create_weighted(db, "duration")
    db.execute("AQDT m MAX LEAVES 1 AS whole")
    actual = one(db, "SELECT actual FROM induct.estimates WHERE model = 'whole'")
    assert actual == pytest.approx(record(db, "TEST m ON t")["actual"], rel=1e-9)


@pytest.mark.parametrize("task", ["TARGET c", RATE, DURATION])
def test_a_tree_is_learned_through_rules_with_every_role(db, task):
    db.execute(f"LEARN TREE FROM t {task} ATTRIBUTES (x, z) WEIGHTED BY w SPECIAL (x = -9) USING aqdt AS m")
    low, high = at(db, [10, 90])
    assert low < high
    assert {("weight", "w"), ("special", "x")} <= {(role, name) for role, name, _ in roles(db, "m")}
