"""The statements around the learners: their results, versions and lineage."""

import random

import pytest
from support import ROBOT_RULES, column, generated, notices, one, predictions, record, refusal, table

import inductdb
from inductdb.learners.registry import METHODS
from inductdb.statements.registry import LANGUAGE


@pytest.fixture
def judged(db):
    table(db, "t", "x, c", "1, 'a' / 2, 'a' / 3, 'b' / 4, 'b' / 5, 'a' / 6, 'a'")
    db.execute("CREATE RULES m FOR t AS IF x <= 3 THEN 'a' ELSE IF x = 4 THEN 'b'")
    return db


def test_predict_keeps_the_rows_and_adds_three_columns(judged):
    result = judged.execute("PREDICT (FROM t ORDER BY x DESC LIMIT 4) USING m")
    assert result.columns == ["x", "c", "prediction", "confidence", "rule"]
    assert result.rows == [
        (6, "a", None, None, None),
        (5, "a", None, None, None),
        (4, "b", "b", 1, 2),
        (3, "b", "a", 2 / 3, 1),
    ]


def test_each_breakdown_of_a_test(judged):
    assert judged.execute("TEST m ON t").rows == [("m", 1, 6, 3, 1, 2, 0.5, 4 / 6, 0.5)]
    assert [row[2:] for row in judged.execute("TEST m ON t BY RULE").rows] == [(1, 2, 1), (2, 1, 0)]
    assert [row[2:] for row in judged.execute("TEST m ON t BY CLASS").rows] == [("a", 4, 2 / 3, 0.5), ("b", 2, 1, 0.5)]
    confusion = [("a", "a", 2), ("a", None, 2), ("b", "a", 1), ("b", "b", 1)]
    assert [row[2:] for row in judged.execute("TEST m ON t BY CONFUSION").rows] == confusion
    assert "nothing to test" in refusal(judged, "TEST m ON (FROM t LIMIT 0)")


def test_results_are_queryable(judged):
    assert one(judged, "SELECT count(*) FROM t JOIN (PREDICT t USING m) p USING (x) WHERE p.rule = 1") == 3
    assert "drift" in refusal(judged, "SELECT error('drift') FROM (TEST m ON t) WHERE accuracy < 0.9")
    assert one(judged, "COPY (TEST m ON t) TO 'log.csv'; SELECT accuracy FROM 'log.csv'") == 0.5
    assert record(judged, "LEARN TREE FROM (PREDICT t USING m) TARGET prediction ATTRIBUTES (x)")["name"] == "query_c45"


def test_into_overwrites_only_with_replace(judged):
    assert judged.execute("PREDICT t USING m INTO p").rows == [("p", 6, 5)]
    assert "add REPLACE" in refusal(judged, "TEST m ON t INTO p")
    assert column(judged, "TEST m ON t INTO p REPLACE; SELECT accuracy FROM p") == [0.5]


def test_show_attributes(db):
    generated(db, "t", 30, "i AS id, if(i < 5, NULL, i % 3) AS depot, u(i, 0) AS x, 1 AS same", "i % 2")
    assert db.execute("SHOW ATTRIBUTES FROM t NOMINAL (depot)").rows == [
        ("id", "ignored", "ordered", 0, 30, "a row identifier"),
        ("depot", "input", "nominal", 5, 3, None),
        ("x", "input", "ordered", 0, 30, None),
        ("same", "ignored", "ordered", 0, 1, "constant"),
        ("c", "target", "nominal", 0, 2, None),
    ]


def test_split_is_stratified_and_ignores_row_order(db):
    generated(db, "t", 200, "i", "i < 40")
    assert db.execute("SPLIT t INTO a, b HOLDOUT 0.25").rows == [("a", 150), ("b", 50)]
    assert one(db, "SELECT count(*) FROM b WHERE c") == 10
    db.execute("SPLIT (FROM t ORDER BY i DESC) INTO a2, b2 HOLDOUT 0.25; SPLIT t INTO a3, b3 HOLDOUT 0.25 SEED 1")
    assert sorted(column(db, "FROM b2")) == column(db, "FROM b") != column(db, "FROM b3")


def test_compare_by_given_folds_and_repeats(iris):
    iris.execute("CREATE TABLE t AS SELECT *, row_number() OVER () % 3 AS part FROM iris")
    means = iris.execute("COMPARE c45, aqdt(rules = aq) ON t FOLDS BY part REPEAT 2")
    assert means.columns == ["source", "learner", "error", "error_sd", "unknown", "size", "conditions", "seconds"]
    assert [row[:2] for row in means.rows] == [("t", "c45"), ("t", "aqdt(rules = aq)")]
    folds = iris.execute("SELECT repeat, fold, error FROM (COMPARE c45 ON t FOLDS BY part REPEAT 2 BY FOLD)").rows
    assert [row[:2] for row in folds] == [(repeat, fold) for repeat in range(2) for fold in range(3)]
    assert means.rows[0][2] == pytest.approx(sum(row[2] for row in folds) / 6)
    assert iris.execute("SHOW MODELS").rows == []
    iris.execute("LEARN TREE FROM (FROM t WHERE part <> 0) IGNORE (part) AS m")
    assert 1 - record(iris, "TEST m ON (FROM t WHERE part = 0)")["accuracy"] == pytest.approx(folds[0][2])


def test_versions_are_added_and_never_reused(judged):
    assert "stored as m@2" in notices(judged, "CREATE RULES M FOR t AS IF TRUE THEN 'b'")
    assert (predictions(judged, "t")[0], predictions(judged, "t", "m@1")[0]) == ("b", "a")
    judged.execute("AQDT m@1 AS tree; DROP MODEL m@2")
    assert one(judged, "SELECT predict.m(t) FROM t WHERE x = 1") == "a"
    judged.execute("DROP MODEL m; DROP MODEL IF EXISTS m")
    assert predictions(judged, "t", "tree")[0] == "a"
    assert record(judged, "CREATE RULES m FOR t AS IF TRUE THEN 'b'")["version"] == 3


def test_describe_tells_whether_the_rows_have_changed(judged):
    states = []
    for change in (
        "CREATE OR REPLACE TABLE t AS FROM t ORDER BY x DESC",
        "UPDATE t SET x = 7 WHERE x = 6",
        "DROP TABLE t",
    ):
        states.append(dict(judged.execute(f"{change}; DESCRIBE MODEL m").rows)["source_rows"].partition(":")[0])
    assert states == ["unchanged", "changed", "gone"]


@pytest.mark.parametrize(
    ("edit", "classes", "correct"),
    [
        ("DROP RULE 1", "???b??", [1]),
        ("ADD RULE IF x > 5 THEN 'a'", "aaab?a", [2, 1, 1]),
        ("ADD RULE AT 1 IF x = 3 THEN 'b'", "aabb??", [1, 2, 1]),
        ("SET RULE 1 IF x < 3 THEN 'a'", "aa?b??", [2, 1]),
        ("SET ELSE 'a'", "aaabaa", [2, 1, 2]),
        ("SET ELSE UNKNOWN", "aaab??", [2, 1]),
    ],
)
def test_each_edit_of_rules_is_a_recounted_version(judged, edit, classes, correct):
    assert record(judged, f"ALTER MODEL m {edit}")["parent"] == "m@1"
    assert "".join(label or "?" for label in predictions(judged, "t")) == classes
    assert column(judged, "SELECT correct FROM induct.rules WHERE version = 2 ORDER BY rule") == correct


@pytest.mark.parametrize(
    ("edit", "classes"),
    [("PRUNE NODE 1", "aaaaaa"), ("SET NODE 2 THEN 'b'", "bbbb??"), ("SPLIT NODE 2 ON x > 2", "aabb??")],
)
def test_each_edit_of_a_tree(judged, edit, classes):
    judged.execute(f"AQDT m AS tree; ALTER MODEL tree {edit}")
    assert "".join(label or "?" for label in predictions(judged, "t", "tree")) == classes


def test_without_the_source_only_counts_that_changed_are_lost(judged):
    assert "is gone" in notices(judged, "AQDT m AS tree; DROP TABLE t; ALTER MODEL m SET RULE 2 IF x > 3 THEN 'b'")
    assert column(judged, "SELECT correct FROM induct.rules WHERE version = 2 ORDER BY rule") == [2, None]
    assert "needs rows" in refusal(judged, "ALTER MODEL tree SPLIT NODE 2 ON x > 2")
    assert "from 1 to 2" in refusal(judged, "ALTER MODEL m DROP RULE 3")


def test_a_tree_folds_at_a_depth(robots):
    shown = robots.execute(f"{ROBOT_RULES}; AQDT paper AS tree; SHOW MODEL tree DEPTH 1")
    assert len(shown.rows) == 4
    assert "2 leaves folded" in repr(shown)


def test_a_drawn_tree_fits_80_columns(iris):
    iris.execute("LEARN TREE FROM iris AS m")
    assert max(map(len, str(iris.model("m")).splitlines())) <= 80


def test_help_covers_everything_and_its_examples_run(robots, shop):
    for topic in [*LANGUAGE.topics, *METHODS]:
        assert "Example:" in repr(robots.execute(f"HELP {topic}"))
    assert "population = 100" in repr(robots.execute("HELP hider"))
    robots.execute("COPY (SELECT i % 7 x, x > 3 c FROM range(30) t(i)) TO 'loans.csv'")
    for topic in LANGUAGE.topics.values():
        robots.execute(topic.example)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("SELECT 1;\nLEARN RULES FORM robots", "line 2, column 13: "),
        ("LEARN RULES FROM robot", 'did you mean "robots"'),
        ("LERN RULES FROM robots", 'did you mean "LEARN"'),
        ("LEARN RULES FROM robots TARGET gruop", 'did you mean "group"'),
        ("PREDICT robots USING nothing", 'no model "nothing"'),
        ("SELECT 'é', nope FROM robots", "line 1, column 13: "),
        ("LEARN RULES FROM 'unclosed", "line 1, column 18: "),
        ("COMPARE c45 ON robots FOLDS 100000", "from 2 to 1,000"),
        ("PREDICT " + "(PREDICT " * 99 + "robots" + " USING m)" * 99 + " USING m", "32"),
        (
            "LEARN RULES FROM (SELECT 'v' || i % 1500 c, i % 2 x FROM range(9000) t(i)) TARGET c",
            "the limit is 1,000 classes",
        ),
        ("SHOW MODEL " + "m" * 6_000_000, "5,000,000"),
    ],
    ids=range(11),
)
def test_an_error_gives_the_place_and_the_cause(robots, script, message):
    assert message in refusal(robots, script)


def test_keywords_are_not_reserved_and_sql_passes_untouched(db):
    table(db, "model", "target, seed, test", "1, 1, 'a;' / 2, 1, ':b'", 10)
    assert db.execute("DESCRIBE model").rows[0][0] == "target"
    db.execute("learn tree from model target test attributes (target) as predict -- a; comment")
    assert set(predictions(db, "model", "predict")) == {"a;", ":b"}


def test_any_text_ends_in_a_result_or_an_error(robots):
    robots.execute(f"{ROBOT_RULES}; AQDT paper AS advisor; LEARN RULES FROM robots AS mine")
    draw, errors = random.Random(0), 0
    samples = [topic.example.replace("hider", "aq").split() for topic in LANGUAGE.topics.values()] + [
        ROBOT_RULES.split()
    ]
    words = [
        *(word for sample in samples for word in sample),
        *"()',;@{}\"",
        "-1",
        "1e999",
        "9" * 30,
        "\0",
        "é",
        "''",
        '""',
    ]
    for _ in range(300):
        text = list(draw.choice(samples))
        for _ in range(draw.randint(1, 2)):
            at = draw.randrange(len(text) + 1)
            text[at : at + draw.randrange(2)] = draw.sample(words, draw.randrange(2))
        try:
            robots.execute(" ".join(text))
        except inductdb.Error:
            errors += 1
    assert 100 < errors < 300
