"""CLUSTER: the groups that it finds, and what can be done with them."""

import re
from pathlib import Path

import numpy as np
import pytest
import runners
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from support import UNIFORM, column, notices, one, predictions, refusal

from inductdb.learners.clustering import tuning


def normal(seed):
    return f"(u(i, {seed}1) + u(i, {seed}2) + u(i, {seed}3) - 1.5) * 2"


@pytest.fixture
def guests(db):
    """The table t has three groups of 300, 200 and 100 rows. Its column `kind` says which."""
    db.execute(f"""{UNIFORM};
        CREATE TABLE t AS
        SELECT i, [1, 1, 1, 2, 2, 3][1 + i % 6] AS kind, [0, 9, 0][kind] + {normal(1)} AS x,
            [0, 0, 9][kind] + {normal(2)} AS y, if(u(i, 3) < 0.9, ['a', 'b', 'c'][kind], 'd') AS k
        FROM range(600) r(i)
    """)
    return db


def agreement(db, source, roles=""):
    """Cluster a source, and return the share of its rows whose group has the number in their `kind`."""
    db.execute(f"CLUSTER {source} IGNORE (i, kind) {roles} AS m")
    return one(db, f"SELECT avg((prediction IS NOT DISTINCT FROM kind)::INT) FROM (PREDICT {source} USING m)")


def rules(db):
    return str(db.model("m")).partition("\n")[2]


def test_the_planted_groups_are_found_and_numbered_by_size(guests):
    assert agreement(guests, "t") == 1
    assert one(guests, "SELECT conditions FROM induct.models") <= 3


def test_each_group_has_one_short_rule(iris):
    iris.execute("CLUSTER iris GROUPS 7 AS m")
    lines = re.findall(r"IF (.*?)\s+THEN (\d)", rules(iris), re.DOTALL)
    assert len({group for _, group in lines}) == 6
    assert max(len(set(re.findall(r"\w+_\w+|species", condition))) for condition, _ in lines) <= 3
    sizes = column(iris, "SELECT count(*) FROM (PREDICT iris USING m) GROUP BY prediction ORDER BY prediction")
    assert (len(sizes), sizes) == (7, sorted(sizes, reverse=True))


def test_the_distance_is_near_that_of_kmeans(iris):
    iris.execute("CLUSTER iris IGNORE (species) GROUPS 3 AS m")
    rows = iris.execute("PREDICT iris USING m").df()
    points = rows.iloc[:, :4].apply(lambda values: (values - values.mean()) / values.std(ddof=0))
    distance = ((points - points.groupby(rows.prediction).transform("mean")) ** 2).sum().sum()
    assert distance <= 1.04 * KMeans(3, n_init=10, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("sample_rows", [250, tuning.SAMPLE_ROWS])
def test_the_order_of_the_rows_does_not_matter(guests, monkeypatch, sample_rows):
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", sample_rows)
    texts = set()
    for order in ("i", "y DESC", "hash(i)"):
        result = guests.execute(f"CLUSTER (FROM t ORDER BY {order}) IGNORE (i, kind) GROUPS 5 AS m")
        assert ("sample of" in str(result.notices)) == (sample_rows < 600)
        texts.add(str(result).partition("\n")[2])
    [text] = texts
    assert sum(map(int, re.findall(r"(\d+) rows", text))) == 600


@pytest.mark.parametrize(
    "changed",
    [
        "if(i = 0, 1e12, y) AS y",
        "if(i = 0, 'inf'::DOUBLE, y) AS y",
        "exp(y) AS y",
        "x * 1e200 AS x, y / 1e200 AS y",
        "if(u(i, 7) < 0.05, NULL, x) AS x, if(u(i, 8) < 0.1, NULL, k) AS k",
        "if(u(i, 7) < 0.05, -999, round(x + 10)) AS x",
        "DATE '2024-01-01' + (10 * x)::INT AS x",
    ],
)
def test_untidy_columns_give_the_same_groups(guests, changed):
    assert agreement(guests, f"(SELECT * REPLACE ({changed}) FROM t)", "GROUPS 3") > 0.97


def test_weights_decide_the_sizes_and_their_unit_does_not_matter(guests):
    texts = set()
    for unit in (1, 1024):
        guests.execute(f"CLUSTER (SELECT x, y, k, {unit} * kind ** 3 AS w FROM t) WEIGHTED BY w GROUPS 3 AS m")
        assert predictions(guests, "t") == column(guests, "SELECT 4 - kind FROM t")
        texts.add(re.sub(r"--.*", "", rules(guests)))
    assert len(texts) == 1


@pytest.mark.parametrize(
    "columns",
    [
        f"{normal(1)} AS x, exp({normal(2)}) AS y, u(i, 3) AS z, 'v' || floor(3 * u(i, 4)) AS k",
        f"{normal(1)} AS x",
        f"u(i, 1) + u(i, 2) AS x, x + 0.2 * {normal(3)} AS y",
    ],
    ids=["independent", "single", "correlated"],
)
def test_one_cloud_has_no_real_groups(db, columns):
    db.execute(f"{UNIFORM}; CREATE TABLE t AS SELECT {columns} FROM range(1500) r(i)")
    assert "no real groups" in notices(db, "CLUSTER t")
    assert one(db, "SELECT size FROM induct.models WHERE name = 't_clusters'") == 2
    assert "no real groups" not in notices(db, "CLUSTER t GROUPS 2")


def test_correlated_columns_do_not_make_more_groups(iris):
    assert "no real groups" not in notices(iris, "CLUSTER iris IGNORE (species) AS m")
    is_setosa = column(iris, "SELECT species = 'setosa' FROM iris")
    assert adjusted_rand_score(is_setosa, predictions(iris, "iris")) == 1


def test_the_profile_gives_true_medians(guests):
    text = str(guests.execute("CLUSTER t IGNORE (i, kind) AS m"))
    [figures] = re.findall(r"-- group 3, 16\.7%: high y \((\S+) against (\S+)\)", text)
    [medians] = guests.execute("SELECT median(y) FILTER (kind = 3), median(y) FROM t").rows
    assert np.allclose([float(figure) for figure in figures], medians, atol=0.051)


def test_related_rows_are_summed_up_without_the_future(guests):
    guests.execute("""
        CREATE TABLE people AS SELECT i AS person, kind, DATE '2025-01-01' AS as_of FROM t;
        CREATE TABLE orders AS
        SELECT i AS person, DATE '2024-12-01' + n::INT AS day, 50 + 10 * y AS total
        FROM t, range(20) r(n) WHERE n < 4 + x
    """)
    statement = "CLUSTER people IGNORE (kind) KEY (person) ASOF as_of RELATED (orders) GROUPS 3 AS m"
    guests.execute(statement)
    before = rules(guests)
    assert adjusted_rand_score(column(guests, "SELECT kind FROM people"), predictions(guests, "people")) > 0.9
    guests.execute(f"INSERT INTO orders SELECT person, as_of, 1e6 FROM people WHERE person % 2 = 0; {statement}")
    assert rules(guests) == before
    guests.execute("DROP TABLE orders; EXPORT MODEL m TO 'm.html'")
    assert "rows cannot be read" in Path("m.html").read_text(encoding="utf-8")


def test_every_form_gives_the_same_groups(guests):
    guests.execute("""
        UPDATE t SET x = NULL WHERE i % 17 = 0;
        CLUSTER t IGNORE (i, kind) GROUPS 6 AS m;
        AQDT m;
        CREATE TABLE probes AS SELECT i AS n, x, if(i % 31 = 0, NULL, y) AS y, if(i % 29 = 0, 'new', k) AS k FROM t
    """)
    expected = runners.by_predict(guests, "m")
    assert set(expected) == {None, 1, 2, 3, 4, 5, 6}
    ways = "scalar_macro table_macro json python node duckdb sqlite"
    assert [way for way in ways.split() if getattr(runners, f"by_{way}")(guests, "m") != expected] == []
    assert runners.by_pmml(guests, "m")["prediction"] == expected
    assert predictions(guests, "t", "m_tree") == predictions(guests, "t")


def test_the_page_shows_each_groups_size_and_profile(guests):
    guests.execute("CLUSTER t IGNORE (i, kind) AS m; EXPORT MODEL m TO 'm.html'")
    page = " ".join(re.sub(r"<[^>]*>", " ", Path("m.html").read_text(encoding="utf-8")).split())
    assert re.search(r"Group 1 50%, \d+ rows.* Group 2 33%, .*high x.* Group 3 17%, .*high y", page)
    guests.execute("DROP TABLE t; EXPORT MODEL m TO 'm.html' REPLACE")
    assert re.search(r"50%, \d+ rows", Path("m.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("kind", "x"),
    [
        ("1 + (i % 5 = 0)::INT", f"10 * kind + {normal(1)}"),
        ("1 + (i % 20 = 0)::INT", "100 * kind + u(i, 1)"),
        ("1 + (i % 10 = 0)::INT", f"1000 * (kind - 1) + {normal(1)}"),
        ("i % 3", f"20 * kind + {normal(1)}"),
        ("i % 3", "100 * kind + (5 * u(i, 1))::INT"),
        ("i % 6", "100 * kind + 10 * u(i, 1)"),
        ("1 + (i % 3 = 0)::INT", f"if(kind = 2, 0, 150 * exp({normal(1)} / 4))"),
    ],
)
def test_groups_in_one_column_are_found_exactly_beside_noise(db, kind, x):
    db.execute(
        f"{UNIFORM}; CREATE TABLE t AS SELECT {kind} AS kind, {x} AS x, {normal(2)} AS noise FROM range(900) r(i)"
    )
    assert "no real groups" not in notices(db, "CLUSTER t IGNORE (kind) AS m")
    assert adjusted_rand_score(column(db, "SELECT kind FROM t"), predictions(db, "t")) == 1


def test_an_ordered_category_is_compared_by_its_order(db):
    db.execute("""
        CREATE TABLE t AS
        SELECT [3, 2, 2, 1, 1, 1][1 + i % 6] AS kind, ['hi', 'mid', 'lo'][kind] AS size FROM range(60) r(i)
    """)
    db.execute("CLUSTER t ATTRIBUTES (size) ORDERED (size ('lo', 'mid', 'hi')) GROUPS 3 AS m")
    assert predictions(db, "t") == column(db, "SELECT kind FROM t")


def test_a_few_rows_are_no_group(guests):
    assert "only 2 groups" in refusal(guests, "CLUSTER (SELECT if(i < 2, 1, 0) AS x, i < 300 AS k FROM t) GROUPS 3")


def test_a_reference_to_another_table_is_left_out(shop):
    assert "left out customer_id" in notices(shop, "CLUSTER shop.orders GROUPS 2 AS m")
    assert "customer_id" not in rules(shop)


@pytest.mark.parametrize("edit", ["SET ELSE UNKNOWN", "DROP RULE 3"])
def test_an_edit_leaves_every_row_in_a_group(guests, edit):
    guests.execute("CLUSTER t IGNORE (i, kind) AS m")
    assert "every row must fall into a group" in refusal(guests, f"ALTER MODEL m {edit}")


def test_the_profile_tells_close_values_apart(db):
    db.execute(f"{UNIFORM}; CREATE TABLE t AS SELECT 51.5 + i % 3 / 50 + u(i, 1) / 500 AS lat FROM range(900) r(i)")
    text = str(db.execute("CLUSTER t"))
    assert "high lat (51.541 against 51.521)" in text
    assert "lat from 51.52 to 51.522 (100% against 33%)" in text


def test_the_page_shows_no_single_rows_value(guests):
    guests.execute("""
        CREATE TABLE people AS
        SELECT x, if(i = 0, 150, 1) AS w, if(i = 0, 8765, 3000 + 10 * x) AS pay, if(i = 3, 98700000, kind = 2) AS claim,
            TIMESTAMP '2024-01-01' + to_seconds(1e6 * x) AS seen, if(kind = 2 AND i < 50, 'secret', NULL) AS remark
        FROM t;
        CLUSTER people WEIGHTED BY w GROUPS 2 AS m;
        ALTER MODEL m ADD RULE AT 1 IF x > 11 THEN 3;
        EXPORT MODEL m TO 'm.html'
    """)
    profiles = Path("m.html").read_text(encoding="utf-8").partition('id="profiles"')[2].partition("</section>")[0]
    assert re.search(r"high seen.*?2024-\d\d-\d\d<", profiles, re.DOTALL)
    assert re.findall(r"876\d|secret|\d\d:\d\d|\d,000", profiles) == []
    assert "too few rows" in profiles
