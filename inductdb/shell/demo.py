"""Generates the sample tables of --demo: `robots`, and a small shop of related tables in the schema `shop`.

The VINLEN paper gives four rules about robots, but no rows. The shop is invented.
"""

from random import Random
from threading import Event

from inductdb.runtime.session import Session
from inductdb.storage import tables

_VALUES = {
    "head": ("round", "square", "triangle", "pentagon"),
    "body": ("round", "square", "triangle"),
    "smile": ("yes", "no"),
    "holding": ("sword", "balloon", "flag"),
    "height": ("short", "medium", "tall"),
    "antenna": ("red", "yellow", "green", "blue"),
    "jacket": ("red", "yellow", "green", "blue"),
    "tie": ("yes", "no"),
}
_ROWS = 200

# Each customer orders at a pace of their own until they leave. Before leaving, many complain about a delivery.
_SHOP = """
    CREATE TEMP MACRO inductdb_uniform(what, a, b) AS (md5_number_lower(concat_ws(' ', what, a, b)) % 9973 + 1) / 9974;
    CREATE TEMP TABLE inductdb_people AS
    SELECT i AS customer_id, 500 * inductdb_uniform('joins', i, 0) AS joins,
           15 + 60 * inductdb_uniform('pace', i, 0) AS pace, inductdb_uniform('news', i, 0) < 0.4 AS newsletter,
           least(joins - if(newsletter, 1100, 450) * ln(inductdb_uniform('stays', i, 0)), 730) AS leaves
    FROM range(1, 1201) AS numbers(i);

    CREATE TABLE shop.customers AS
    SELECT customer_id, ['France', 'Germany', 'Spain'][customer_id % 3 + 1] AS country, newsletter
    FROM inductdb_people ORDER BY customer_id ASC;

    CREATE TABLE shop.orders AS
    SELECT row_number() OVER (ORDER BY day ASC, customer_id ASC) AS order_id, customer_id,
           TIMESTAMP '2024-01-01' + to_minutes(CAST(1440 * day AS BIGINT)) AS ordered_at,
           if(inductdb_uniform('channel', customer_id, n) < 0.7, 'web', 'app') AS channel,
           round(8 - 45 * ln(inductdb_uniform('total', customer_id, n)), 2) AS total
    FROM (SELECT *, joins - sum(if(n = 0, 0, pace * ln(inductdb_uniform('gap', customer_id, n))))
                            OVER (PARTITION BY customer_id ORDER BY n ASC) AS day
          FROM (SELECT *, unnest(range(CAST(2 + 1.5 * (leaves - joins) / pace AS BIGINT))) AS n FROM inductdb_people))
    WHERE day < leaves ORDER BY order_id ASC;

    CREATE TABLE shop.tickets AS
    SELECT customer_id, DATE '2024-01-01' + CAST(floor(day) AS INTEGER) AS opened_on, topic
    FROM (SELECT *, inductdb_uniform('when', customer_id, n) AS luck,
                 if(n = 0, greatest(leaves - 30 * luck, joins), joins + luck * (leaves - joins)) AS day,
                 ['delivery', 'delivery', 'invoice', 'advice'][n + 1] AS topic
          FROM inductdb_people, range(4) AS numbers(n))
    WHERE inductdb_uniform('writes', customer_id, n) < if(n = 0, if(leaves < 730, 0.6, 0), 0.25)
    ORDER BY opened_on ASC, customer_id ASC, topic ASC;

    DROP TABLE inductdb_people;
    DROP MACRO inductdb_uniform
"""


def add_robots(session: Session) -> None:
    """Create the table unless it exists. In a read-only database it is temporary."""
    engine = session.engine
    if tables.exists(engine, ["robots"]):
        return
    draw = Random(0).random
    robots = [[values[int(draw() * len(values))] for values in _VALUES.values()] for _ in range(_ROWS)]
    rows = [[*robot, _group(*robot[:2])] for robot in robots]
    create = "CREATE TEMP TABLE" if engine.read_only else "CREATE TABLE"
    with engine.statement(Event()):
        query = tables.query_for_rows(engine, dict.fromkeys([*_VALUES, "group"], "VARCHAR"), rows)
        engine.run(f"{create} robots AS {query}")


def add_shop(session: Session) -> None:
    """Create the schema unless one has its name. Beside a read-only database it is in memory."""
    engine = session.engine
    if not tables.has_schema(engine, ["shop"]):
        with engine.statement(Event()):
            engine.run("ATTACH ':memory:' AS shop" if engine.read_only else "CREATE SCHEMA shop")
            engine.run(_SHOP)


def _group(head: str, body: str) -> str:
    if head == "pentagon":
        return "do not know"
    return "good" if head == "round" or body == "triangle" else "bad"
