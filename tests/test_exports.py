"""Exported files, beyond their agreement on rows."""

import json
import re
from pathlib import Path

import pytest
from runners import exported
from support import ROBOT_RULES, column, predictions, refusal, table

from inductdb import limits
from inductdb.models import Attribute, Term, Test
from inductdb.models.kinds import TABLES, checksum
from inductdb.models.rule_exceptions import exceptions_of
from inductdb.shell.completion import Catalog, completions

HOSTILE = "</script><b>"


@pytest.fixture
def paper(robots):
    robots.execute(ROBOT_RULES)
    return robots


@pytest.mark.parametrize("extension", ["json", "sql", "py", "js", "pmml", "html", "dot", "txt"])
def test_a_file_has_its_provenance_and_is_kept_without_replace(paper, extension):
    Path(f"m.{extension}").write_text("mine")
    assert "add REPLACE" in refusal(paper, f"EXPORT MODEL paper TO 'm.{extension}'")
    assert Path(f"m.{extension}").read_text() == "mine"
    assert "CREATE RULES paper FOR robots" in exported(paper, "paper", f"m.{extension}", "WITH (statement = TRUE)")
    assert [path.name for path in Path().iterdir()] == [f"m.{extension}"]


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("'m.pdf'", ".json, .sql"),
        ("'absent/m.py'", "no such file or directory"),
        ("'m.sql' WITH (dialect = oracle)", "duckdb, postgres, sqlite or spark"),
        ("'m.py' WITH (dialect = sqlite)", "has no option"),
        ("'m.html' WITH (test = absent)", 'no table "absent"'),
    ],
)
def test_a_failed_export_writes_nothing(paper, clause, message):
    assert message in refusal(paper, f"EXPORT MODEL paper TO {clause}")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("ex", ["explain"]),
        ("explain = ", ["FALSE", "TRUE"]),
        ("dialect = s", ["spark", "sqlite"]),
        ("dialect = sqlite, table = r", ["robots"]),
    ],
)
def test_options_and_their_values_are_completed(typed, words):
    text = f"EXPORT MODEL m TO 'm.sql' WITH ({typed}"
    assert sorted(completions(text, len(text), Catalog({"robots": ["head"]}, ["m"], [], []))[1]) == words


@pytest.mark.parametrize(
    ("roles", "words"),
    [
        ("QUANTITY y PER days", "Prediction: the amount for one unit of exposure, which is y per days"),
        ("TARGET y RISK 1 DURATION days HORIZON 2", "by the horizon, which is the risk of y = 1 by days 2"),
        ("TARGET y RISK 1 WEIGHTED BY days", "Weighted by: days"),
    ],
)
def test_the_heading_says_what_the_prediction_is(db, roles, words):
    table(db, "t", "x, days, y", "1, 1, 1 / 2, 3, 0", times=5)
    db.execute(f"CREATE RULES m FOR t {roles} AS IF x = 1 THEN 0.9 ELSE 0.1")
    for file, options in [("m.dot", ""), ("m.txt", "WITH (notation = english)"), ("m.py", "")]:
        assert words in exported(db, "m", file, options)


def test_the_attributional_notation(paper):
    text = exported(paper, "paper", "m.txt", "WITH (notation = attributional)")
    assert '["group" = bad] <= [head = square v triangle] [body = square v round] : p = 77, n = 0' in text


@pytest.mark.parametrize("source", ["robots", "everyone"])
def test_exported_sql_reads_the_table_or_view_that_the_model_was_made_from(robots, source):
    robots.execute("CREATE VIEW everyone AS FROM robots")
    robots.execute(f"CREATE RULES m FOR {source} AS IF smile = 'yes' THEN 'good' ELSE 'bad'")
    assert column(robots, f"SELECT prediction FROM ({exported(robots, 'm', 'm.sql')})") == predictions(robots, "robots")


@pytest.mark.parametrize("source", ["(FROM robots -- all of them\n)", "'robots.csv'", "'robots.parquet'"])
def test_exported_sql_needs_a_table_if_the_source_is_a_file_or_a_query(robots, source):
    robots.execute("COPY robots TO 'robots.csv'; COPY robots TO 'robots.parquet'")
    robots.execute(f"CREATE RULES m FOR {source} AS IF smile = 'yes' THEN 'good' ELSE 'bad'")
    for dialect in ("duckdb", "postgres", "sqlite", "spark"):
        assert "WITH (table = name)" in refusal(robots, f"EXPORT MODEL m TO 'm.sql' WITH (dialect = {dialect})")
    assert not Path("m.sql").exists()
    sql = exported(robots, "m", "m.sql", "WITH (table = robots)")
    assert column(robots, f"SELECT prediction FROM ({sql})") == predictions(robots, "robots")


@pytest.mark.parametrize("name", ["'new.csv'", '"new.JSON"', "new.csv.gz"])
def test_exported_sql_takes_no_text_file_for_its_table(paper, name):
    assert "IMPORT the file" in refusal(paper, f"EXPORT MODEL paper TO 'm.sql' WITH (table = {name})")


def test_text_stays_text_in_a_graph(db):
    table(db, "t", "x, c", "'z', 'R&D' / 'y', 'two\nlines'")
    db.execute("""CREATE RULES m FOR t AS IF x = 'a"b\\' THEN 'R&D' ELSE 'two\nlines'""")
    graph = exported(db, "m", "m.dot")
    assert all(part in graph for part in ('a\\"b\\\\', "R&amp;D", "two\\nlines"))


def test_a_long_list_of_values_is_wrapped_in_a_graph(db):
    table(db, "t", "x, c", "'v0', 'a'")
    values = ", ".join(f"'v{each}'" for each in range(300))
    db.execute(f"CREATE RULES m FOR t AS IF x IN ({values}) THEN 'a'")
    [label] = re.findall(r'label="(x IN .*)"', exported(db, "m", "m.dot"))
    lines = label.split("\\n")
    assert " ".join(lines) == f"x IN ({values})"
    assert max(map(len, lines)) <= 200


def test_exceptions_are_found_for_the_most_rules_unless_too_many_overlap():
    x = Attribute("x", "DOUBLE")

    def exceptions(operator):
        conditions = [(Test(Term.of("x"), operator, (float(each),)),) for each in range(limits.RULES - 1)]
        return exceptions_of([*conditions, ()], [x])

    *others, [(last,)] = exceptions("=")
    assert not any(others)
    assert (last.operator, last.operands) == ("IN", tuple(range(limits.RULES - 1)))
    assert exceptions("<=") is None


def test_rules_with_too_many_exceptions_are_numbered(db, monkeypatch):
    monkeypatch.setattr("inductdb.models.rule_exceptions.MAX_OVERLAPS", 1)
    db.execute("CREATE TABLE t AS SELECT 1 AS x, 'a' AS c")
    db.execute("CREATE RULES m FOR t AS IF x < 1 THEN 'a' ELSE IF x < 2 THEN 'b' ELSE 'a'")
    db.execute("EXPORT MODEL m TO 'm.txt' WITH (notation = attributional)")
    assert "Rule 2, where none with a lower number applies:\n[c = b] <= [x < 2]" in Path("m.txt").read_text()


def test_every_kind_comes_back_whole_from_json(iris):
    iris.execute("DISCRETIZE iris AS d; LEARN RULES FROM iris AS r; AQDT r AS t")
    for name in "drt":
        first = json.loads(exported(iris, name, "m.json"))
        iris.execute("IMPORT MODEL 'm.json'")
        assert json.loads(exported(iris, name, "m.json")) == first | {"version": 2}


def _resealed(document, table, field, value):
    document[table][-1][field] = value
    return document | {"checksum": checksum({each: document.get(each, []) for each in TABLES})}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: [document], "not a model"),
        (lambda document: document | {"format_version": 4}, "newer than this release"),
        (lambda document: document | {"rules": document["rules"][1:]}, "checksum"),
        (lambda document: document | {"provenance": {}}, "damaged"),
        (lambda document: _resealed(document, "conditions", "operator", "= 1 OR error('ran') ="), "damaged"),
        (lambda document: _resealed(document, "conditions", "attribute", "error('ran')"), "damaged"),
        (lambda document: json.dumps(document)[:200], "not JSON"),
        (lambda document: "[" * 100_000, "not JSON"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused(paper, change, message):
    changed = change(json.loads(exported(paper, "paper", "m.json")))
    Path("m.json").write_text(changed if isinstance(changed, str) else json.dumps(changed))
    assert message in refusal(paper, "IMPORT MODEL 'm.json' AS copy")
    assert column(paper, "SHOW MODELS") == ["paper"]


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("estimates", "actual", 1e308),
        ("estimates", "estimate", 0.3),
        ("questions", "actual", 7),
        ("questions", "rows", 10**30),
    ],
)
def test_an_estimate_that_cannot_be_is_refused(robots, table, field, value):
    robots.execute("CREATE RULES m FOR robots RISK 'bad' AS IF head = 'round' THEN 0.2 ELSE 0.6")
    Path("m.json").write_text(json.dumps(_resealed(json.loads(exported(robots, "m", "m.json")), table, field, value)))
    assert "damaged" in refusal(robots, "IMPORT MODEL 'm.json' AS copy")
    assert column(robots, "SHOW MODELS") == ["m"]


def test_nothing_in_an_imported_file_is_run(paper):
    document = _resealed(json.loads(exported(paper, "paper", "m.json")), "rules", "condition", "error('ran')")
    document["provenance"]["source"] = "(SELECT *, nextval('runs') FROM robots)"
    Path("m.json").write_text(json.dumps(document))
    paper.execute("CREATE SEQUENCE runs; IMPORT MODEL 'm.json' AS m; DESCRIBE MODEL m; EXPORT MODEL m TO 'm.html'")
    paper.execute("AQDT m; ALTER MODEL m DROP RULE 4; DESCRIBE MODEL m")
    assert "WITH (table = name)" in refusal(paper, "EXPORT MODEL m TO 'm.sql'")
    assert column(paper, "SELECT nextval('runs')") == [1]
    assert predictions(paper, "robots", "m@1") == predictions(paper, "robots", "paper")
