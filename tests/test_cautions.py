"""What would mislead an analyst is mended, or told."""

from pathlib import Path

import pyarrow
import pytest
from support import (
    column,
    generated,
    notices,
    one,
    predictions,
    record,
    refusal,
    table,
)

from inductdb.excerpt import Excerpt
from inductdb.exporters.tables import format_table

NOISE = "u(i, 0) x, u(i, 1) y, floor(50 * u(i, 2))::INT n, 'v' || floor(12 * u(i, 3)) k"


@pytest.mark.parametrize("call", ["anneal", "anneal(weights = balanced)"])
def test_random_labels_give_the_else_alone_and_say_so(db, call):
    generated(db, "t", 7000, NOISE, "if(u(i, 9) < 0.05, 'bad', 'good')")
    assert "stronger than chance" in notices(db, f"LEARN {call} FROM t AS m")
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
    assert "no row has 'hi' in c; it has 'hi.' and 'lo.'" in notices(db, "TEST r ON t")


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


def test_a_row_number_is_still_seen_after_a_split(db):
    generated(db, "t", 400, "i AS rownames, i + 7 AS entry, u(i, 0) x", "x > 0.5")
    said = notices(db, "SPLIT t INTO past, rest; LEARN RULES FROM past")
    assert "left out rownames: a row identifier" in said
    assert "entry never repeats" in said


def test_ordered_text_shows_its_unseen_values(db):
    generated(db, "t", 300, "'ABC'[1 + i % 3] AS band", "band = 'C'")
    db.execute("LEARN RULES FROM t ORDERED (band) AS m")
    assert "unseen in training" in notices(db, "PREDICT (SELECT 'LOW' AS band) USING m")


def test_an_amount_that_holds_most_of_the_variance_is_told(db):
    db.execute("CREATE TABLE t AS SELECT i % 10 AS x, if(i = 5, 99999, x) AS y FROM range(300) r(i)")
    assert "where y is 99,999" in notices(db, "LEARN RULES FROM t QUANTITY y")
    assert "variance" not in notices(db, "LEARN RULES FROM (FROM t WHERE y < 10) QUANTITY y")


@pytest.fixture
def risky(db):
    db.execute("CREATE TABLE t AS SELECT i % 10 AS x, if(x > 6, 'bad', 'ok') AS c FROM range(100) r(i)")
    db.execute("CREATE RULES m FOR t RISK 'bad' MONOTONE (x UP) AS IF x > 6 THEN 0.9 ELSE 0.1")
    return db


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("if(x < 5, NULL, x) AS x", "missing in 50% of the rows"),
        ("x * 100 AS x", "another scale"),
    ],
)
def test_a_test_tells_of_rows_unlike_the_training_rows(risky, change, said):
    assert said in notices(risky, f"TEST m ON (SELECT * REPLACE ({change}) FROM t)")
    assert not notices(risky, "TEST m ON t")


def test_looking_for_shifts_uses_nothing_up(risky):
    risky.execute("CREATE SEQUENCE s")
    assert column(risky, "PREDICT (SELECT nextval('s') AS x FROM range(3)) USING m") == [1, 2, 3]
    risky.register("stream", pyarrow.table({"x": [1, 8]}).to_reader())
    assert predictions(risky, "stream") == [0.1, 0.9]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE RULES other FOR t RISK 'ok' AS IF x > 6 THEN 0.1; TEST m, other ON t", "gives the risk of c = 'bad'"),
        ("SPLIT t TARGET nope INTO a, b BY x", 'no column "nope"'),
        ("LEARN TREE FROM t USING aqdt(rules = anneal(min_rows = 10))", "cannot honour min_rows"),
    ],
)
def test_what_would_mislead_is_refused(risky, statement, cause):
    assert cause in refusal(risky, statement)


def test_a_narrow_screen_keeps_the_cut_offs_and_hides_the_name_of_the_model():
    columns = ["model", "version", "band", "lowest", "highest", "rows", "actual", "share_of_rows", "share_of_target"]
    rows = [("bands", "1", *[str(band)] * 7) for band in range(8)]
    heading = format_table(Excerpt(columns, [False, *[True] * 8], rows, [], 8), 60).splitlines()[1]
    assert heading.replace("│", "").split() == ["…", "band", "lowest", "highest", "rows", "actual", "…"]


def ranked(db, roles, source="t"):
    rows = db.execute(f"RANK ATTRIBUTES FROM {source} {roles}").rows
    return {name: strength for name, strength, _ in rows}, [name for name, _, note in rows if "leak" in (note or "")]


def test_an_amount_that_is_zero_for_every_row_of_one_outcome_may_leak(db):
    spending = "if(refused OR u(i, 1) < 0.04, 0, round(900 * u(i, 2))) spending"
    reports = "if(u(i, 3) < if(refused, 0.9, 0.02), 1 + i % 6, 0) reports"
    generated(db, "cards", 1000, f"u(i, 0) < 0.25 AS refused, {spending}, {reports}", "if(refused, 'no', 'yes')")
    db.execute("CREATE TABLE t AS SELECT * EXCLUDE (refused) FROM cards")
    strengths, leaks = ranked(db, "RISK 'no'")
    assert strengths["reports"] > 0.6 and leaks == ["spending"]
    assert "spending may leak the target: it is other than 0" in notices(db, "LEARN RULES FROM t RISK 'no'")


@pytest.mark.parametrize(
    ("label", "roles"),
    [
        ("(u(i, 0) < 0.3 * e * factor)::INT", "QUANTITY c PER e"),
        ("(life < 9 * e)::INT", "TARGET c RISK 1 DURATION days"),
    ],
)
def test_more_exposure_or_time_is_no_strength_and_a_leak_is_still_told(db, label, roles):
    times = "if(z > 0.5, 3, 1) factor, 0.02 + x e, -9 * ln(u(i, 0)) / factor AS life, least(life, 9 * e) AS days"
    generated(db, "everything", 2000, f"u(i, 1) x, u(i, 2) z, {times}", label)
    db.execute("CREATE TABLE t AS SELECT *, c * ceil(90 * z) AS paid FROM everything")
    strengths, leaks = ranked(db, f"{roles} ATTRIBUTES (x, z, paid)")
    assert strengths["x"] < 0.01 < 0.04 < strengths["z"] and leaks == ["paid"]


@pytest.mark.parametrize("roles", ["TARGET c", "QUANTITY c"])
def test_strength_follows_the_weights_in_any_unit(db, roles):
    generated(db, "t", 1500, "u(i, 1) x, u(i, 2) z, if(i % 2 = 0, 20, 1) w", "(if(w > 1, x, z) > u(i, 0))::INT")
    strengths, _ = ranked(db, f"{roles} WEIGHTED BY w")
    assert strengths["z"] < 0.01 < 0.15 < strengths["x"]
    assert ranked(db, f"{roles} WEIGHTED BY w", "(SELECT * REPLACE (1024 * w AS w) FROM t)")[0] == strengths
    equal, _ = ranked(db, f"{roles} WEIGHTED BY w", "(SELECT * REPLACE (7 AS w) FROM t)")
    assert equal == pytest.approx(ranked(db, f"{roles} ATTRIBUTES (x, z)")[0])


def test_a_special_code_is_ranked_in_a_bin_of_its_own(db):
    generated(db, "t", 2000, "if(i % 200 = 0, 0.5, u(i, 1)) x", "u(i, 0) + if(x = 0.5, 50, 0)")
    assert ranked(db, "QUANTITY c")[0]["x"] < 0.5 < 0.9 < ranked(db, "QUANTITY c SPECIAL (x = 0.5)")[0]["x"]
