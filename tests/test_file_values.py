"""Cells whose type is easy to get wrong: codes, durations, separators and short years, and objects in frames."""

import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from files import imported, save_ods, save_workbook
from support import column, predictions, refusal

import inductdb


def save_column(cells, name="x", delimiter=","):
    rows = [(name, "c"), *((cell, "ab"[row % 2]) for row, cell in enumerate(cells))]
    Path("f.csv").write_text("".join(f'"{cell}"{delimiter}{label}\n' for cell, label in rows))


def read_column(db, cells, name="x", delimiter=",", options=""):
    save_column(cells, name, delimiter)
    return [row[0] for row in imported(db, None, options=options)[1]]


DRAW = random.Random(0)
DIAGNOSES = [f"{DRAW.randrange(100, 1000)}.{DRAW.randrange(10)}" for _ in range(300)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("code", ["250.10", "250.1"]),
        ("x", ["250", "250.0", "401.9"]),
        ("x", [f"3.{minor}" for minor in range(1, 13)]),
        ("x", ["250.1"] * 3000 + ["250.10"]),
        ("diagnosis_primary", [*DIAGNOSES, "38.9", DIAGNOSES[0] + "0"]),
        ("x", ["250.10", "250.1", "-1"]),
        ("item", ["1.10", "1.1", "0.9"]),
        ("x", ["250,10", "250,1"]),
        ("x", ["1e5", "2e3"]),
        ("code", ["1e5", "2.5"]),
        ("x", [*map(str, range(100)), "12E3"]),
        ("appVersion", [f"{major}.{minor}" for major in range(5) for minor in range(12)]),
        ("x", ["1E5", "2E3", "1234"]),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("delimiter", ",;")
def test_codes_that_numbers_would_merge_stay_text(db, name, cells, delimiter):
    assert read_column(db, cells, name, delimiter) == cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["250.10", "401.90", "250.20"]),
        ("x", ["0", "1", "1.0", "0.0"]),
        ("ticket_price", [*(f"{5 + 1.25 * row}" for row in range(30)), "12.50"]),
        ("x", [*(f"{100 + 29 * row}" for row in range(30)), "100.0"]),
        ("x", [f"{DRAW.randrange(40, 80) / 10:.{DRAW.choice([1, 2])}f}" for _ in range(300)]),
        ("x", [f"{DRAW.randrange(150, 200):.{DRAW.choice([0, 1])}f}" for _ in range(300)]),
        ("x", ["1E5", "2.5E3", "1e-05"]),
    ],
    ids=range(7),
)
def test_measurements_stay_numbers_whatever_their_trailing_zeros(db, name, cells):
    assert read_column(db, cells, name) == list(map(float, cells))


def test_a_workbooks_text_cells_keep_codes_apart(db):
    save_workbook([["well", "x", "n"], ["1E5", "250.10", 1], ["2e3", 250.1, 2]])
    assert imported(db, None, "f.xlsx")[1] == [("1E5", "250.10", 1), ("2e3", "250.1", 2)]


def test_codes_are_apart_in_a_file_source_without_any_role(db):
    save_column(["250.1", "250.10"] * 9)
    db.execute("CREATE RULES m FOR 'f.csv' AS IF x = '250.1' THEN 'a' ELSE 'b'")
    assert predictions(db, "'f.csv'") == ["a", "b"] * 9


def test_nominal_keeps_a_files_column_as_typed(db):
    save_column(["1.50", "2"] * 9)
    db.execute("CREATE RULES m FOR 'f.csv' NOMINAL (x) AS IF x = '1.50' THEN 'a' ELSE 'b'")
    assert predictions(db, "'f.csv'") == ["a", "b"] * 9


def test_a_model_of_a_number_reads_a_file_whose_numbers_look_like_codes(db):
    save_column(["1.5", "3.5"])
    db.execute("CREATE RULES m FOR 'f.csv' AS IF x IS NULL THEN 'b' ELSE IF x < 2 THEN 'a' ELSE 'b'")
    save_column(["1.5", "1.50", "NA", "10.5"])
    assert predictions(db, "'f.csv'") == ["a", "a", "b", "b"]


def test_durations_are_seconds(db):
    cells = ["01:00:00", "25:00:00", "-0:00:01.5", "2 days 01:00:00", "1 day, 0:00:00"]
    assert read_column(db, cells) == [3600, 90_000, -1.5, 176_400, 86_400]
    assert read_column(db, ["01:00:00", "23:30"]) == [time(1), time(23, 30)]
    save_workbook([["wait", "n"], [timedelta(hours=30), 1], [timedelta(minutes=5), 2]])
    cell = '<table:table-cell office:value-type="time" office:time-value="{}"/>'.format
    save_ods([["wait", "n"], [cell("PT30H00M00S"), 1], [cell("PT00H05M00S"), 2]])
    for name in ("f.xlsx", "f.ods"):
        _, rows, told = imported(db, None, name)
        assert rows == [(108_000, 1), (300, 2)]
        assert "the durations in wait are read as numbers of seconds" in told


def test_hours_and_minutes_are_a_duration_unless_they_could_be_minutes_and_seconds(db):
    assert read_column(db, ["25:00", "1:30"]) == [90_000, 5400]
    save_column(["59:30", "1:02:03"])
    _, rows, told = imported(db, None)
    assert [row[0] for row in rows] == ["59:30", "1:02:03"]
    assert "x is text" in told
    assert "decimal" not in told


def test_a_model_of_a_duration_reads_a_file_of_short_ones(db):
    save_column(["01:00:00", "25:00:00"])
    db.execute("CREATE RULES m FOR 'f.csv' AS IF x <= 3600 THEN 'a' ELSE 'b'")
    save_column(["01:00:00", "01:00:01"])
    assert predictions(db, "'f.csv'") == ["a", "b"]


@pytest.mark.parametrize(
    ("cells", "delimiter", "read"),
    [
        (["1,395", "477"], ",", [1395, 477]),
        (["1,395"] * 100 + ["7"], ",", [1395] * 100 + [7]),
        (["-1,395", "477"], "\t", [-1395, 477]),
        (["1.234", "2.500"], ",", [1.234, 2.5]),
        (["1,234", "2,500"], ";", [1.234, 2.5]),
    ],
)
def test_the_cells_settle_what_a_separator_marks(db, cells, delimiter, read):
    assert read_column(db, cells, delimiter=delimiter) == read


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["1.234", "2.500"], ";"),
        (["1.250", "2", "3.125"], ";"),
        (["1.395", "477"], ";"),
        (["1,395", "477"], ";"),
        (["1,395", "4770"], ","),
    ],
)
def test_a_separator_in_doubt_is_refused(db, cells, delimiter):
    save_column(cells, delimiter=delimiter)
    assert "WITH (decimal = ',')" in refusal(db, "IMPORT 'f.csv' INTO t")


def test_a_unit_does_not_hide_what_a_separator_marks(db):
    assert read_column(db, ["$1,395", "$477"], options="WITH (units = TRUE)") == [1395, 477]


def test_two_digit_years_are_read_as_a_spreadsheet_reads_them(db):
    days = [date(1955, 3, 25), date(1930, 1, 13), date(2029, 12, 31), date(2000, 2, 29)]
    for spelling in ("%d/%m/%y", "%m-%d-%y", "%d.%m.%y", "%d-%b-%y"):
        assert read_column(db, [day.strftime(spelling) for day in days]) == days
    assert read_column(db, ["25/03/55 08:00"]) == [datetime(1955, 3, 25, 8)]
    save_workbook([["day", "n"], [date(2055, 1, 2), 1], ["13/02/55", 2]])
    rows = imported(db, None, "f.xlsx", "WITH (dateformat = '%d/%m/%y')")[1]
    assert rows == [(date(2055, 1, 2), 1), (date(1955, 2, 13), 2)]


@pytest.mark.parametrize(
    ("usual", "odd", "read"),
    [
        (1, 1.5, 1.5),
        (1, "3+", "3+"),
        (1, 2**70, 2**70),
        (np.int64(1), np.float64(1.5), 1.5),
        (Decimal("1.5"), Decimal("1.255"), Decimal("1.255")),
        (date(2020, 1, 1), datetime(2020, 1, 1, 5), datetime(2020, 1, 1, 5)),
    ],
)
def test_every_value_of_a_column_of_objects_has_a_say_in_its_type(db, usual, odd, read):
    values = [usual] * 5000
    values[1233] = odd
    db.register("frame", pandas.DataFrame({"x": pandas.Series(values, dtype=object)}))
    assert column(db, "FROM frame")[1233] == read


def test_a_polars_column_of_objects_is_refused_by_name(db):
    with pytest.raises(inductdb.Error, match="'x' holds Python objects"):
        db.register("frame", polars.DataFrame({"x": polars.Series([1, 1.5], dtype=polars.Object)}))


@pytest.mark.parametrize("order", [["low", "medium", "high"], [3, 1, 2]])
def test_an_ordered_categorical_keeps_its_order(db, order):
    db.register("frame", pandas.DataFrame({"x": pandas.Categorical(sorted(order), order, ordered=True)}))
    assert column(db, "FROM frame ORDER BY x") == list(map(str, order))
