"""No export holds a value that few rows have, or the text of a query, and an imported model still works."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, UNIFORM, column, notices, predictions, refusal

import inductdb

# Everything that must stay in the file has MARK in it, or the digits 7319.
MARKED = re.compile(r"mark|7[,.]?3[,.]?1[,.]?9", re.IGNORECASE)
PEOPLE = f"""
    {UNIFORM};
    CREATE TYPE ward AS ENUM ('north', 'south', 'MARK rare ward', 'MARK unused ward');
    CREATE TYPE outcome AS ENUM ('no', 'yes', 'MARK unused outcome');
    CREATE TABLE people AS SELECT
        CASE i WHEN 0 THEN 731973197319 WHEN 1 THEN -731973197319
            ELSE floor(1e4 * u(i, 0)) / 100 + 0.007319 END AS x,
        u(i, 1) AS y,
        if(i % 100 = 2, 731900 + i, i % 3) AS children,
        DATE '2020-01-01' + CAST(if(i = 3, DATE '7319-01-01' - DATE '2020-01-01', i) AS INTEGER) AS joined,
        if(i % 10 = 4, 'MARK town ' || i % 40, ['Leeds', 'York'][1 + i % 2]) AS town,
        CAST(if(i % 50 = 5, 'MARK rare ward', ['north', 'south'][1 + i % 2]) AS ward) AS ward,
        if(i % 50 = 6, 'G7319', ['G1000', 'G2000'][1 + i % 2]) AS grade,
        'MARK' || i % 150 || '@example.com' AS email,
        'MARK common ' || i % 2 AS team,
        CAST(['MARK low', 'MARK high'][1 + i % 2] AS ENUM('MARK low', 'MARK high')) AS level,
        CAST(if(x > 50, 'yes', 'no') AS outcome) AS c,
        if(i = 7, 731973, 10 * y + i % 2) AS amount
    FROM range(600) r(i);
    SET VARIABLE salt = 'MARK variable';
    CREATE TABLE unseen AS SELECT * REPLACE (if(y < 0.01, 'MARK class', c::VARCHAR) AS c) FROM people WHERE y < 0.5
"""
QUERY = """(
    SELECT *, md5('MARK alias') < team /* MARK comment */ FROM people WHERE email NOT IN ('MARK literal', $salt)
)"""
ROLES = "ORDERED (grade, level)"
TESTS = "x > 50 AND children = 1 AND joined > '2020-03-01' AND town = 'York' AND ward = 'south' AND grade = 'G2000'"
RULES = f"CREATE RULES m FOR {QUERY} TARGET c {ROLES} AS REQUIRES (team) IF {TESTS} THEN 'yes' ELSE 'no'"
MODELS = {
    "rules": RULES,
    "tree": f"{RULES}; AQDT m AS m",
    "edited": f"{RULES}; ALTER MODEL m /* MARK edit */ SET ELSE 'yes'",
    "plane": f"CREATE RULES m FOR {QUERY} TARGET c AS IF x > 50 AND y < 0.9 THEN 'yes' ELSE 'no'",
    "risk": f"CREATE RULES m FOR {QUERY} TARGET c RISK 'yes' {ROLES} AS IF {TESTS} THEN 0.9 ELSE 0.1",
    "quantity": f"CREATE RULES m FOR {QUERY} QUANTITY amount {ROLES} AS IF {TESTS} THEN 9 ELSE 5",
    "card": f"""CREATE SCORECARD m FOR {QUERY} TARGET c RISK 'yes' {ROLES} AS
        START 0 IF {TESTS} THEN ADD 9 IF x > 20 THEN ADD 5 ADD 1 PER x FROM 30 TO 90""",
    "slope": "CREATE SCORECARD m FOR people QUANTITY y AS START 0 ADD 1 PER children FROM 0 TO 1000000",
    "weighted": """CREATE SCORECARD m FOR people QUANTITY amount PER y WEIGHTED BY children
        SPECIAL (x = 731973197319) AS START 1 IF town = 'York' THEN TIMES 2 IF ward <> 'south' THEN TIMES 3""",
    "discretization": f"DISCRETIZE {QUERY} TARGET c ATTRIBUTES (y, town, email) USING equal_width(bins = 2) AS m",
    "file": "COPY people TO 'MARK folder/p.parquet'; "
    "CREATE RULES m FOR 'MARK folder/p.parquet' TARGET c AS IF town = 'York' THEN 'yes' ELSE 'no'",
}
EXPORTS = [
    ("json", ""),
    ("txt", ""),
    ("html", ""),
    ("html", "test = unseen"),
    ("sql", "table = people, explain = TRUE"),
    ("py", ""),
    ("js", ""),
    ("pmml", ""),
    ("dot", ""),
    ("txt", "notation = english"),
    ("txt", "notation = attributional"),
]
BINS = [("txt", "notation = bins"), ("csv", "")]
EXPORTS_OF = {
    "discretization": EXPORTS[:4],
    "card": EXPORTS[:8] + BINS,
    "slope": EXPORTS[:3],
    "weighted": EXPORTS[:1] + BINS,
}


def export(db, extension, options="", model="m"):
    db.execute(f"EXPORT MODEL {model} TO 'm.{extension}' REPLACE {f'WITH ({options})' if options else ''}")
    return Path(f"m.{extension}").read_text(encoding="utf-8")


def marks(text):
    """Digests, clocks, computed figures and the word for a mark on a chart may match by accident."""
    text = text.replace((ROOT / "inductdb/exporters/templates/scripts/tips.js").read_text(encoding="utf-8").strip(), "")
    text = re.sub(r'[0-9a-f]{32}|"(seconds|created_at)": .*|class="mark"|\.mark\b|\d\.\d{9,}', "", text)
    return [text[max(found.start() - 30, 0) : found.end() + 30] for found in MARKED.finditer(text)]


@pytest.fixture
def people(db):
    Path("MARK folder").mkdir()
    db.execute(PEOPLE)
    return db


@pytest.mark.parametrize("kind", MODELS)
def test_no_export_holds_a_marked_value(people, kind):
    people.execute(MODELS[kind])
    for extension, options in EXPORTS_OF.get(kind, EXPORTS):
        assert marks(export(people, extension, options)) == [], (extension, options)


def test_no_number_in_a_profile_is_that_of_a_few_rows(people):
    people.execute(MODELS["plane"])
    for summary in json.loads(export(people, "json"))["summaries"]:
        assert len(summary["edges"]) > 10
        assert not set(summary["edges"]) & set(column(people, f"SELECT {summary['attribute']} FROM people"))


def test_a_value_leaves_the_file_once_twenty_rows_share_it_or_a_test_names_it(db):
    db.execute("""
        CREATE TABLE t AS
        SELECT CASE WHEN i < 20 THEN 'twenty' WHEN i < 39 THEN 'nineteen' ELSE 'named' END AS k, i % 2 c
        FROM range(40) r(i);
        CREATE RULES m FOR t AS IF k = 'named' THEN 1 ELSE 0
    """)
    for extension in "json", "html":
        text = export(db, extension)
        assert [word in text for word in ("twenty", "named", "nineteen")] == [True, True, False]


@pytest.mark.parametrize(("extension", "options"), EXPORTS[:3] + EXPORTS[4:9])
def test_the_statement_leaves_on_request_and_every_export_tells_of_approval(people, extension, options):
    people.execute(MODELS["plane"])
    draft = export(people, extension, options)
    people.execute("APPROVE MODEL m")
    asked = export(people, extension, ", ".join(filter(None, [options, "statement = TRUE"])))
    assert re.search(r'Approved: no|"approved": false|No version of <code>m</code> is approved', draft)
    assert re.search(r'Approved: yes|"approved": true|This is the approved version', asked)
    assert ["MARK literal" in asked, "MARK variable" in asked, "@example" in asked] == [True, False, False]


@pytest.mark.parametrize("kind", ["rules", "tree", "risk", "quantity", "card"])
def test_an_imported_model_prints_and_predicts_alike_and_calls_nothing_unseen(people, kind):
    people.execute(MODELS[kind])
    first = json.loads(export(people, "json"))
    people.execute("IMPORT MODEL 'm.json' AS copy")
    assert str(people.model("copy")) == str(people.model("m"))
    assert predictions(people, "people", "copy") == predictions(people, "people")
    assert "unseen" not in notices(people, "PREDICT people USING copy")
    assert people.execute("SELECT DISTINCT psi, drifted FROM (DRIFT copy ON people)").rows == [(0, False)]
    assert json.loads(export(people, "json", model="copy"))["summaries"] == first["summaries"]


def test_a_column_whose_order_is_withheld_may_not_be_tested_later(people):
    people.execute("""
        CREATE RULES m FOR people TARGET c RISK 'yes' ORDERED (level, team ('MARK common 1', 'MARK common 0'))
        MONOTONE (x UP, level UP) AS IF x > 50 THEN 0.9 ELSE 0.1
    """)
    assert marks(export(people, "json")) == []
    people.execute("IMPORT MODEL 'm.json' AS copy")
    assert "WITHOUT" in refusal(people, "ALTER MODEL copy SET RULE 1 IF level = 'MARK low' THEN 0.9")
    assert "WITHOUT" in refusal(people, "ALTER MODEL copy SET RULE 1 IF team = 'MARK common 0' THEN 0.9")
    assert "MONOTONE" in refusal(people, "ALTER MODEL copy SET ELSE 0.95")


@pytest.mark.parametrize(("file", "model"), [("format1.duckdb", "learned"), ("format2/format2.duckdb", "card")])
def test_an_old_model_without_its_rows_exports_no_value_that_it_did_not_count(file, model):
    shutil.copy(ROOT / "tests/frozen" / file, "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        db.execute("ALTER TABLE t RENAME TO u")
        document = json.loads(export(db, "json", model=model))
        named = {value.lower() for test in document["conditions"] for value in test["operands"]} | {"true", "false"}
        for summary in document["summaries"]:
            assert summary["edges"] is None
            named |= {
                v.lower() for v, rows in zip(summary["values"] or (), summary["counts"], strict=False) if rows >= 20
            }
        assert {v.lower() for row in document["attributes"][1:] for v in row["legal_values"] or ()} <= named
        db.execute("IMPORT MODEL 'm.json' AS copy")
        assert predictions(db, "u", "copy") == predictions(db, "u", model)
        since = "" if document["summaries"] else "SINCE u"
        assert set(column(db, f"SELECT drifted FROM (DRIFT copy ON u {since})")) - {None} == {False}


@pytest.mark.parametrize(
    "model",
    [
        "RULES m FOR t QUANTITY pay AS IF x = 7 THEN 5 ELSE 1",
        "SCORECARD m FOR t QUANTITY pay AS START 1 IF x = 7 THEN ADD 4",
    ],
)
def test_the_mean_of_one_row_is_not_exported(db, model):
    db.execute(f"CREATE TABLE t AS SELECT i AS x, if(i = 7, 987654, 1000) AS pay FROM range(300) r(i); CREATE {model}")
    assert "988000" in str(db.model("m"))
    for extension in "json", "txt", "py", "sql", "html", "pmml":
        db.execute(f"EXPORT MODEL m TO 'm.{extension}'")
        assert not re.search(r"(?<![.\d])(987,?654|988,?000)", Path(f"m.{extension}").read_text(encoding="utf-8"))


def test_the_other_bins_of_a_column_do_not_give_away_the_mean_of_a_small_one(db):
    db.execute("""
        CREATE TABLE t AS SELECT i AS x, i % 2 AS z, if(i = 7, 987654, 1000) AS pay FROM range(300) r(i);
        CREATE SCORECARD m FOR t QUANTITY pay AS START 1 IF x = 7 THEN ADD 4 IF z = 1 THEN ADD 2
    """)
    assert 987654 in column(db, "SELECT actual FROM induct.bins")
    assert [row["bin"] for row in json.loads(export(db, "json"))["bins"]] == ["z <> 1", "z = 1", "z IS NULL"]
    assert export(db, "csv").splitlines()[2:4] == ["x,x <> 7,0.0,,", "x,x = 7,4.0,,"]


@pytest.mark.parametrize(
    "model",
    [
        "RULES m FOR t TARGET c WEIGHTED BY w AS IF x < 2 THEN 1 ELSE 0",
        "RULES m FOR t TARGET c RISK 1 WEIGHTED BY w AS IF x < 2 THEN 0.5 ELSE 0.1",
        "SCORECARD m FOR t TARGET c RISK 1 WEIGHTED BY w AS START 1 IF x < 2 THEN ADD 4",
    ],
)
def test_the_total_weight_of_a_few_rows_is_not_exported(db, model):
    db.execute("CREATE TABLE t AS SELECT i AS x, if(i < 2, 70 + i, 1) AS w, i % 2 AS c FROM range(300) r(i)")
    db.execute(f"CREATE {model}")
    [weights] = [row["weights"] for row in json.loads(export(db, "json"))["weights"] if row["rule"] == 1]
    assert sum(weights) == pytest.approx(2)
    db.execute("IMPORT MODEL 'm.json' AS copy")
    assert db.execute("PREDICT t USING copy").rows == db.execute("PREDICT t USING m").rows
