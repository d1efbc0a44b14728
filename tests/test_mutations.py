"""Mutated statements and exported models raise nothing but our own error. INDUCTDB_MUTATIONS makes the runs longer."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, ROUNDS, generated

import inductdb
from inductdb.language.tokens import Kind, significant
from inductdb.models.kinds import TABLES, checksum

COLUMNS = """
    i % 20 AS x, u(i, 0) AS z, if(i % 9 = 0, NULL, 'k' || i % 4) AS k, ['low', 'high'][1 + i % 2] AS level,
    DATE '2024-01-01' + (i % 30)::INT AS day, i % 3 = 0 AS flag, 10 * x + i % 7 AS amount
"""
MAKING = [
    """CREATE RULES rules FOR t TARGET c IGNORE (amount) AS REQUIRES (x) IF x - 0.5 * z > 9 AND k IN ('k1', 'k2')
       THEN 'a' ELSE IF (day <= DATE '2024-01-09' OR day IS NULL) AND flag = TRUE THEN 'b' ELSE 'a'""",
    """CREATE RULES risk FOR t TARGET c RISK 'a' ORDERED (k, level ('low', 'high')) MONOTONE (x UP, level DOWN)
       AS IF x > 9 AND level <= 'low' THEN 0.9 ELSE IF k >= 'k2' THEN 0.5 ELSE 0.1""",
    """CREATE SCORECARD card FOR t QUANTITY amount ATTRIBUTES (x, k, z) MONOTONE (x UP) AS REQUIRES (x)
       START 3 ADD 10 PER x FROM 0 TO 19 IF k <> 'k1' AND z BETWEEN 0.1 AND 0.5 THEN ADD -2 AT LEAST 2""",
    "DISCRETIZE t TARGET c USING mdl(bins = 4) AS bands",
    "LEARN RULES FROM t IGNORE (amount) USING anneal(cuts = bands, weights = {'a': 2}, min_rows = 5) AS learned",
    "AQDT rules LEF (cost 0.1, importance) COSTS (x = 2) WITHOUT (flag) PRIORS ('a' = 0.5) MAX LEAVES 9 AS tree",
    "AQDT risk KEEP UNKNOWN MODE NORMAL ON t AS risk_tree",
    "CREATE RULES weighed FOR t TARGET c WEIGHTED BY z SPECIAL (x IN (0, 19)) AS IF x > 9 THEN 'a' ELSE 'b'",
    """CREATE SCORECARD rate FOR t QUANTITY amount PER z SPECIAL (x = 19) AS
       START 300 TIMES 1.1 PER x FROM 0 TO 18 EXCEPT (7) IF k = 'k1' THEN TIMES 0.5""",
    "CREATE RULES lasting FOR t TARGET c RISK 'a' DURATION z HORIZON 0.5 AS IF x > 9 THEN 0.5 ELSE 0.1",
    "CREATE SCORECARD scaled FOR t TARGET c RISK 'a' AS SCALE 600 AT ODDS 50 PDO 20 START 540 IF x > 9 THEN ADD -51",
]
MODELS = "rules", "risk", "card", "bands", "learned", "tree", "risk_tree", "weighed", "rate", "lasting", "scaled"
STATEMENTS = [
    *MAKING,
    "LEARN SCORECARD FROM t TARGET c RISK 'a' NOMINAL (x) USING points(budget = 3, slopes = TRUE, sample = 50) AS m",
    "LEARN TREE FROM (FROM t WHERE x > 2) TARGET c USING aqdt(rules = anneal(max_rules = 2), fidelity = 0.9) AS m",
    "CONVERT tree TO RULES AS m",
    "ALTER MODEL rules ADD RULE AT 1 IF k IS NULL THEN 'b' ON t AS m",
    "ALTER MODEL risk@1 SET ELSE 0.05 AS m",
    "ALTER MODEL learned DROP RULE 1 AS m",
    "ALTER MODEL card SET RULE 1 ADD 9 PER x FROM 1 TO 5 AS m",
    "ALTER MODEL tree SPLIT NODE 2 ON z > 0.5 AS m",
    "ALTER MODEL risk_tree PRUNE NODE 1 AS m",
    "REVISE risk ON t KEEP RULES (1, 2) AS m",
    "REVISE card@latest ON t KEEP ALL AS m",
    "PREDICT t USING rules PROBABILITIES INTO o REPLACE",
    "TEST rules, tree ON t RISK 'a' BY BAND",
    "TEST learned ON t WEIGHTS ('a' = 2) WEIGHTED BY z",
    "COMPARE anneal(max_rules = 2) ON t TARGET c FOLDS 2 REPEAT 1 SEED 3 BY FOLD",
    "APPLY bands TO t",
    "DRIFT risk ON t SINCE (FROM t LIMIT 30)",
    "DIFF rules, tree ON t",
    "RANK ATTRIBUTES FROM t QUANTITY amount",
    "SHOW ATTRIBUTES FROM t ORDERED (level ('low', 'high'))",
    "SPLIT t TARGET c INTO o, p HOLDOUT 0.3 SEED 1 REPLACE",
    "SHOW MODEL rules NOTATION english",
    "SHOW MODEL tree DEPTH 1",
    "DESCRIBE MODEL card",
    "APPROVE MODEL m NOTE 'fine'",
    "DROP MODEL IF EXISTS m@approved FORCE",
    "EXPORT MODEL risk TO 'm.sql' REPLACE WITH (dialect = sqlite, table = t, explain = TRUE)",
    "EXPORT MODEL card TO 'm.html' REPLACE WITH (test = t)",
    "FOR n IN (VALUES (1)) DO IF (SELECT $n > 0) THEN SHOW MODEL tree DEPTH $n; END IF; END FOR",
    "CREATE OR REPLACE SCOUT s(n) AS TEST $n ON t; END SCOUT",
    "RUN SCOUT s('rules')",
    "HELP anneal",
]
ODD_WORDS = {
    Kind.NUMBER: ["0", "-1", "0.5", "2", "7", "1e308", "1e-320", "9223372036854775808", "1" + "0" * 45],
    Kind.STRING: [
        "''",
        "'a'",
        "'A'",
        "'k1'",
        "'nan'",
        "'inf'",
        "'it''s'",
        "'2024-02-30'",
        "'{0}'",
        "'m.py'",
        "'m.pmml'",
    ],
    Kind.WORD: [*MODELS, "x", "z", "k", "level", "day", "flag", "amount", "c", '"a b"', "TRUE", "NULL", "$n"],
}
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    2,
    2**63,
    10**400,
    0.5,
    1e308,
    -0.5,
    0.0,
    "",
    "x",
    "k",
    "nan",
    "a'b",
    "\0",
    [],
    [None],
    ["x"],
    {},
]
ODD_VALUES += ["DATE", "BOOLEAN", "VARCHAR", "DOUBLE", "ENUM('z')", "IN", "PER", "tree", "up", {"x": "up"}, {"k": "up"}]
ODD_VALUES += [False, 2**62, "c", "z", "-1", "1e999", "TIME", "HUGEINT", "FLOAT", "IS NULL", "<", "scorecard", "risk"]
ODD_VALUES += ["weight", "exposure", "duration", "special", "rate", "times", "add", "scale", [0.0], [1e308, -1.0]]
USES = [
    "SHOW MODEL m",
    "DESCRIBE MODEL m",
    "PREDICT t USING m",
    "PREDICT t USING m PROBABILITIES",
    "SELECT predict.m(t) FROM t",
    "TEST m ON t BY RULE",
    "TEST m ON t",
    "APPLY m TO t",
    "DRIFT m ON t",
    "SHOW MODEL m NOTATION english",
    "AQDT m AS other",
    "AQDT m FIDELITY 0.9 AS other",
    "CONVERT m TO RULES AS other",
    "ALTER MODEL m DROP RULE 1 AS other",
    "ALTER MODEL m PRUNE NODE 1 AS other",
    "REVISE m ON t AS other",
    "LEARN RULES FROM t TARGET c USING anneal(cuts = m) AS other",
    *(f"EXPORT MODEL m TO 'm.{extension}' REPLACE" for extension in ("json", "sql", "py", "js", "pmml", "html", "dot")),
]


@pytest.fixture
def stocked(db):
    generated(db, "t", 120, COLUMNS, "if(x > 9 AND z > 0.1, 'a', 'b')")
    db.execute("; ".join(MAKING))
    return db


def attempt(db, statement, cause):
    try:
        db.execute(statement)
    except inductdb.Error:
        return False
    except Exception as error:
        raise AssertionError(f"{statement} raised {error!r}, after {cause}") from error
    return True


def mutated_statement(draw):
    tokens = list(significant(draw.choice(STATEMENTS)))
    words = [token.text for token in tokens]
    for _ in range(draw.randint(1, 2)):
        index, chance = draw.randrange(1, len(tokens)), draw.random()
        values = [at for at, token in enumerate(tokens) if token.kind in ODD_WORDS and not token.text.isupper()]
        if chance < 0.7:  # mostly one that still parses, so that it reaches the statement's own code
            index = draw.choice(values)
            words[index] = draw.choice(ODD_WORDS[tokens[index].kind if chance < 0.6 else draw.choice(list(ODD_WORDS))])
        elif chance < 0.85:
            words[index : index + 3] = [""] * len(words[index : index + 3])
        else:
            words[index] = draw.choice(list(significant(draw.choice(STATEMENTS)))).text
    return " ".join(words).replace("$ ", "$")


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_mutated_statement_raises_only_our_error(stocked, seed):
    draw = random.Random(seed)
    outcomes = [attempt(stocked, mutated_statement(draw), f"seed {seed}") for _ in range(150)]
    assert 0 < sum(outcomes) < len(outcomes)


def paths_in(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield from paths_in(child, (*path, key))


def mutated_document(document, draw):
    """The checksum is made to fit, as someone who edits a file on purpose would do."""
    document = copy.deepcopy(document)
    section = draw.choice(
        [key for key, value in document.items() for _ in range(1 + 4 * isinstance(value, list | dict))]
    )
    *parents, key = path = draw.choice(list(paths_in(document[section], (section,))))
    owner = document
    for parent in parents:
        owner = owner[parent]
    if draw.random() < 0.15:
        del owner[key]
        change = "deleted"
    else:
        alike = [value for value in ODD_VALUES if type(value) is type(owner[key])]  # these pass more of the checks
        change = owner[key] = draw.choice(alike if draw.random() < 0.7 else ODD_VALUES)
    with suppress(OverflowError):
        document["checksum"] = checksum({table: document.get(table, []) for table in TABLES})
    return document, f"{path} became {change!r:.40}"


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_mutated_model_raises_only_our_error_on_import_and_in_use(stocked, seed):
    for name in MODELS:
        stocked.execute(f"EXPORT MODEL {name} TO '{name}.json'")
    files = [*sorted(Path().glob("*.json")) * 3, *sorted((ROOT / "tests" / "frozen").rglob("*.json"))]
    draw, outcomes = random.Random(seed), []
    for _ in range(50):
        file = draw.choice(files)
        document, change = mutated_document(json.loads(file.read_text(encoding="utf-8")), draw)
        Path("mutated.txt").write_text(json.dumps(document))
        outcomes.append(attempt(stocked, "IMPORT MODEL 'mutated.txt' AS m", f"{file.name}: {change}"))
        for statement in draw.sample(USES, 6 if ROUNDS == 1 else len(USES)) if outcomes[-1] else ():
            attempt(stocked, statement, f"{file.name}: {change}")
    assert 0 < sum(outcomes) < len(outcomes)


@pytest.mark.parametrize(("table", "field", "value"), [("classes", "rows", 2), ("rules", "counts", [-1, 5])])
def test_counts_that_cannot_be_are_refused_or_left_out(stocked, table, field, value):
    stocked.execute("EXPORT MODEL rules TO 'm.json'; ALTER TABLE t RENAME TO u")
    document = json.loads(Path("m.json").read_text())
    document[table][0][field] = value
    document["checksum"] = checksum({name: document.get(name, []) for name in TABLES})
    Path("m.json").write_text(json.dumps(document))
    is_usable = attempt(stocked, "IMPORT MODEL 'm.json' AS m; EXPORT MODEL m TO 'm.html'; DRIFT m ON u", field)
    assert is_usable == (table == "classes")
