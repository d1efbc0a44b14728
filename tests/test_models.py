"""Terms, slopes, tasks and the SQL writer, each by itself."""

import ast
import math

import duckdb
import numpy as np
import pytest
from support import ROOT

from inductdb.errors import Error
from inductdb.exporters.dialects import DIALECTS, first_match
from inductdb.models import (
    Attribute,
    Classification,
    Discretization,
    Interval,
    Line,
    Node,
    NoTarget,
    Quantity,
    Risk,
    RuleFamily,
    Slope,
    Term,
    Test,
    Tree,
)
from inductdb.models.kinds import from_records, to_records
from inductdb.models.sql_writer import SqlWriter

ATTRIBUTES = {name: Attribute(name, "INTEGER") for name in ("a", "b", "c", "d")}
SUM = Term(("a", "b"), (-1.0, 0.5))
CLASSES = Classification.of(Attribute("y", "VARCHAR"), {"no": 30, "yes": 10})
RISK = Risk.of(Attribute("y", "VARCHAR"), "yes", rows=40, cases=10)
QUANTITY = Quantity.of(Attribute("y", "DOUBLE"), rows=40, mean=12.5, deviation=3.0)


def test_a_term_knows_its_type_and_its_weights():
    assert Term.of("a").attribute(ATTRIBUTES) is ATTRIBUTES["a"]
    assert SUM.attribute(ATTRIBUTES) == Attribute("-a + 0.5 * b", "DOUBLE")
    assert [SUM.weight_of(name) for name in "abc"] == [-1, 0.5, 0]
    assert [Term.of("a").weight_of(name) for name in "ab"] == [1, 0]


@pytest.mark.parametrize("term", [Term.of("a"), SUM], ids=str)
def test_a_term_is_read_back_from_its_record(term):
    assert Term.from_record(term.to_record(), ATTRIBUTES) == term


def test_a_model_tells_its_terms_from_its_inputs():
    rule = Node((Test(SUM, ">", (0.0,)), Test(Term.of("a"), "<", (3,)), Test(SUM, "<", (9.0,))), "yes")
    model = RuleFamily.of(tuple(ATTRIBUTES.values()), CLASSES, [rule]).with_required(["d"])
    assert model.terms == (SUM, Term.of("a"))
    assert list(model.inputs) == ["a", "b", "d"]


def test_a_slope_gives_the_same_for_numbers_for_arrays_and_in_sql():
    slope = Slope("x", -1.0, 2.5)
    values = [-math.inf, -3.0, -1.0, 0.25, 2.5, 7.0, math.inf, math.nan]
    expected = [0, 0, 0, 1.25, 3.5, 3.5, 3.5, 0]
    assert [slope.distance(value) for value in values] == expected
    assert slope.distance(np.array(values)).tolist() == expected
    points = SqlWriter({"x": Attribute("x", "DOUBLE")}).line_points(Line(1.0, slope=slope))
    with duckdb.connect() as connection:
        query = f"SELECT {points} FROM (SELECT CAST(unnest(?) AS DOUBLE) AS x)"
        rows = connection.execute(query, [[*map(str, values), None]]).fetchall()
    assert [distance for (distance,) in rows] == [*expected, 0]


def test_each_task_declares_its_columns_and_its_outputs():
    tasks = CLASSES, RISK, QUANTITY, NoTarget.for_rows(40)
    assert [task.columns for task in tasks] == [("y",), ("y",), ("y",), ()]
    assert (CLASSES.outputs, RISK.outputs) == (("prediction", "confidence"), ("prediction",))


def test_a_task_knows_whether_its_target_is_constant():
    assert not any(task.is_constant for task in (CLASSES, RISK, QUANTITY))
    assert Classification.of(CLASSES, {"no": 0, "yes": 10}).is_constant
    assert RISK.with_totals(RISK.counts_of(40, 0.0)).is_constant
    assert Quantity.of(QUANTITY, rows=40, mean=12.5, deviation=0.0).is_constant


def test_only_classes_have_probabilities():
    with pytest.raises(Error, match="a risk has no classes"):
        RISK.probabilities(Node((), 0.5))


def test_a_model_with_no_target_is_read_back_as_one():
    model = Discretization((ATTRIBUTES["a"],), NoTarget.for_rows(5), (Interval("a", None, None, (5,)),))
    assert from_records(model.kind, to_records(model)) == model
    assert model.text_columns == set()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_tree_that_never_answers_is_exported_as_null(dialect):
    tree = Tree.of((), CLASSES, Node((), None))
    assert first_match(tree, dialect) == {"prediction": "NULL", "confidence": "NULL", "rule": "NULL"}


def test_a_dialect_is_named_only_by_its_own_class():
    mentions = [
        (path.stem, node.value)
        for path in sorted(ROOT.glob("inductdb/exporters/dialects/*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in DIALECTS
    ]
    # The shared code translates from DuckDB's names for types.
    assert mentions == [("dialect", "duckdb"), *((name, name) for name in sorted(DIALECTS))]
