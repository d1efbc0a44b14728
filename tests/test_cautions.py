"""What would mislead an analyst is mended, or told."""

import re
from pathlib import Path

import pytest
from support import accuracy, column, for_each_rule_learner, generated, notices, one, predictions, record, table

NOISE = "u(i, 0) x, u(i, 1) y, floor(50 * u(i, 2))::INT n, 'v' || floor(12 * u(i, 3)) k"


@pytest.mark.parametrize("call", ["anneal", "anneal(weights = balanced)"])
def test_random_labels_give_the_else_alone_and_say_so(db, call):
    generated(db, "t", 7000, NOISE, "if(u(i, 9) < 0.05, 'bad', 'good')")
    assert "nothing was found" in notices(db, f"LEARN {call} FROM t AS m")
    assert one(db, "SELECT size FROM induct.models") == 1


def test_a_rare_class_that_never_leads_is_pointed_to_risk(db):
    generated(db, "t", 3000, NOISE, "if(u(i, 9) < 0.15 * x * x, 'bad', 'good')")
    assert "RISK 'bad' ranks the rows" in notices(db, "LEARN RULES FROM t")
    assert record(db, "LEARN RULES FROM t RISK 'bad' AS m; TEST m ON t")["auc"] > 0.65


@pytest.mark.parametrize("roles", ["", "RISK 'died'"])
@pytest.mark.parametrize(
    "cause",
    ["if(dead, 'c' || i % 5, NULL)", "if(dead AND i % 2 = 0, u(i, 5), NULL)", "if(dead, 'c' || i % 5, 'none')"],
)
def test_a_column_that_follows_the_outcome_may_leak(db, roles, cause):
    generated(
        db, "all_of_it", 1000, f"{NOISE}, u(i, 9) < 0.3 * x AS dead, {cause} AS cause", "if(dead, 'died', 'lived')"
    )
    db.execute("CREATE TABLE t AS SELECT * EXCLUDE (dead) FROM all_of_it")
    assert "cause may leak the target" in notices(db, f"LEARN RULES FROM t {roles}")
    assert "leak" not in notices(db, f"LEARN RULES FROM t {roles} IGNORE (cause)")
    assert column(db, f"SELECT attribute FROM (RANK ATTRIBUTES FROM t {roles}) WHERE note LIKE 'may leak%'") == [
        "cause"
    ]


def test_strength_is_that_on_unseen_rows(db):
    generated(
        db,
        "t",
        4000,
        "u(i, 0) x, u(i, 1) noise, 'p' || floor(1000 * u(i, 2)) code",
        "if(x < 0.5, u(i, 9) < 0.5, FALSE)",
    )
    strengths = dict(db.execute("SELECT attribute, strength FROM (RANK ATTRIBUTES FROM t)").rows)
    assert strengths["x"] == pytest.approx(1 - 0.5 / 0.8113, abs=0.03)  # of the entropy of a quarter, half a bit stays
    assert max(strengths["noise"], strengths["code"]) < 0.005
    ranked = db.execute("RANK ATTRIBUTES FROM (SELECT x, code, x + noise AS c FROM t) QUANTITY c").rows
    assert [row[1] for row in ranked] == pytest.approx([0.5, 0], abs=0.03)


def test_a_date_is_pointed_out_and_codes_are_listed_only_on_evidence(db):
    code = "'p' || if(u(i, 4) < 0.2, floor(10 * u(i, 5)), 10 + floor(4000 * u(i, 5))) code"
    risk = "0.15 + 0.7 * (day > '2024-05-15' OR code IN ('p1.0', 'p2.0'))::INT"
    generated(db, "t", 12_000, f"DATE '2024-01-01' + (i % 180)::INT AS day, {code}", f"u(i, 9) < {risk}")
    assert "new rows may lie beyond" in notices(db, "LEARN RULES FROM t AS m")
    assert column(db, "SELECT operands FROM induct.conditions WHERE attribute = 'code'") == [["p1.0", "p2.0"]]


@pytest.mark.parametrize("rows", [2000, 7000, 10_000])
def test_text_with_common_values_is_kept_at_any_size(db, rows):
    title = "if(u(i, 0) < 0.4, 'job ' || floor(20 * u(i, 1)), 'odd ' || floor(9000 * u(i, 1))) title"
    generated(db, "t", rows, f"{title}, 'note ' || i AS comment", "i % 2")
    roles = dict(db.execute("SELECT attribute, role FROM (SHOW ATTRIBUTES FROM t)").rows)
    assert (roles["title"], roles["comment"]) == ("input", "ignored")


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_a_saved_index_with_gaps_is_an_identifier(db, name):
    rows = "".join(f"{3 * i + i % 2},{i % 9},{'lo' if i < 20 else 'hi'}\n" for i in range(40))
    Path("t.csv").write_text(f"{name},mass,c\n{rows}")
    assert "a row identifier" in notices(db, "LEARN RULES FROM 't.csv'")
    Path("bare.csv").write_text(rows)
    assert "identifier" not in notices(db, "LEARN RULES FROM 'bare.csv'")


@pytest.mark.parametrize(
    ("income", "told"),
    [
        ("NULL::INT", "income is missing in every row"),
        ("income / 100", "income is on another scale"),
        ("income * 12", "income is on another scale"),
        ("income * 1.1", ""),
    ],
)
@pytest.mark.parametrize("model", ["m", "m_tree", "copy"])
def test_a_column_that_has_moved_is_told(db, model, income, told):
    generated(db, "t", 12_000, "(20000 + 60000 * u(i, 0))::INT income", "income > 70000")
    db.execute("CREATE RULES m FOR t AS IF income > 70000 THEN TRUE ELSE FALSE; AQDT m")
    db.execute("EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS copy")
    assert (
        notices(db, f"PREDICT (SELECT {income} AS income FROM t) USING {model}").partition(",")[0].partition(":")[0]
        == told
    )


def test_neither_a_slice_nor_odd_first_rows_raise_an_alarm(db):
    generated(db, "t", 30_000, "if(i < 10_000, NULL, 20000 + 60000 * u(i, 0)) income", "i % 2")
    db.execute("CREATE RULES m FOR t AS IF income > 70000 THEN 1 ELSE 0")
    for source in ("t", "(FROM t WHERE income BETWEEN 30000 AND 30500)", "(FROM t LIMIT 1)"):
        assert notices(db, f"PREDICT {source} USING m") == ""


def test_strange_classes_are_shown_beside_the_known(db):
    table(db, "t", "x, c", "1, 'lo' / 2, 'hi'", 20)
    db.execute("LEARN RULES FROM t AS m; CREATE RULES r FOR t RISK 'hi' AS IF TRUE THEN 0.5; UPDATE t SET c = c || '.'")
    assert "such as 'hi.' and 'lo.'; it knows 'hi' and 'lo'" in notices(db, "TEST m ON t")
    assert "such as 'hi.' and 'lo.'; it knows 'hi'" in notices(db, "TEST r ON t")


@for_each_rule_learner
def test_a_flag_and_a_band_are_written_as_people_write_them(db, learner):
    generated(db, "t", 400, "i % 2 AS female, i // 2 % 10 AS age", "female = 0 AND age BETWEEN 3 AND 7")
    db.execute(f"LEARN {learner}(weights = balanced) FROM t AS m; AQDT m AS tree")
    text = str(db.model("m"))
    assert re.search("female = [01]", text)
    assert "age BETWEEN 3 AND 7" in text or "age <= 2" in text
    assert accuracy(db, "t") == accuracy(db, "t", "tree") == 1


def test_an_equality_makes_two_branches(db):
    generated(db, "t", 40, "i % 2 AS female", "female = 0")
    assert record(db, "LEARN RULES FROM t AS m; AQDT m")["size"] == 2


def test_a_long_list_wraps_between_its_values(db):
    generated(db, "t", 400, "'part, no. ' || i % 80 AS part", "i % 80 < 40")
    values = ", ".join(f"'part, no. {each}'" for each in range(40))
    db.execute(f"CREATE RULES m FOR t AS IF (part IN ({values}) OR part IS NULL) THEN TRUE ELSE FALSE; AQDT m AS tree")
    for line in f"{db.model('m')}\n{db.model('tree')}".splitlines():
        assert (len(line) <= 80, line.count("'") % 2) == (True, 0)
    db.execute(f"CREATE RULES again FOR t AS {db.model('m')}")
    assert predictions(db, "t", "again") == predictions(db, "t")
