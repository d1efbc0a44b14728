"""Learning from related tables: links, the search for terms, and models that carry their links."""

import json
import runpy
from datetime import date
from pathlib import Path

import pytest
from support import UNIFORM, column, notices, one, predictions, record, refusal

import inductdb
from inductdb.learners import term_selection
from inductdb.statements import learn

ROLES = "TARGET churn RISK TRUE KEY (customer_id) ASOF as_of RELATED (shop.customers, shop.orders, shop.tickets)"
HISTORY = """
    SNAPSHOTS (SELECT customer_id FROM shop.customers) RELATED (shop.orders) EVERY 180 DAYS
    OUTCOME count(orders WITHIN 120 DAYS) = 0 AS churn INTO history
"""
WRITTEN = f"""
    CREATE SCORECARD m FOR history {ROLES} AS START 0
    IF count(orders WHERE channel = 'web' WITHIN 90 DAYS) > 1 AND customers.country = 'France' THEN ADD -15
    ADD 0.2 PER days_since_last(orders) FROM 0 TO 200
"""


@pytest.fixture
def history(shop):
    shop.execute(HISTORY)
    return shop


@pytest.fixture
def tiny(db):
    db.execute("""
        CREATE TABLE s AS SELECT i AS customer_id, DATE '2024-03-01' AS as_of, i % 2 AS y FROM range(4) r(i);
        CREATE TABLE orders AS SELECT i AS order_id, i % 3 AS customer_id, DATE '2024-02-27' + i::INT AS day, i AS total
        FROM range(6) r(i)
    """)
    return db


def terms(db, model="m"):
    return set(column(db, f"SELECT attribute FROM induct.conditions WHERE model = '{model}'"))


def rule_on(term, related, as_of="ASOF as_of"):
    return f"CREATE RULES m FOR s TARGET y {as_of} RELATED ({related}) AS IF {term} > 0 THEN 1 ELSE 0"


# Links


@pytest.mark.parametrize(
    ("change", "related", "complaint"),
    [
        ("ALTER TABLE orders ADD shipped DATE", "orders", "write TIME day or TIME shipped, or TIME NONE"),
        ("ALTER TABLE orders DROP day", "orders", "unclear when each row of orders became known"),
        ("ALTER TABLE orders ALTER day TYPE VARCHAR", "orders TIME day", "TIME takes a date or a timestamp"),
        ("ALTER TABLE orders ALTER day TYPE TIMESTAMPTZ", "orders", "day has a time zone and as_of has none"),
        ("ALTER TABLE s ADD order_id INT", "orders", "ON (customer_id = customer_id) and ON (order_id = order_id)"),
        ("ALTER TABLE orders RENAME customer_id TO who", "orders", "unclear how orders joins s"),
        ("ALTER TABLE orders ALTER customer_id TYPE VARCHAR", "orders", "so they cannot be joined"),
        ("UPDATE s SET as_of = NULL WHERE y = 1", "orders", "as_of has no date in 2 rows"),
        ("", "orders, orders", "two links are named orders"),
        ("", "orders OF lines", "OF must name a link that stands before"),
        ("", "order", 'no table "order"; did you mean "orders"?'),
        ("", "orders IGNORE (total)", "total is under the IGNORE of orders"),
        ('CREATE VIEW "o.csv" AS FROM orders', '"o.csv" AS orders', "is named like a file"),
        (
            "",
            "orders, orders AS b OF orders USING (order_id), orders AS c OF b USING (order_id), "
            "orders AS d OF c USING (order_id)",
            "links go at most 3 deep",
        ),
    ],
)
def test_an_unclear_link_is_refused(tiny, change, related, complaint):
    assert complaint in refusal(tiny, f"{change}; {rule_on('sum(orders.total)', related)}")


def test_dates_without_asof_need_time_none(tiny):
    assert "name the source's own date with ASOF" in refusal(tiny, rule_on("count(orders)", "orders", ""))
    tiny.execute(rule_on("count(orders)", "orders TIME NONE", ""))
    assert column(tiny, 'SELECT "count(orders)" FROM (APPLY m TO s)') == [2, 2, 2, 0]


def test_a_link_follows_a_foreign_key(db):
    db.execute("""
        CREATE TABLE s (id INT PRIMARY KEY, y INT); INSERT INTO s VALUES (1, 0), (2, 1);
        CREATE TABLE orders (id INT, buyer INT REFERENCES s (id)); INSERT INTO orders VALUES (1, 2), (2, 2)
    """)
    db.execute(rule_on("count(orders)", "orders", ""))
    assert predictions(db, "s") == [0, 1]


@pytest.mark.parametrize(
    ("term", "complaint"),
    [
        ("orders.total", "has many rows for a source row"),
        ("median(orders.total)", "there is no function median"),
        ("share(orders)", "share takes a link and a WHERE"),
        ("sum(orders.day)", "sum takes numbers"),
        ("count(orders WITHIN 0 DAYS)", "a window is 1 to"),
        ("count(lines)", 'no link "lines"; the links are orders'),
        ("count(orders WHERE total = '3')", "write this term as count(orders WHERE total = 3)"),
        ("customer_id", "is not among the attributes"),
    ],
)
def test_a_term_without_meaning_is_refused(tiny, term, complaint):
    assert complaint in refusal(tiny, rule_on(term, "orders"))


def test_a_join_that_would_explode_is_refused_before_it_runs(db):
    rows = "SELECT i % 2 AS shop_id, TIMESTAMP '2024-01-01' + to_minutes(i) AS {}, i % 3 AS y FROM range(100000) r(i)"
    db.execute(f"CREATE TABLE s AS {rows.format('as_of')}; CREATE TABLE sales AS {rows.format('sold')}")
    message = refusal(db, "LEARN RULES FROM s TARGET y ASOF as_of RELATED (sales)")
    assert "the link sales would make up to 5,000,000,000 pairs" in message


@pytest.fixture
def refunds(db):
    """Every refund comes after the as-of date, and only the rows with y = 1 have any."""
    db.execute("""
        CREATE TABLE s AS SELECT i AS customer_id, DATE '2024-06-01' AS as_of, i % 2 AS y FROM range(200) r(i);
        CREATE TABLE orders AS SELECT 3 * customer_id + n AS order_id, customer_id, as_of - 1 - n::INT AS day
        FROM s, range(3) r(n);
        CREATE TABLE refunds AS SELECT order_id, as_of + 15 AS refunded, 10 AS amount
        FROM orders JOIN s USING (customer_id) WHERE y = 1;
        CREATE TABLE quits AS SELECT customer_id, as_of + 20 AS quit, as_of + 50 AS ends FROM s WHERE y = 1
    """)
    return db


def test_a_child_with_one_row_for_each_parent_has_its_own_time(refunds):
    refunds.execute(rule_on("sum(refunds.amount)", "orders, refunds OF orders"))
    assert set(predictions(refunds, "s")) == {0}


@pytest.mark.parametrize(
    ("change", "related", "complaint"),
    [
        ("", "orders, quits", "so it could tell the future; write TIME quit or TIME ends"),
        ("ALTER TABLE refunds ALTER refunded TYPE VARCHAR", "orders, refunds OF orders", "dates as text, in refunded"),
        (
            "ALTER TABLE quits DROP ends; INSERT INTO quits FROM quits LIMIT 1",
            "orders, quits",
            "quits has one row for each (customer_id), except for 1 of them such as (1)",
        ),
    ],
)
def test_a_link_that_could_tell_the_future_is_refused(refunds, change, related, complaint):
    assert complaint in refusal(refunds, f"{change}; {rule_on('count(orders)', related)}")


def test_a_late_row_that_everyone_has_is_pointed_out(refunds):
    refunds.execute("CREATE TABLE plans AS SELECT customer_id, as_of + 1 AS leaves FROM s")
    assert "seen all the same; write TIME leaves" in notices(refunds, rule_on("count(orders)", "orders, plans"))
    assert notices(refunds, rule_on("count(orders)", "orders, plans TIME NONE")).count("TIME") == 0


def test_a_guessed_join_must_not_bypass_the_key(tiny):
    tiny.execute("ALTER TABLE s ADD account INT")
    script = rule_on("count(orders)", "orders", "KEY (account) ASOF as_of")
    assert "would be joined on (customer_id), which is not the KEY" in refusal(tiny, script)


@pytest.mark.parametrize(
    ("change", "remark"),
    [
        ("UPDATE orders SET day = NULL WHERE total < 2", "orders has no day in 2 of its 6 rows"),
        ("UPDATE s SET customer_id = NULL WHERE y = 1", "customer_id is missing in 2 rows"),
        (
            "ALTER TABLE s ALTER customer_id TYPE VARCHAR USING 'c' || customer_id; "
            "ALTER TABLE orders ALTER customer_id TYPE VARCHAR USING 'C' || customer_id",
            "customer_id 'c0' does not match 'C0' in orders",
        ),
    ],
)
def test_rows_that_go_unseen_are_pointed_out(tiny, change, remark):
    tiny.execute(change)
    assert remark in notices(tiny, rule_on("count(orders)", "orders"))


def test_a_trend_on_a_date_must_name_its_age(tiny):
    script = "ALTER TABLE s ADD joined DATE; LEARN RULES FROM s TARGET y RISK 1 ASOF as_of MONOTONE (joined UP)"
    assert "write days_since(joined) here" in refusal(tiny, script)


def test_a_mean_of_tiny_values_keeps_its_digits(tiny):
    tiny.execute(f"ALTER TABLE orders ADD dose DOUBLE DEFAULT 2e-13; {rule_on('avg(orders.dose)', 'orders')}")
    assert column(tiny, 'SELECT "avg(orders.dose)" FROM (APPLY m TO s)')[0] == 2e-13


# The search


def test_a_card_has_few_plain_terms_and_finds_the_causes(history):
    history.execute(f"LEARN SCORECARD FROM history {ROLES} AS m")
    assert "days_since_last(orders)" in terms(history)
    assert any("topic = 'delivery'" in term for term in terms(history))
    assert len(terms(history)) <= 6
    assert one(history, "SELECT auc FROM (TEST m ON history)") > 0.88


def test_a_term_that_is_only_tested_for_being_missing_becomes_a_count(history, monkeypatch):
    history.execute(f"LEARN SCORECARD FROM history {ROLES} USING points(budget = 4) AS m")
    assert "IF count(tickets WHERE topic = 'delivery') > 0" in str(history.model("m"))
    assert "NULL" not in str(history.model("m"))
    monkeypatch.setattr(learn, "with_counts_for_presence", lambda model, roles, *others: (model, roles.source))
    history.execute(f"LEARN SCORECARD FROM history {ROLES} USING points(budget = 4) AS as_learned")
    assert "IS NOT NULL" in str(history.model("as_learned"))
    assert predictions(history, "history") == predictions(history, "history", "as_learned")


def test_a_shuffled_target_gives_start_alone(history):
    history.execute(f"{UNIFORM}; UPDATE history SET churn = u(customer_id, as_of) < 0.3")
    assert record(history, f"LEARN SCORECARD FROM history {ROLES}")["conditions"] == 0


def test_an_entitys_rows_are_not_independent_evidence(shop):
    shop.execute(f"""
        {UNIFORM}; CREATE TABLE history AS
        SELECT customer_id, DATE '2025-12-01' + i::INT AS as_of, u(customer_id, 'luck') < 0.5 AS churn
        FROM shop.customers, range(25) r(i) WHERE customer_id <= 100
    """)
    assert record(shop, f"LEARN SCORECARD FROM history {ROLES}")["conditions"] == 0


def test_identifiers_are_only_counted(history):
    names = column(history, f"SELECT attribute FROM (RANK ATTRIBUTES FROM history {ROLES})")
    assert "sum(orders.total WITHIN 90 DAYS)" in names
    assert [name for name in names if "_id" in name and not name.startswith("count")] == []


def test_a_long_table_is_aggregated_by_its_filter(db):
    db.execute(f"""
        {UNIFORM};
        CREATE TABLE labs AS SELECT i % 600 AS patient_id, DATE '2024-01-01' + (i // 12000)::INT AS day,
            'test ' || i // 600 % 20 AS test, u(i, 'value') AS value FROM range(36000) r(i);
        CREATE TABLE s AS SELECT patient_id, DATE '2024-02-01' AS as_of, value > 0.7 AS y FROM labs
            WHERE test = 'test 17' AND day = '2024-01-03';
        LEARN TREE FROM s TARGET y ASOF as_of RELATED (labs) AS m
    """)
    assert "last(labs.value WHERE test = 'test 17') <= 0.7" in str(db.model("m"))


def test_attributes_names_the_terms_and_ignore_bars_one(history):
    history.execute(f"LEARN RULES FROM history {ROLES} ATTRIBUTES (count(orders WITHIN 45 DAYS)) AS m")
    assert terms(history) == {"count(orders WITHIN 45 DAYS)"}
    history.execute(f"LEARN RULES FROM history {ROLES} IGNORE (days_since_last(orders)) AS other")
    assert "days_since_last(orders)" not in terms(history, "other")


def test_a_date_under_attributes_does_not_stop_the_search(history):
    history.execute("ALTER TABLE history ADD called DATE DEFAULT '2024-01-01'")
    assert "days_since_last(orders)" in column(history, f"SHOW ATTRIBUTES FROM history {ROLES} ATTRIBUTES (called)")


def test_the_search_avoids_times_of_updates_and_means_of_codes(history):
    history.execute("""
        ALTER TABLE shop.orders ADD updated_at TIMESTAMP;
        UPDATE shop.orders SET updated_at = ordered_at + INTERVAL 40 DAYS, total = if(order_id % 9 = 0, -999, total)
    """)
    result = history.execute(
        "RANK ATTRIBUTES FROM history TARGET churn ASOF as_of RELATED (shop.orders TIME ordered_at)"
    )
    names = " ".join(name for name, *_ in result.rows)
    assert "max(orders.total)" in names
    assert not any(text in names for text in ("updated_at", "avg(", "sum("))
    assert "took total = -999 in orders for a code" in " ".join(result.notices)


def test_a_column_with_a_candidates_name_is_an_ordinary_attribute(history):
    history.execute("""ALTER TABLE history ADD "customers.country" VARCHAR DEFAULT 'mine'""")
    assert record(history, f"LEARN RULES FROM history {ROLES}")["conditions"] > 0


def test_compare_chooses_terms_inside_each_fold(history, monkeypatch):
    sizes, choose = [], term_selection.chosen_terms
    monkeypatch.setattr(
        term_selection, "chosen_terms", lambda dataset, *others: sizes.append(len(dataset)) or choose(dataset, *others)
    )
    assert one(history, f"SELECT auc FROM (COMPARE points ON history {ROLES} FOLDS 2)") > 0.85
    assert len(sizes) == 2
    assert sum(sizes) == one(history, "SELECT count(*) FROM history")


def test_patterns_use_related_terms(history):
    assert "days_since_last(orders)" in column(history, f"PATTERNS history {ROLES} TOP 2")[0]


# KEY


def test_split_keeps_each_key_on_one_side(history):
    history.execute("SPLIT history TARGET churn KEY (customer_id) INTO a, b")
    assert one(history, "SELECT count(*) FROM a JOIN b USING (customer_id)") == 0
    assert one(history, "SELECT (SELECT count(*) FROM b) / count(*) FROM history") == pytest.approx(0.3, abs=0.03)


def test_folds_keep_each_key_together(db):
    db.execute(
        f"{UNIFORM}; CREATE TABLE t AS SELECT i % 100 AS k, u(k, 'x') AS x, u(k, 'y') < 0.5 AS y FROM range(1000) r(i)"
    )
    compare = "SELECT error FROM (COMPARE c45 ON t TARGET y {} FOLDS 5)"
    assert one(db, compare.format("KEY (k)")) > 2 * one(db, compare.format("IGNORE (k)"))


# Models that carry their links


@pytest.mark.parametrize("kind", ["SCORECARD", "RULES"])
def test_a_learned_model_parses_back_and_survives_json(history, kind):
    history.execute(
        f"LEARN {kind} FROM history {ROLES} AS m; EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS back"
    )
    history.execute(f"CREATE {kind} pasted FOR history {ROLES} AS {history.model('m')}")
    expected = predictions(history, "history")
    assert predictions(history, "history", "pasted") == predictions(history, "history", "back") == expected


def test_a_model_is_edited_revised_converted_and_watched(history):
    history.execute(f"LEARN RULES FROM history {ROLES} AS m")
    history.execute("ALTER MODEL m ADD RULE AT 1 IF max(orders.total WITHIN 12 HOURS) > 0 THEN 0.01")
    history.execute("REVISE m ON history KEEP RULES (1); AQDT m AS tree")
    assert "max(orders.total WITHIN 12 HOURS) > 0" in str(history.model("m"))
    assert history.execute("DIFF m, tree ON history").rows == []
    assert set(column(history, "SELECT drifted FROM (DRIFT m ON history)")) == {False}
    later = "(SELECT customer_id, DATE '2026-09-01' AS as_of FROM shop.customers)"
    assert one(history, f"SELECT drifted FROM (DRIFT m ON {later}) WHERE name = 'days_since_last(orders)'")


def test_predict_keeps_the_rows_and_adds_no_terms(history):
    history.execute(WRITTEN)
    result = history.execute("PREDICT history USING m")
    assert result.columns == ["customer_id", "as_of", "churn", "prediction", "points", "reasons"]
    assert [row[:3] for row in result.rows] == history.execute("FROM history").rows


def test_a_stale_column_with_a_terms_name_is_computed_again(history):
    history.execute(f"""{WRITTEN}; APPLY m TO history INTO applied; UPDATE applied SET "days_since_last(orders)" = 0""")
    assert predictions(history, "applied") == predictions(history, "history")
    assert one(history, 'SELECT max("days_since_last(orders)") FROM (PREDICT applied USING m)') == 0


def test_diff_computes_each_models_own_terms(tiny):
    tiny.execute(f"CREATE VIEW few AS FROM orders WHERE total > 0; {rule_on('count(orders)', 'orders')}")
    tiny.execute(rule_on("count(orders)", "few AS orders"))
    assert one(tiny, 'SELECT sum("rows") FROM (DIFF m@1, m@2 ON s)') == 1


def test_a_with_clause_cannot_hide_a_linked_table(tiny):
    tiny.execute(rule_on("count(orders)", "orders"))
    assert "would hide the table" in refusal(tiny, "WITH orders AS (FROM main.orders LIMIT 0) FROM (PREDICT s USING m)")


@pytest.mark.parametrize(
    ("change", "remark"),
    [
        ("DELETE FROM orders", "orders has no dated rows"),
        ("UPDATE s SET as_of = as_of + 900", "orders ends 901 days before the latest as_of"),
        ("UPDATE s SET customer_id = -1", "count(orders) is 0 in every row"),
    ],
)
def test_predict_points_out_a_missing_history(refunds, change, remark):
    refunds.execute(f"DELETE FROM orders WHERE order_id % 7 = 0; {rule_on('count(orders)', 'orders')}; {change}")
    assert remark in notices(refunds, "PREDICT s USING m")


def test_revise_refuses_rows_without_a_date(tiny):
    script = f"{rule_on('count(orders)', 'orders')}; UPDATE s SET as_of = NULL WHERE y = 1; REVISE m ON s"
    assert "as_of has no date in 2 rows" in refusal(tiny, script)


def test_split_cannot_replace_a_linked_table(tiny):
    assert "would lose its rows" in refusal(tiny, "SPLIT s TARGET y ASOF as_of RELATED (orders) INTO orders, b REPLACE")


def test_code_takes_the_terms_as_inputs(history):
    history.execute(f"{WRITTEN}; EXPORT MODEL m TO 'm.py'; EXPORT MODEL m TO 'm.pmml'; EXPORT MODEL m TO 'm.html'")
    result, predict = history.execute("APPLY m TO history"), runpy.run_path("m.py")["predict"]
    by_code = [predict(dict(zip(result.columns, row, strict=True))) for row in result.rows]
    assert by_code == pytest.approx(predictions(history, "history"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("DROP TABLE shop.orders", "the link orders cannot be read"),
        ("ALTER TABLE shop.orders RENAME channel TO chanel", 'no column "channel" in shop.orders'),
        ("ALTER TABLE shop.orders ALTER ordered_at TYPE DATE", "where the link orders needs TIMESTAMP"),
        ("ALTER TABLE history DROP as_of", 'no column "as_of" in history, which ASOF needs'),
    ],
)
def test_a_changed_table_is_a_clear_error(history, change, complaint):
    assert complaint in refusal(history, f"{WRITTEN}; {change}; PREDICT history USING m")


def test_an_unused_link_is_not_needed(history):
    history.execute(f"{WRITTEN}; DROP TABLE shop.tickets")
    assert len(predictions(history, "history")) > 1000


def test_into_cannot_replace_a_linked_table(history):
    assert "would lose its rows" in refusal(history, f"{WRITTEN}; PREDICT history USING m INTO shop.orders REPLACE")


def test_a_model_can_be_imported_before_its_tables_exist(history):
    history.execute(f"{WRITTEN}; EXPORT MODEL m TO 'm.json'")
    with inductdb.connect() as other:
        other.execute("IMPORT MODEL 'm.json'")
        other.execute("""
            CREATE SCHEMA shop; CREATE TABLE shop.customers AS SELECT 1 AS customer_id, 'Spain' AS country;
            CREATE TABLE shop.orders AS SELECT 1 AS customer_id, TIMESTAMP '2024-01-01' AS ordered_at, 'web' AS channel;
            CREATE TABLE s AS SELECT 1 AS customer_id, DATE '2024-04-10' AS as_of
        """)
        assert one(other, "SELECT predict.m(s) FROM s") == predictions(other, "s")[0] == pytest.approx(2 / 3)


def test_an_imported_link_cannot_name_a_file(history):
    history.execute(f"{WRITTEN}; EXPORT MODEL m TO 'm.json'")
    document = json.loads(Path("m.json").read_text())
    document["spec"]["links"][2]["table_name"] = ["secret", "json?"]
    Path("m.json").write_text(json.dumps(document))
    assert "is named like a file" in refusal(history, "IMPORT MODEL 'm.json'")


def test_an_export_leaves_out_the_filters_that_the_model_does_not_test(history):
    history.execute(f"{WRITTEN}; ALTER MODEL m DROP RULE 1; EXPORT MODEL m TO 'm.json'")
    assert "web" not in Path("m.json").read_text()


# SNAPSHOTS


def test_snapshots_look_forward_from_each_date_after_the_first_row(tiny):
    rows = tiny.execute("""
        SNAPSHOTS (SELECT customer_id FROM s) RELATED (orders) EVERY 1 DAYS OUTCOME sum(orders.total WITHIN 2 DAYS) AS t
    """).rows
    # The orders are one a day from 27 February to 3 March, by customers 0, 1, 2, 0, 1, 2, with totals 0 to 5.
    february_28, february_29, march_1 = date(2024, 2, 28), date(2024, 2, 29), date(2024, 3, 1)
    assert rows == [
        (0, february_28, 0),
        *((0, february_29, 3), (1, february_29, 0)),
        *((0, march_1, 3), (1, march_1, 4), (2, march_1, 0)),
    ]


def test_snapshots_leave_out_the_dates_whose_window_is_not_over(shop):
    result = shop.execute("""
        SELECT DISTINCT as_of FROM (SNAPSHOTS shop.customers RELATED (shop.orders) EVERY 100 DAYS
            BETWEEN '2025-06-01' AND DATE '2026-06-01' OUTCOME count(orders WITHIN 90 DAYS) = 0 AS churn) ORDER BY 1
    """)
    assert result.rows == [(date(2025, 6, 1),), (date(2025, 9, 9),)]
    assert "left out the dates after 2025-09-09" in result.notices[0]


@pytest.mark.parametrize(
    ("outcome", "complaint"),
    [
        ("count(orders) AS t", "an outcome is an aggregate with a window"),
        ("count(orders WITHIN 1 HOUR) AS t", "the window must be whole days"),
        ("count(orders WITHIN 30 DAYS) AS t", "has its whole window"),
        ("count(orders WITHIN 1 DAY) AS customer_id", "already has a column customer_id"),
    ],
)
def test_snapshots_refuse_an_outcome_that_cannot_be_known(tiny, outcome, complaint):
    script = f"SNAPSHOTS (SELECT customer_id FROM s) RELATED (orders) EVERY 1 DAYS OUTCOME {outcome}"
    assert complaint in refusal(tiny, script)


def test_a_mistyped_year_adds_no_snapshots(history):
    expected = history.execute("FROM history").rows
    history.execute("INSERT INTO shop.orders VALUES (0, 1, '2052-01-01', 'web', 1); DROP TABLE history")
    assert "after that it has only 1 row, up to 2052-01-01" in notices(history, HISTORY)
    assert history.execute("FROM history").rows == expected


def test_an_outcome_over_no_rows_passes_no_comparison(tiny):
    outcome = "EVERY 1 DAYS OUTCOME max(orders.total WITHIN 2 DAYS) > 3 AS big"
    rows = f"SNAPSHOTS (SELECT customer_id FROM s) RELATED (orders) {outcome}"
    assert column(tiny, f"SELECT big FROM ({rows})") == [False, False, False, False, True, False]


def test_the_scalar_macro_reads_own_columns_beside_terms(shop):
    shop.execute("""
        CREATE TABLE t AS SELECT *, DATE '2025-06-01' AS as_of, customer_id % 2 AS c FROM shop.customers;
        CREATE RULES m FOR t TARGET c ASOF as_of RELATED (shop.orders) AS
        IF count(orders) > 5 AND country = 'Spain' THEN 1 ELSE 0
    """)
    assert column(shop, "SELECT predict.m(t) FROM t ORDER BY customer_id") == predictions(shop, "t")
