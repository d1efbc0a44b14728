"""Exported PMML in JPMML and pypmml, on what the agreement test's models lack."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from runners import by_pmml, by_predict, jpmml_results, pmml_results, pypmml_results
from support import notices, refusal, table
from written import with_random_rules

from inductdb.sql_text import literal


def with_probes(db, query):
    db.execute(f"CREATE OR REPLACE TABLE probes AS SELECT row_number() OVER () AS n, * FROM ({query})")


def assert_agrees(db, model, *names):
    found = by_pmml(db, model)
    for name in ("prediction", *names):
        assert found[name] == by_predict(db, model, name)


@pytest.mark.parametrize("seed", range(4))
def test_random_rules_and_their_trees_agree(db, seed):
    with_random_rules(db, seed, requires=seed > 1)
    db.execute("AQDT r KEEP UNKNOWN AS tree")
    rows = [dict(zip("xnk", row, strict=True)) for row in db.execute("SELECT x, n, k FROM probes").rows]
    for model in ("r", "tree"):
        results = pmml_results(db, model, rows)
        expected = db.execute(f"SELECT prediction, rule::VARCHAR FROM (PREDICT probes USING {model})").rows
        assert list(zip(results["prediction"], results["rule"], strict=True)) == expected


def test_confidence_is_given_unless_a_rule_has_none(db):
    table(db, "t", "x, c", "1, 'a' / 1, 'b' / 1, 'b' / 2, 'b' / 3, 'a'")
    with_probes(db, "SELECT range AS x FROM range(5)")
    rules = "CREATE RULES m FOR t TARGET c AS IF x = 1 THEN 'a' ELSE IF x = 2 THEN 'a'"
    assert notices(db, f"{rules}; EXPORT MODEL m TO 'm.pmml'") == ""
    assert by_predict(db, "m", "confidence") == [None, 1 / 3, 0, None, None]
    assert_agrees(db, "m", "confidence", "rule")
    db.execute(f"{rules} ELSE IF x = 4 THEN 'b'")
    assert "no confidence, since it cannot say that rule 3" in notices(db, "EXPORT MODEL m TO 'm.pmml' REPLACE")
    assert "confidence" not in by_pmml(db, "m")
    assert_agrees(db, "m", "rule")


def test_the_probabilities_of_weighted_classes_are_their_shares_of_the_weight(db):
    table(db, "t", "x, w, c", "1, 6, 'a' / 1, 1, 'b' / 1, 1, 'b'", times=5)
    db.execute("CREATE RULES m FOR t TARGET c WEIGHTED BY w AS IF x = 1 THEN 'a'; EXPORT MODEL m TO 'm.pmml'")
    classes = ElementTree.parse("m.pmml").iterfind(".//{*}ScoreDistribution")
    found = {each.get("value"): (each.get("recordCount"), each.get("probability")) for each in classes}
    assert found == {"a": ("5", "0.75"), "b": ("10", "0.25")}


def test_a_leaf_with_no_rows_has_the_confidence_of_its_rules(db):
    table(db, "t", "x, y, c", "1, 1, 'a' / 2, 1, 'b'")
    with_probes(db, "FROM range(4) a(x), range(4) b(y)")
    db.execute("""
        CREATE RULES r FOR t AS IF x <= 2 THEN 'a' ELSE IF y > 1 THEN 'b' ELSE IF y > 0 THEN 'c' ELSE 'b';
        AQDT r WITHOUT (y) AS m""")
    assert db.execute("FROM induct.nodes WHERE shares IS NOT NULL AND list_sum(counts) = 0").rows
    assert_agrees(db, "m", "confidence")


@pytest.mark.parametrize(
    "test",
    [
        "x >= 0",
        "x < 0",
        "x = 0",
        "x <> 0",
        "x IN (0, 'inf')",
        "x NOT IN (0, 1)",
        "x > '-inf'",
        "-x - y >= 0",
        "-x - y = 0",
        "x + y > 0",
        "x + y <> 0",
        "x + y IS NULL",
        "x + y IS NOT NULL",
        "(x - y < 0 OR x - y IS NULL)",
        "0 * x + y < 1",
    ],
)
def test_zeros_and_infinities_compare_as_in_sql(db, test):
    numbers = "unnest('[NULL, nan, -inf, -0.0, 0, 1, inf]'::DOUBLE[])"
    with_probes(db, f"SELECT *, 'a' AS c FROM {numbers} a(x), {numbers} b(y)")
    db.execute(f"CREATE RULES m FOR probes AS IF {test} THEN 'a' ELSE 'b'")
    assert_agrees(db, "m")


def test_text_stays_text(db):
    words = ["", " ", " a ", 'say "hi"', '"', "a\\", '\\"', "a\r\nb", "a\tb", "<&>]]>", "NaN", "1.0", "1", "\U0001f600"]
    table(db, "t", '"<k> & \'", c', " / ".join(f"{literal(each)}, {literal(each)}" for each in words), 3)
    with_probes(db, "FROM t UNION ALL VALUES (NULL, NULL), ('a', NULL)")
    rules = [f"""IF "<k> & '" IN ({word}, 'z') THEN {word}""" for word in map(literal, words)]
    others = [f"""IF "<k> & '" NOT IN ({", ".join(map(literal, each))}) THEN '1'""" for each in (words[:5], words[5:])]
    for written in (" ELSE ".join(rules), *others):
        db.execute(f"CREATE RULES m FOR t AS {written}")
        assert_agrees(db, "m")


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("DATE '2020-01-01'", "DATE '2020-01-02'"),
        ("TIME '09:00:00'", "TIME '09:00:00.000001'"),
        ("TIMESTAMP '2020-01-01'", "TIMESTAMP '2020-01-01 00:00:00.000001'"),
        ("FALSE", "TRUE"),
        ("-1", "7"),
        ("0.1::DOUBLE", "0.5::DOUBLE"),
    ],
)
def test_each_type_is_compared_exactly(db, low, high):
    with_probes(db, f"FROM (VALUES ({low}), ({high}), (NULL)) v(x), (VALUES (1), (2)) w(c)")
    low, high = (each.removesuffix("::DOUBLE") for each in (low, high))
    db.execute(f"""CREATE RULES m FOR probes AS
        IF x IN ({low}, {high}) AND x <> {low} THEN 2 ELSE IF x = {low} THEN 1""")
    assert_agrees(db, "m")


@pytest.mark.parametrize(
    ("value", "same", "unreadable"),
    [
        ("DATE '2020-01-02'", ["2020-01-02", "2020-01-02T10:00:00"], ["01/02/2020", "2020-13-02", 1577923200000]),
        ("TIMESTAMP '2020-01-02'", ["2020-01-02", "2020-01-02 00:00", "2020-01-02T00:00:00.0000009Z"], ["noon"]),
        ("TIME '09:00:00.5'", ["09:00:00.500"], ["9 am", "25:00"]),
        ("TRUE", [True, 1, "True", "yes"], ["on", 2]),
    ],
)
def test_a_date_or_a_boolean_that_cannot_be_parsed_gets_no_answer(db, value, same, unreadable):
    table(db, "t", "x, c", f"{value}, 'at'")
    db.execute(f"CREATE RULES m FOR t AS IF x = {value} THEN 'at' ELSE IF x IS NULL THEN 'missing' ELSE 'other'")
    found = pmml_results(db, "m", [{"x": each} for each in (*same, None, "", *unreadable)])["prediction"]
    assert found == ["at"] * len(same) + ["missing"] * 2 + [None] * len(unreadable)


def test_a_moment_with_a_zone_is_taken_in_utc(db):
    table(db, "t", "x, c", "TIMESTAMPTZ '2020-01-01 00:00:00+00', 'a'")
    db.execute("CREATE RULES m FOR t AS IF x >= TIMESTAMPTZ '2020-01-01 01:00:00+01' THEN 'late' ELSE 'early'")
    rows = [{"x": "2020-01-01T00:00:00"}, {"x": "2019-12-31T23:59:59"}]
    assert pmml_results(db, "m", rows)["prediction"] == ["late", "early"]
    assert pmml_results(db, "m", [{"x": "2020-01-01T00:30:00+01:00"}])["prediction"] == [None]


@pytest.mark.parametrize(
    ("label", "answer"),
    [
        ("TRUE", True),
        ("-7", -7),
        ("0.1", 0.1),
        ("9007199254740993", "9007199254740993"),
        ("DATE '2020-01-02'", "2020-01-02"),
    ],
)
def test_a_class_keeps_its_type_if_it_is_a_truth_or_a_number_that_fits(db, label, answer):
    table(db, "t", "x, c", f"1, {label}")
    db.execute(f"CREATE RULES m FOR t TARGET c AS IF x = 1 THEN {label}")
    [found] = pmml_results(db, "m", [{"x": 1}])["prediction"]
    assert (found, type(found)) == (answer, type(answer))


def test_a_result_gives_way_to_a_column_of_its_name(db):
    table(db, "t", "prediction, rule", "1, 'a' / 2, 'b'")
    db.execute("CREATE RULES m FOR t AS IF prediction = 1 THEN 'a' ELSE 'b'")
    results = pmml_results(db, "m", [{"prediction": 2}])
    assert (results["prediction_1"], results["rule_1"]) == (["b"], ["2"])


def test_a_characteristic_names_one_field(db):
    with_probes(
        db, "SELECT *, x AS y FROM range(3) a(x), unnest(['a', '<&]]>\r', NULL]) b(k), unnest([TRUE, NULL]) c(b)"
    )
    db.execute("""CREATE SCORECARD m FOR probes QUANTITY y AS START 1
        IF x > 0 AND k = '<&]]>\r' THEN ADD 2  IF k <> 'a' AND (b = FALSE OR b IS NULL) THEN ADD 4
        IF x NOT IN (0, 1) AND k IS NULL THEN ADD 8  IF x < 2 THEN ADD 16""")
    assert_agrees(db, "m", "points", "reasons")
    for characteristic in ElementTree.parse("m.pmml").iterfind(".//{*}Characteristic"):
        assert len({each.get("field") for each in characteristic.iter()} - {None}) <= 1


def test_the_constants_of_a_long_file_are_read_whole(db):
    with_probes(db, "SELECT range AS x, range AS y, 'value ' || range AS k FROM range(60)")
    values = ", ".join(f"'value {each}'" for each in range(7, 1500))
    slopes = " ".join(f"ADD {1 / each!r} PER x FROM {each / 7!r} TO {each + 0.1}" for each in range(1, 60))
    db.execute(f"CREATE SCORECARD m FOR probes QUANTITY y AS START 0 IF k IN ({values}) THEN ADD 1 {slopes}")
    assert_agrees(db, "m", "points", "reasons")


@pytest.mark.parametrize(
    "made",
    [
        "RULES m FOR t TARGET c AS REQUIRES (x, k, b) IF x > 5 THEN 1 ELSE 2",
        "SCORECARD m FOR t QUANTITY c AS REQUIRES (x, k, b) START 1 IF k IS NULL THEN ADD 1 IF TRUE THEN ADD 1",
    ],
)
def test_a_required_field_that_is_absent_gets_no_answer(db, made):
    table(db, "t", "x, k, b, c", "1, 'a', TRUE, 1 / 9, 'b', FALSE, 2")
    db.execute(f"CREATE {made}")
    row = {"x": 1, "k": "a", "b": False}
    assert pmml_results(db, "m", [row])["prediction"] == [2]
    for absent in row:
        results = pmml_results(db, "m", [{name: cell for name, cell in row.items() if name != absent}])
        assert results == {"prediction": [None]} | {name: [None] for name in results}


@pytest.mark.parametrize(
    ("known", "cell"), [("007", 7), ("007", 7.0), ("1", 1.0), ("yes", True), ("2.50", 2.5), ("12345678", 12345678.0)]
)
def test_a_number_that_may_have_been_other_text_is_invalid(db, known, cell):
    table(db, "t", "x, c", f"'{known}', 'known'")
    db.execute(f"CREATE RULES m FOR t AS IF x = '{known}' THEN 'known' ELSE 'other'")
    assert pmml_results(db, "m", [{"x": known}, {"x": 8}])["prediction"] == ["known", "other"]
    assert pypmml_results(db, "m", [{"x": cell}])["prediction"] == [None]
    with pytest.raises(ValueError, match='"x"'):
        jpmml_results(db, "m", [{"x": cell}])


def test_of_equal_reasons_the_earlier_comes_first(db):
    names = ["x", '"<&]]>"', '"1"', "none", '"two\nlines"']
    with_probes(db, f"SELECT {', '.join(f'range AS {name}' for name in names)}, range AS y FROM range(8)")
    lines = " ".join(f"IF {name} > {5 - at} THEN ADD {2 if at == 1 else 1}" for at, name in enumerate(names))
    db.execute(f"CREATE SCORECARD m FOR probes QUANTITY y AS START 5 IF x < 3 THEN ADD 0 {lines}")
    assert by_predict(db, "m", "reasons")[-1] == ["<&]]>", "x", "1", "none"]
    assert_agrees(db, "m", "points", "reasons")


@pytest.mark.parametrize(
    "made",
    [
        "CREATE SCORECARD m FOR probes QUANTITY y AS START 5",
        "CREATE RULES m FOR probes AS IF TRUE THEN 1",
        "CREATE RULES r FOR probes AS IF TRUE THEN 1; AQDT r AS m",
    ],
)
def test_a_model_with_no_tests_runs(db, made):
    with_probes(db, "SELECT range AS x, range AS y FROM range(3)")
    db.execute(made)
    assert_agrees(db, "m")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("IF x = 9007199254740993 THEN 'a'", "cannot say x = 9007199254740993"),
        ("IF k < 'C' THEN 'a'", "cannot say k < 'C'"),
        ("IF k = 'bell\a' THEN 'a'", "U+0007, as in 'bell\\x07'"),
        ("IF x = 1 THEN 'bell\a'", "U+0007"),
    ],
)
def test_what_pmml_cannot_say_is_refused_by_name(db, rules, message):
    table(db, "t", "x, k, c", "1::BIGINT, 'A', 'a' / 2, 'G', 'b'")
    db.execute(f"CREATE RULES m FOR t ORDERED (k) AS {rules}")
    assert message in refusal(db, "EXPORT MODEL m TO 'm.pmml'")
    assert not list(Path().iterdir())
