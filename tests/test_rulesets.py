"""Rulesets class by class, in which every rule is true when read alone."""

import re

import pytest
from runners import exported
from support import ROUNDS, refusal
from written import with_random_rules

from inductdb.sql_text import literal

SELECTOR = re.compile(r"(\(?)\[([^]]+?) (=|<>|<=|>=|<|>) ([^]]+)\](?: v \[[^]]+ = \?\]\))?")
NUMBERS = "(SELECT * REPLACE (nullif(x, 'nan') AS x) FROM probes)"


def as_sql(selectors):
    """A complex as SQL, by the manual's account of the notation."""
    tests = ["TRUE"]
    for or_missing, term, relation, values in SELECTOR.findall(selectors):
        words = [literal(each) if term == "k" else each for each in values.split(" v ")]
        if values == "?":
            test = f"{term} IS {'NOT ' * (relation == '<>')}NULL"
        elif ".." in values:
            test = f"{term} BETWEEN {values.replace('..', ' AND ')}"
        elif relation in ("=", "<>"):
            test = f"{term} {'NOT ' * (relation == '<>')}IN ({', '.join(words)})"
        else:
            test = f"{term} {relation} {values}"
        tests.append(f"({test} OR {term} IS NULL)" if or_missing else test)
    return f"({' AND '.join(tests)}) IS TRUE"


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_each_attributional_rules_counts_are_what_it_selects_alone(db, seed):
    with_random_rules(db, seed)
    db.execute(f"CREATE RULES m FOR probes AS {db.model('r')}\n; AQDT m KEEP UNKNOWN AS tree")
    for model in ("m", "tree"):
        text = exported(db, model, "m.txt", "WITH (notation = attributional)")
        rules = re.findall(r"^\[c = (\d)\] <= (.*?) : p = (\d+), n = (\d+)", text, re.MULTILINE | re.DOTALL)
        assert len(rules) == db.model(model)._stored.model.size
        assert [label for label, *_ in rules] == sorted(label for label, *_ in rules)
        db.execute(f"PREDICT {NUMBERS} USING m INTO predicted REPLACE")
        for label, body, p, n in rules:
            premise, *exceptions = map(as_sql, body.split("except"))
            selected = f"FROM predicted WHERE {' AND NOT '.join([premise, *exceptions])}"
            counted = db.execute(f"SELECT count(*) FILTER (c = {label}), count(*) FILTER (c <> {label}) {selected}")
            assert counted.rows == [(int(p), int(n))]
            assert db.execute(f"{selected} AND prediction <> {label}").rows == []


def test_hiders_robots_carry_their_exceptions(robots):
    robots.execute("LEARN RULES FROM robots USING hider AS m")
    rule = '["group" = bad] <= [body <> triangle]\n    except [head = pentagon v round] : p = 77, n = 0'
    assert rule in exported(robots, "m", "m.txt", "WITH (notation = attributional)")
    assert rule in robots.execute("SHOW MODEL m NOTATION attributional")._text
    sentence = "\"group\" is 'bad' if body is not 'triangle',\n  except if head is 'pentagon' or 'round'."
    assert sentence in exported(robots, "m", "m.txt", "WITH (notation = english)")
    assert dict(robots.execute("SHOW MODEL m NOTATION attributional").rows)["bad"] == rule
    robots.execute("CREATE SCORECARD card FOR robots RISK 'bad' AS START 0")
    assert "needs a rulefamily or a tree" in refusal(robots, "SHOW MODEL card NOTATION english")


def test_rulesets_and_the_graph_begin_with_the_required_columns(robots):
    robots.execute("CREATE RULES m FOR robots AS REQUIRES (head, body) IF head = 'round' THEN 'good' ELSE 'bad'")
    label, opening = robots.execute("SHOW MODEL m NOTATION attributional").rows[0]
    assert label is None
    assert opening.startswith('["group" = ?] <= [head = ?] v [body = ?]')
    assert opening in exported(robots, "m", "m.txt", "WITH (notation = attributional)")
    assert '"group" is unknown if head or body is missing.' in exported(
        robots, "m", "m.txt", "WITH (notation = english)"
    )
    graph = exported(robots, "m", "m.dot")
    assert 'required [label="head IS NOT NULL\\nbody IS NOT NULL"]' in graph
    assert all(arrow in graph for arrow in ('required -> n1 [label="yes"]', 'required -> unanswered [label="no"]'))
