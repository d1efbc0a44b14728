"""Rules to trees."""

import json

import pytest
from support import ROBOT_RULES, ROUNDS, column, generated, notices, one, predictions, record, refusal, table
from written import with_random_rules

from inductdb import limits


def root(db, clauses=""):
    db.execute(f"AQDT paper {clauses} AS tree")
    return one(db, "SELECT attribute FROM induct.nodes WHERE node = 1 ORDER BY version DESC LIMIT 1")


def scores(db, criterion):
    newest = "QUALIFY version = max(version) OVER ()"
    return dict(
        db.execute(
            f"SELECT attribute, score FROM induct.scores WHERE node = 1 AND criterion = '{criterion}' {newest}"
        ).rows
    )


@pytest.mark.parametrize(("mode", "nodes", "leaves"), [("COMPACT", 6, 4), ("NORMAL", 11, 8)])
def test_the_papers_robots(robots, mode, nodes, leaves):
    robots.execute(ROBOT_RULES)
    assert root(robots, f"MODE {mode}") == "head"
    assert robots.execute("SELECT count(*), count(*) - count(attribute) FROM induct.nodes").rows == [(nodes, leaves)]
    assert scores(robots, "disjointness") == {"head": 13, "body": 2}
    assert root(robots, "COSTS (head = 10)") == "body"


def test_monk_1_has_the_jacket_at_the_root(db):
    shapes = ["round", "square", "octagon"]
    generated(
        db,
        "t",
        36,
        f"{shapes}[i % 3 + 1] AS head, {shapes}[i // 3 % 3 + 1] AS body, ['red', 'a', 'b', 'c'][i // 9 + 1] AS jacket",
        "head = body OR jacket = 'red'",
    )
    equal = (f"IF head = '{each}' AND body = '{each}' THEN TRUE" for each in shapes)
    unequal = (f"IF head = '{each}' AND body <> '{each}' AND jacket <> 'red' THEN FALSE" for each in shapes)
    db.execute(f"CREATE RULES paper FOR t AS IF jacket = 'red' THEN TRUE ELSE {' ELSE '.join([*equal, *unequal])}")
    assert root(db) == "jacket"
    assert db.execute("SELECT count(attribute), count(*) - count(attribute) FROM induct.nodes").rows == [(5, 7)]


@pytest.fixture
def grid(db):
    """One row for each combination of a and b, with four values each, and d, with two."""
    generated(db, "t", 32, "i % 4 AS a, i // 4 % 4 AS b, i // 16 AS d", "if(a = 0, 'x', 'y')")
    return lambda rules: db.execute(f"CREATE RULES paper FOR t NOMINAL (a, b, d) AS {rules}")


def test_disjointness_alone_decides(db, grid):
    # On a the classes overlap, 2 + 2; on b they are apart, 3 + 3.
    grid("IF a IN (0, 1) AND b = 0 THEN 'x' ELSE IF a IN (1, 2) AND b = 1 THEN 'y'")
    assert root(db, "LEF (disjointness)") == "b"
    assert scores(db, "disjointness") == {"a": 4, "b": 6}
    assert root(db, "LEF (cost)") == "a"  # a tie goes to the earlier column


def test_cost_alone_decides_unless_within_its_tolerance(db, grid):
    grid("IF a IN (0, 1) AND b = 0 THEN 'x' ELSE IF a IN (1, 2) AND b = 1 THEN 'y'")
    assert root(db, "COSTS (a = 10, b = 12)") == "a"
    assert root(db, "COSTS (a = 10, b = 12) LEF (cost 0.19, disjointness)") == "a"
    assert root(db, "COSTS (a = 10, b = 12) LEF (cost 0.2, disjointness)") == "b"


def test_importance_alone_decides_and_follows_priors(db, grid):
    # The rules get 4, 3 and 3 rows right, and none takes rows from another.
    grid("IF a = 0 AND d = 0 THEN 'x' ELSE IF b = 0 AND d = 1 THEN 'y' ELSE IF b = 1 AND d = 1 THEN 'y'")
    lef = "COSTS (d = 2) LEF (cost, importance)"
    assert root(db, lef) == "b"
    assert scores(db, "importance") == {"a": 4, "b": 6}
    assert root(db, f"{lef} PRIORS ('x' = 0.5, 'y' = 0.5)") == "a"
    assert root(db, f"{lef} ON (FROM t WHERE b > 1)") == "a"
    # Now the later rules hold only where a is not 0, so they mention it too: 8 + 6 + 6 rows.
    grid("IF a = 0 THEN 'x' ELSE IF b = 0 THEN 'y' ELSE IF b = 1 THEN 'y'")
    assert (root(db, "LEF (importance)"), scores(db, "importance")) == ("a", {"a": 20, "b": 12})


def test_distribution_alone_decides(db, grid):
    # The rules get 4 and 12 rows right, and both mention both: 16 over four values, and over two.
    grid("IF a = 0 AND d = 0 THEN 'x' ELSE IF a <> 0 AND d = 1 THEN 'y'")
    assert root(db, "LEF (importance, distribution)") == "d"
    assert scores(db, "distribution") == {"a": 4, "d": 8}


def test_dominance_alone_decides(db, grid):
    # Multiplied out, the rules count 1, 2 and 3.
    grid("IF a = 0 AND d = 0 THEN 'x' ELSE IF a IN (1, 2) AND d = 0 THEN 'y' ELSE IF b IN (0, 1, 2) AND d = 1 THEN 'y'")
    assert root(db, "LEF (dominance)") == "d"
    assert scores(db, "dominance") == {"a": 3, "b": 3, "d": 6}


def test_without_an_attribute_a_leaf_gives_shares(robots):
    assert "not exact: without head" in notices(robots, f"{ROBOT_RULES}; AQDT paper WITHOUT (head) AS tree")
    assert "head" not in column(robots, "SELECT attribute FROM induct.nodes")
    assert "by the rules 'bad'" in str(robots.model("tree"))


def test_conversion_outlives_the_source(robots):
    assert "is gone" in notices(robots, f"{ROBOT_RULES}; DROP TABLE robots; AQDT paper AS m")
    assert predictions(robots, "(SELECT 'square' AS head, 'triangle' AS body)") == ["good"]


def test_a_tree_that_is_not_exact_says_so(db):
    generated(db, "t", 400, "u(i, 0) x, u(i, 1) y, u(i, 2) z", "floor(3 * x * y + 2 * z)::INT")
    result = db.execute("LEARN HIDER FROM t AS r; AQDT r MAX LEAVES 8 AS m")
    made = dict(zip(result.columns, result.rows[0], strict=True))
    assert "not exact" in result.notices[-1]
    assert made["size"] <= 8
    assert made["fidelity"] == one(db, "SELECT avg((predict.r(t) = predict.m(t))::INT) FROM t") < 1


@pytest.mark.parametrize("clause", ["", "WITHOUT (spare)"])
def test_a_tree_that_stops_at_the_depth_limit_says_so(db, clause):
    names = [f"b{at}" for at in range(limits.TREE_DEPTH + 1)]
    columns = ", ".join(f"i <> {at} AS {name}" for at, name in enumerate(names))
    generated(db, "t", len(names) + 1, f"{columns}, 1 AS spare", f"i = {len(names)}")
    all_true = " AND ".join(f"{name} = TRUE" for name in names)
    db.execute(f"CREATE RULES r FOR t AS IF {all_true} THEN TRUE ELSE IF spare = 1 THEN FALSE ELSE FALSE")
    [notice] = db.execute(f"AQDT r {clause} AS m").notices
    assert f"not exact, since that would take more than {limits.TREE_DEPTH} levels" in notice
    assert "MAX LEAVES" not in notice
    assert one(db, "SELECT options ->> 'exact' FROM induct.models WHERE name = 'm'") == "false"


def test_a_wrong_clause_is_named(robots):
    robots.execute(ROBOT_RULES)
    assert 'did you mean "dominance"' in refusal(robots, "AQDT paper LEF (dominanse)")
    assert 'did you mean "head"' in refusal(robots, "AQDT paper COSTS (haed = 2)")
    assert "this needs a tree" in refusal(robots, "CONVERT paper TO RULES")


@pytest.mark.parametrize("seed", range(15 * ROUNDS))
def test_an_exact_tree_gives_the_class_that_its_rules_give(db, seed):
    with_random_rules(db, seed)
    ruled = predictions(db, "probes", "r")
    db.execute(f"CREATE RULES again FOR t AS {db.model('r')}")
    assert predictions(db, "probes", "again") == ruled
    for mode in ("COMPACT", "NORMAL"):
        assert record(db, f"AQDT r MODE {mode} AS m")["fidelity"] == 1
        grown = predictions(db, "probes")
        assert [label for label, rule in zip(grown, ruled, strict=True) if rule is not None] == [
            each for each in ruled if each is not None
        ]
        db.execute("CONVERT m TO RULES AS back")
        assert predictions(db, "probes", "back") == grown
        if any(each is not None for each in ruled):
            db.execute(f"AQDT r MODE {mode} KEEP UNKNOWN AS m")
            assert predictions(db, "probes") == ruled


def test_the_criteria_see_a_rule_net_of_those_before_it(robots):
    robots.execute("LEARN RULES FROM robots USING hider AS paper")
    assert root(robots) == "head"
    assert scores(robots, "disjointness") == {"head": 13, "body": 2}
    assert record(robots, "AQDT paper")["size"] == 4
    assert record(robots, "AQDT paper MODE NORMAL LEGAL VALUES AS m")["size"] == 8
    odd = "(FROM (VALUES (NULL, 'round'), ('oval', 'round'), ('square', 'oval'), ('round', NULL)) v(head, body))"
    assert predictions(robots, odd) == [None, None, None, "good"]


def test_a_rule_that_earlier_ones_hide_adds_no_branch(db, grid):
    grid("IF a IN (0, 1) THEN 'x' ELSE IF a = 0 AND b = 1 THEN 'y' ELSE 'y'")
    assert (root(db, "COSTS (a = 9)"), one(db, "SELECT size FROM induct.models WHERE name = 'tree'")) == ("a", 2)


def test_legal_values_tells_of_the_rows_that_it_leaves_unknown(db):
    table(db, "t", "x, c", "1, 'a' / 2, 'b' / NULL, 'b' / 3, 'b'")
    result = db.execute("CREATE RULES r FOR t AS IF x <= 1 THEN 'a' ELSE 'b'; AQDT r LEGAL VALUES AS m")
    assert "under LEGAL VALUES" in result.notices[-1]
    assert (predictions(db, "t"), result.rows[0][result.columns.index("fidelity")]) == (["a", "b", None, "b"], 0.75)


def test_a_notice_counts_the_rows_that_a_tree_guesses(iris):
    iris.execute("CREATE RULES two FOR iris AS IF petal_length <= 2 THEN 'setosa'")
    assert "guesses for 100 rows that the rules leave unknown; KEEP UNKNOWN" in notices(iris, "AQDT two")
    assert notices(iris, "AQDT two KEEP UNKNOWN AS m") == ""
    assert record(iris, "TEST m ON iris")["unknown"] == 100


def test_empty_branches_fold_in_print_but_are_stored_and_exported(db):
    generated(db, "t", 60, "u(i, 0) x, u(i, 1) y, u(i, 2) z, u(i, 3) w", "x > y")
    rules = (
        f"IF x > 0.{at} AND y <= 0.{at + 1} AND z > 0.0{at} AND w < 0.9{at} THEN {at % 2 == 0}" for at in range(1, 7)
    )
    result = db.execute(f"CREATE RULES r FOR t AS {' ELSE '.join(rules)} ELSE FALSE; AQDT r AS m")
    leaves, empty = db.execute(
        "SELECT count(*), count(*) FILTER (correct + wrong = 0) FROM induct.nodes WHERE attribute IS NULL"
    ).rows[0]
    small = record(db, "AQDT r FIDELITY 1 AS small")["size"]
    assert f"no row reaches {empty} of the {leaves} leaves; FIDELITY 1 gives a tree with {small} " in result.notices[-1]
    assert result._text.count("→") == leaves - empty
    assert f"folded away: {empty} leaves" in result._text
    depth = result._text.split("DEPTH ")[1].split()[0]
    assert db.execute(f"SHOW MODEL m DEPTH {depth}")._text.count("→") == str(db.model("m")).count("→") == leaves


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_under_legal_values_a_tree_gives_its_rules_class_or_none_and_knows_if_it_is_exact(db, seed):
    with_random_rules(db, seed)
    is_exact = json.loads(record(db, "AQDT r LEGAL VALUES AS m")["options"])["exact"]
    pairs = set(zip(predictions(db, "probes", "r"), predictions(db, "probes"), strict=True))
    differences = {by_tree for by_rules, by_tree in pairs if by_rules not in (None, by_tree)}
    assert differences <= (set() if is_exact else {None})
