"""What is printed, stored, exported and run is one model, row for row."""

import math
import random
import re
import subprocess
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial

import numpy as np
import pytest
import runners
from contract import CLASS_LEARNERS
from support import ROUNDS, column
from written import with_random_rules

import inductdb
from inductdb.ees.evaluate import UNKNOWN, answers, predict
from inductdb.exporters.pmml import leaves_without_confidence
from inductdb.models import Attribute, Quantity
from inductdb.models.card_bins import is_single_column_line
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import literal, quoted
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import with_legal_values

COLUMNS = {
    "order": "DOUBLE",
    "2nd arm": "FLOAT",
    "a=b": "INTEGER",
    "größe": "VARCHAR",
    'say "hi"': "BOOLEAN",
    "rules": "DATE",
    "row": "TIMESTAMP",
    "math": "TIME",
    "__proto__": "DECIMAL(6,2)",
    "big": "BIGINT",
}
WORDS = ["red, dark", "6' arm", "a;b", "x AND y", "--", "two\nlines", "back\\slash", "${x}", "", "None"]
CLASSES = ["<5", "R&D", "</script>", "it's\n\\"]
NOON = datetime(2024, 2, 29, 12)
WRITTEN = r"""
    CREATE RULES written FOR training AS
    REQUIRES ("a=b", math)
    IF big = 9007199254740993 AND "a=b" <> 3 THEN '<5'
    ELSE IF "order" - 0.1 * "2nd arm" + "a=b" BETWEEN 2.3 AND 3.5 THEN 'R&D'
    ELSE IF ("größe" IN ('6'' arm', 'back\slash', '${x}', '') OR "größe" IS NULL) AND "2nd arm" <= 0.1 THEN '</script>'
    ELSE IF rules > DATE '2024-03-05' AND "row" <= TIMESTAMP '2024-02-29 12:00:03.5' THEN '<5'
    ELSE IF math >= TIME '09:00:05.25' AND "say ""hi""X" = TRUE AND "größe" NOT IN ('--', 'None') THEN 'R&D'
    ELSE IF __proto__ = 0.1 THEN '</script>'
    ELSE IF "order" + "2nd arm" IS NULL THEN 'R&D'
    ELSE IF ("order" < 0.30000000000000004 OR "order" IS NULL) AND "a=b" NOT IN (1, 2) THEN '<5'
    ELSE IF "order" >= 'inf' AND rules IS NOT NULL THEN '</script>'
""".replace('""X"', '"""')
RISK = f"TARGET c RISK {literal(CLASSES[3])}"
# The roles that each model's text is read back under.
ROLES = {
    "risk": RISK,
    "risk_tree": RISK,
    "quantity": "QUANTITY amount IGNORE (c)",
    "ranked": f'{RISK} ORDERED ("größe")',
    "rate": "QUANTITY claims PER years WEIGHTED BY w",
    "duration": f"{RISK} DURATION years HORIZON 2",
    "weighted": "TARGET c WEIGHTED BY w",
}
MODELS = [*CLASS_LEARNERS, "written", "hider_tree", "dq_tree", "written_tree", *ROLES]
RANKED = """
    IF "größe" BETWEEN '' AND 'None' THEN 0.1 ELSE IF "größe" <= 'red' THEN 1 ELSE IF "größe" > 'two' THEN 1e-7
"""
# The table that a model was made for, if that is not `training`.
SOURCES = {"ranked": "graded"} | dict.fromkeys(
    ["rate", "duration", "weighted", "product_card", "scale_card", "hazard_card"], "watched"
)
# The first rule has so few rows that an export withholds their weight.
THREE_RULES = """IF "order" < 0.006 THEN {} ELSE IF "a=b" > 2 THEN {} ELSE {}"""

# Its sums depend on the order of adding, and its numbers on being read as the nearest DOUBLE.
LINES = r"""
    REQUIRES ("2nd arm", "größe", "say ""hi""X", rules)
    START 0.1
    IF big = 9007199254740993 AND "a=b" <> 3 THEN ADD 0.2
    ADD 0.30000000000000004 PER "order" FROM -0.1 TO 0.7
    IF "order" - 0.1 * "2nd arm" + "a=b" BETWEEN 2.3 AND 3.5 THEN ADD -123.456789012345
    ADD -7 PER "a=b" FROM 1 TO 4
    IF ("größe" IN ('6'' arm', 'back\slash', '${x}', '') OR "größe" IS NULL) AND "2nd arm" <= 0.1 THEN ADD 1e-9
    ADD 1e-3 PER big FROM 9007199254740990 TO 9007199254740998
    IF rules > DATE '2024-03-05' AND "row" <= TIMESTAMP '2024-02-29 12:00:03.5' THEN ADD 3000
    ADD 33.3 PER __proto__ FROM 0.15 TO 0.85
    ADD -2.5 PER "2nd arm" FROM 0.1 TO 0.9
    IF "order" IS NULL THEN ADD -3000
    IF TRUE THEN ADD 0.7
""".replace('""X"', '"""')
CARDS = {
    "risk_card": RISK,
    "quantity_card": ROLES["quantity"],
    "written_risk_card": RISK,
    "written_quantity_card": ROLES["quantity"],
    "product_card": ROLES["rate"],
    "scale_card": f"{RISK} WEIGHTED BY w",
    "hazard_card": ROLES["duration"],
}
# The whole numbers would show a division without a remainder, and the large ones a power that underflows.
WRITTEN_CARDS = {
    "written_risk_card": LINES,
    "written_quantity_card": f"{LINES} AT LEAST -5",
    "product_card": """
        START 3 TIMES 0.97 PER "order" FROM -0.1 TO 0.7 TIMES 2 PER "a=b" FROM 0 TO 4 EXCEPT (3, 5)
        IF "a=b" = 3 THEN TIMES 1.25 IF "größe" = '--' AND "a=b" < 4 THEN TIMES 0.8 IF "order" IS NULL THEN TIMES 1e-90
    """,
    "scale_card": """
        REQUIRES ("a=b") SCALE 600 AT ODDS 50 PDO 15 START 540
        ADD 7 PER "a=b" FROM 0 TO 5 EXCEPT (2) IF "größe" = '--' THEN ADD -51 IF "order" IS NULL THEN ADD 13000
    """,
    "hazard_card": """
        START -7 ADD 9 PER "a=b" FROM 1 TO 4 IF "größe" = '--' THEN ADD 9000 IF "order" > 0.8 THEN ADD -9500
    """,
}


def _up_to_powers(model, values):
    """A sum is the same everywhere. Anything else passes through each system's own power function."""
    return runners.close_to(values) if model in CARDS and "quantity" not in model else values


def _row(draw):
    row = [
        draw.choice([round(draw.random(), 3)] * 30 + [math.inf, -math.inf, math.nan]),
        draw.choice([0.1, 0.2, round(draw.random(), 2)]),
        draw.randrange(6),
        draw.choice(WORDS),
        draw.random() < 0.5,
        date(2024, 3, 1) + timedelta(draw.randrange(10)),
        NOON + timedelta(seconds=draw.randrange(28) / 4),
        time(9, 0, draw.randrange(10), draw.choice([0, 250000])),
        Decimal(draw.randrange(20)) / 20,
        2**53 + draw.randrange(-2, 9),
    ]
    return [None if draw.random() < 0.05 else cell for cell in row]


def _class(x, y, whole, word, truth, day, moment, clock, *_):
    if x is not None and y is not None and x + 0.7 * y > 1.1:
        return CLASSES[0]
    if word in WORDS[:6:2] or (word is None and truth):
        return CLASSES[1]
    late = (day and day > date(2024, 3, 7)) or (moment and moment.second > 5) or (clock and clock.second > 8)
    return CLASSES[2] if late else CLASSES[3]


def _create(db, name, columns, rows):
    db.execute(f"CREATE TABLE {name} ({', '.join(f'{quoted(each)} {kind}' for each, kind in columns.items())})")
    spelt = (", ".join(literal(None if cell is None else str(cell)) for cell in row) for row in rows)
    db.execute(f"INSERT INTO {name} VALUES {', '.join(f'({row})' for row in spelt)}")


def _beside_thresholds(db, draw):
    """Rows on each threshold, and one step to either side."""
    for name, operands in db.execute("SELECT DISTINCT attribute, operands FROM induct.conditions ORDER BY ALL").rows:
        for operand in operands if name in ("order", "2nd arm", "a=b", "rules", "row", "math", "big") else ():
            value = Attribute(name, COLUMNS[name]).coerce(operand)
            value = round(value) if "INT" in COLUMNS[name] else value  # a slope's end may lie between whole numbers
            if isinstance(value, float):
                value = np.float32(value) if name == "2nd arm" else np.float64(value)
                near = [float(np.nextafter(value, type(value)(towards))) for towards in (-np.inf, value, np.inf)]
            else:
                step = {int: 1, date: timedelta(1), datetime: timedelta(microseconds=1)}.get(type(value))
                near = [value - step, value, value + step] if step else [value]
            for each in near * 3:
                yield [each if key == name else cell for key, cell in zip(COLUMNS, _row(draw), strict=True)]


@pytest.fixture(scope="module")
def db():
    draw = random.Random(0)
    with inductdb.connect() as db:
        rows = [_row(draw) for _ in range(500)]
        _create(db, "training", COLUMNS | {"c": "VARCHAR"}, [[*row, _class(*row)] for row in rows])
        for learner in CLASS_LEARNERS:
            db.execute(f"LEARN {learner} FROM training AS {learner}")
        db.execute(f"{WRITTEN}; AQDT hider; AQDT dq; AQDT written MAX LEAVES 200")
        db.execute(f"""
            LEARN RULES FROM training {RISK} AS risk; AQDT risk MAX LEAVES 200;
            CREATE TABLE graded AS SELECT chr(65 + "a=b") AS "größe", c FROM training;
            CREATE RULES ranked FOR graded {ROLES["ranked"]} AS {RANKED};
            ALTER TABLE training ADD COLUMN amount DOUBLE; UPDATE training SET amount = 1000 * length(c) - "a=b" / 7;
            LEARN RULES FROM training {ROLES["quantity"]} AS quantity;
            LEARN SCORECARD FROM training {RISK} IGNORE (amount) USING points(slopes = TRUE) AS risk_card;
            LEARN SCORECARD FROM training {ROLES["quantity"]} AS quantity_card;
            CREATE TABLE watched AS
            SELECT *, 1 + length(c) / 7 + coalesce("a=b", 0) AS w, 0.5 + rowid % 4 AS years, rowid % 3 AS claims
            FROM training""")
        for name, labels in [("rate", (2, 0.3, 1)), ("duration", (0.9, 0.3, 0.1)), ("weighted", CLASSES[:3])]:
            db.execute(f"CREATE RULES {name} FOR watched {ROLES[name]} AS {THREE_RULES.format(*map(literal, labels))}")
        for name, lines in WRITTEN_CARDS.items():
            db.execute(f"CREATE SCORECARD {name} FOR {SOURCES.get(name, 'training')} {CARDS[name]} AS {lines}")
        unseen = [[*row[:3], "Unseen", *row[4:]] for row in rows[:30]]
        probes = [*rows[:250], *unseen, *_beside_thresholds(db, draw), [None] * len(COLUMNS)]
        _create(db, "probes", {"n": "INTEGER"} | COLUMNS, [[n, *row] for n, row in enumerate(probes)])
        yield db


@pytest.fixture(scope="module")
def predicted(db):
    """A function that returns a column of PREDICT for a model. Every other form is compared with it, so it is kept."""
    return cache(partial(runners.by_predict, db))


@pytest.fixture(scope="module")
def postgres(psql):
    return partial(runners.by_postgres, psql=psql)


FORMS = ["scalar_macro", "table_macro", "text", "json", "python", "node", "duckdb", "sqlite", "postgres"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", MODELS)
def test_every_form_of_a_model_agrees(db, predicted, request, model, form):
    run = request.getfixturevalue(form) if form == "postgres" else getattr(runners, f"by_{form}")
    if form == "text":
        run = partial(run, roles=ROLES.get(model, "TARGET c"), source=SOURCES.get(model, "training"))
    expected = predicted(model)
    assert len(set(expected)) >= 3
    assert run(db, model) == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("card", CARDS)
def test_every_form_of_a_card_agrees(db, predicted, request, card, form):
    run = request.getfixturevalue(form) if form == "postgres" else getattr(runners, f"by_{form}")
    found = run(db, card, CARDS[card], SOURCES.get(card, "training")) if form == "text" else run(db, card)
    expected = predicted(card)
    assert len(set(expected)) >= 3
    assert found == _up_to_powers(card, expected)


EXPLAINED = {
    "written": ("confidence", "rule"),
    "hider_tree": ("confidence", "rule"),
    "risk_tree": ("rule",),
    "quantity": ("rule",),
    "written_risk_card": ("points", "reasons"),
    "quantity_card": ("points", "reasons"),
    "weighted": ("confidence",),
    "product_card": ("reasons",),
}


@pytest.mark.parametrize("form", ["duckdb", "sqlite", "postgres"])
@pytest.mark.parametrize("model", EXPLAINED)
def test_explain_gives_the_other_columns_of_predict(db, predicted, request, model, form):
    run = request.getfixturevalue(form) if form == "postgres" else getattr(runners, f"by_{form}")
    for name in EXPLAINED[model]:
        assert run(db, model, name) == predicted(model, name)


@pytest.mark.parametrize("model", EXPLAINED)
def test_explain_gives_the_names_and_types_of_predict(db, model):
    sql = runners.exported(db, model, "m.sql", "WITH (table = probes, explain = TRUE)")
    assert db.execute(f"DESCRIBE {sql}").rows == db.execute(f"DESCRIBE FROM (PREDICT probes USING {model})").rows


@pytest.mark.parametrize("run", [runners.by_python, runners.by_node])
@pytest.mark.parametrize("name", ["points", "reasons"])
def test_code_gives_the_points_and_reasons_of_a_card(db, predicted, run, name):
    for card in ("risk_card", "written_risk_card"):
        assert run(db, card, name) == predicted(card, name)
    for card in ("product_card", "scale_card") if name == "reasons" else ():
        assert run(db, card, name) == predicted(card, name)


def _for_pmml(db, name):
    """The model made again without its tests on numbers past 2^53, which PMML cannot say."""
    if name in CLASS_LEARNERS:
        if not any(test.is_exact for test in db.model(name)._stored.model.tests):
            return name
        db.execute(f"LEARN {name} FROM training TARGET c IGNORE (big, amount) AS inexact")
    elif name == "quantity_card":
        db.execute(f"LEARN SCORECARD FROM (SELECT * EXCLUDE (big) FROM training) {CARDS[name]} AS inexact")
    elif name.startswith("written"):
        made = (
            f"CREATE SCORECARD written FOR training {CARDS[name]} AS {WRITTEN_CARDS[name]}"
            if name in CARDS
            else WRITTEN
        )
        made = made.replace(" written ", " inexact ").replace("training AS", "training TARGET c AS")
        db.execute(made.replace("big = 9007199254740993", "big < 9007199254740991"))
    else:
        return name
    return "inexact"


@pytest.mark.parametrize("name", [each for each in (*MODELS, *CARDS) if each not in ("ranked", "written_tree")])
def test_pmml_agrees(db, name):
    model = _for_pmml(db, name)
    found, result = runners.by_pmml(db, model), db.execute(f"FROM (PREDICT probes USING {model}) ORDER BY n")
    expected = dict(zip(result.columns, map(list, zip(*result.rows, strict=True)), strict=True))
    assert len(set(expected["prediction"])) >= 3
    for added in ("prediction", "points") if name == "product_card" else ("prediction",):
        expected[added] = _up_to_powers(name, expected[added])
    left_out = ["confidence"] * bool(name not in CARDS and leaves_without_confidence(db.model(model)._stored.model))
    for added in result.columns[1 + len(COLUMNS) :]:
        assert found.get(added) == (None if added in left_out else expected[added])


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_random_rules_that_require_columns_agree_in_every_form(postgres, seed):
    with inductdb.connect() as db:
        with_random_rules(db, seed, requires=True)
        # The runners order the rows by n, so the rules get another name for theirs.
        rules = re.sub(r"\bn\b", "m", str(db.model("r")))
        db.execute(f"""
            ALTER TABLE probes RENAME n TO m;
            CREATE OR REPLACE TABLE probes AS SELECT *, row_number() OVER () AS n FROM probes;
            CREATE RULES rules FOR probes TARGET c AS {rules}
            ; AQDT rules AS tree""")
        for model in ("rules", "tree"):
            expected = runners.by_predict(db, model)
            assert None in expected
            for form in ("scalar_macro", "table_macro", "python", "node", "duckdb", "sqlite"):
                assert getattr(runners, f"by_{form}")(db, model) == expected
            assert postgres(db, model) == expected


def test_postgres_reads_unquoted_names_through_the_view_that_the_heading_advises(psql):
    with inductdb.connect() as db:
        db.execute("CREATE RULES m FOR (SELECT 1 AS Age, 'old' AS c) AS IF Age > 60 THEN 'old'")
        sql = runners.exported(db, "m", "m.sql", "WITH (dialect = postgres, table = people)")
    [renaming] = re.findall(r"^-- .*a view that has (.*)\.$", sql, re.MULTILINE)
    made = f"CREATE TEMP TABLE t AS SELECT 70 AS Age; CREATE TEMP VIEW people AS SELECT {renaming} FROM t"
    assert subprocess.check_output([*psql, "-c", made, "-f", "m.sql"], text=True) == "70|old\n"


@pytest.mark.parametrize("name", ["risk_card", "quantity_card", "product_card", "hazard_card"])
def test_a_card_gives_in_memory_what_it_gives_in_sql(db, name):
    card, engine = db.model(name)._stored.model, db._session.engine
    labelled = f"(SELECT *, predict.{name}(p) AS y FROM probes p WHERE big <= {2**53})"
    [(rows,)] = engine.run(f"SELECT count(*) FROM {labelled}")
    attributes = with_legal_values(engine, Selection(labelled), list(card.inputs.values()))
    dataset = load_dataset(engine, labelled, attributes, Quantity.of(Attribute("y", "DOUBLE"), rows, 0, 1), rows, 0)
    assert answers(card, dataset) == pytest.approx(dataset.y, rel=0, abs=1e-12)


@pytest.mark.parametrize("name", CLASS_LEARNERS)
def test_learners_see_what_sql_sees(db, name):
    model, engine = db.model(name)._stored.model, db._session.engine
    # Past 2^53 a learner cannot tell neighbours apart.
    labelled = f"(SELECT *, coalesce(predict.{name}(p), '?') AS c FROM probes p WHERE big <= {2**53})"
    target = model.target.with_classes(["?"])
    attributes = with_legal_values(engine, Selection(labelled), list(model.attributes))
    dataset = load_dataset(engine, labelled, attributes, target, 10**6, 0)
    found = predict(model, dataset)
    assert np.where(found == UNKNOWN, target.values.index("?"), found).tolist() == dataset.labels.tolist()


@pytest.mark.parametrize("name", ["risk_card", "written_risk_card"])
def test_each_row_is_in_one_bin_of_each_column_whatever_its_type(db, name):
    card = db.model(name)._stored.model
    writer = SqlWriter(card.inputs)
    for stepped in {line.columns for line in card.lines if is_single_column_line(line)}:
        bins = [bin_ for bin_ in card.bins if bin_.columns == stepped and not bin_.slope]
        taken = " + ".join(f"CAST(({writer.condition(bin_.tests)}) IS TRUE AS INTEGER)" for bin_ in bins)
        assert column(db, f"SELECT DISTINCT {taken} FROM probes WHERE {writer.condition(card.requirement)}") == [1]


def test_dq_stores_the_counts_that_its_printed_sums_select(db):
    assert column(db, "SELECT term FROM induct.conditions WHERE model = 'dq' AND attribute IS NULL")
    rules = db.execute(
        "SELECT condition, class, correct, wrong FROM induct.rules WHERE model = 'dq' ORDER BY rule"
    ).rows
    numbers = ", ".join(
        f"nullif({quoted(n)}::DOUBLE, 'nan') AS {quoted(n)}" for n in ("order", "2nd arm", "a=b", "__proto__")
    )
    left = f"SELECT * REPLACE ({numbers}) FROM training"
    for condition, label, *counts in rules:
        found = f"SELECT count(*) FILTER (c = ?), count(*) FILTER (c <> ?) FROM ({left}) WHERE {condition}"
        assert db.execute(found, [label, label]).rows == [tuple(counts)]
        left = f"FROM ({left}) WHERE ({condition}) IS NOT TRUE"


@pytest.fixture(scope="module")
def spark(db, spark_session, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("spark") / "probes.parquet")
    db.execute(f"COPY (SELECT * REPLACE (math::VARCHAR AS math) FROM probes) TO {literal(path)}")
    spark_session.read.parquet(path).createOrReplaceTempView("probes")
    return spark_session


@pytest.mark.spark
@pytest.mark.parametrize("model", [*MODELS, *CARDS])
def test_spark_agrees(db, spark, model):
    labels = [label for (label,) in spark.sql(runners.scoring(db, model, "spark")).collect()]
    expected = runners.by_predict(db, model)
    assert labels == _up_to_powers(model, expected)


@pytest.mark.spark
@pytest.mark.parametrize("model", EXPLAINED)
def test_spark_explains(db, spark, model):
    for name in EXPLAINED[model]:
        found = [each for (each,) in spark.sql(runners.scoring(db, model, "spark", name)).collect()]
        assert found == runners.by_predict(db, model, name)


@pytest.mark.spark
@pytest.mark.parametrize("ansi", [False, True])
def test_spark_stops_at_text_that_it_cannot_read(db, spark, ansi):
    db.execute("""CREATE RULES low FOR training TARGET c AS IF "order" < 2 THEN '<5' ELSE 'R&D'""")
    sql = runners.exported(db, "low", "m.sql", "WITH (dialect = spark, table = arrived)")
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.enabled", ansi)
    assert session.sql(f"WITH arrived AS (SELECT '1' AS `order`)\n{sql}").first().prediction == "<5"
    with pytest.raises(Exception, match="1,5"):
        session.sql(f"WITH arrived AS (SELECT '1,5' AS `order`)\n{sql}").collect()
