"""The files of Weka, C4.5, Orange, SPSS, Stata and SAS."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pandas
import pytest
from files import imported, package
from support import ROOT, column, program, refusal

import inductdb

ARFF = {
    "marks.arff": "@attribute a {'?', C}\n@attribute s string\n@data\n'?', '?'\n?, ?\nC, NA\n",
    "weights.arff": "@attribute a {u, v}\n@attribute n real\n@data\nu, 1, {50}\n{0 v}, {2}\nv, 007\n",
    "padded.arff": "@attribute a {a, 'a ', ' a'}\n@attribute s string\n@data\n'a ', ' x '\na, x\n' a', ' '\na, ''\n",
    "blanks.arff": "@attribute a {a b}\n@attribute n integer\n@data\na 1\nb\t-2e3 % a remark\n",
    "sparse.arff": "@attribute a {u, 'v w'}\n@attribute n real\n@data\n{}\n{0 'v w', 1 ?}\n{1 2.5}\n",
    "quotes.arff": "@attribute 'a, b' string\n@attribute c {\"x'y\", '%'}\n@data\n'it\\'s\\na', \"x'y\"\n'{', '%'\n",
    "dates.arff": """@attribute a date "EEE, d MMM yyyy"\n@attribute b date "yyyy-MM-dd'T'HH:mm:ssXXX"
        @attribute c date\n@data\n"Thu, 2 Jan 2020", 2020-01-02T03:04:05+01:00, 2020-01-02T03:04:05
        "Fri, 3 Jan 2020", 2020-01-03T00:00:00Z, ?\n""",
}
NAMES = "go, stay. | the classes\n\nwind: continuous.\nverdict: ignore.\nsky: sun, rain.\n"


def as_weka_reads(names):
    program("java")
    command = [sys.executable, ROOT / "tests/weka_reader.py", *names]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"TZ": "UTC", "LC_ALL": "C.UTF-8"})
    return json.loads(done.stdout)


def as_we_read(db, name):
    db.execute("SET TimeZone = 'UTC'")
    columns, rows, _ = imported(db, None, name)
    spelt = ([f"{cell:%F %T}" if isinstance(cell, date) else cell for cell in row] for row in rows)
    return [dict(zip(map(str.lower, columns), row, strict=True)) for row in spelt]


def test_arff_and_c45_files_are_read_as_weka_reads_them(db):
    with zipfile.ZipFile(Path(package("weka").__file__).with_name("lib") / "weka.jar") as jar:
        samples = {Path(name).name: jar.read(name).decode() for name in jar.namelist() if name.endswith(".arff")}
    files = {name: f"@relation r\n{text}" for name, text in ARFF.items()} | samples | {"f.names": NAMES}
    for name, text in (files | {"f.data": "3.5,fine,sun,go\n?,poor,?,stay\n"}).items():
        Path(name).write_text(text)
    assert samples
    assert {name: as_we_read(db, name) for name in files} == as_weka_reads(files)


def test_a_quoted_question_mark_is_a_value(db):
    assert imported(db, ARFF["marks.arff"], "f.arff")[1] == [("?", "?"), (None, None), ("C", "NA")]


def test_arff_weights_become_a_column_before_the_class(db):
    content = "@attribute n real\n@attribute class {u, v}\n@data\n1, u, {2.5}\n2, v\n"
    assert imported(db, content, "f.arff")[:2] == (["n", "weight", "class"], [(1, 2.5, "u"), (2, 1, "v")])
    assert imported(db, content.replace(" n ", " weight "), "f.arff")[0] == ["weight", "row_weight", "class"]


def test_c45_leaves_out_what_is_ignored_and_reads_what_is_ordered(db):
    Path("f.names").write_text(NAMES.replace("sky:", "sky: [ordered]"))
    assert imported(db, "3, fine, sun, go\n", "f.data")[:2] == (["wind", "sky", "class"], [(3, "sun", "go")])


def test_oranges_rows_of_types_and_roles_are_obeyed(db):
    content = "c\tmass\tgrade\tname\tjunk\nd\tcontinuous\t1 2\tstring\tc\nclass\t\t\tmeta\tignore\n"
    columns, rows, told = imported(db, content + "0\t1.5\t1\tAda\t7\n1\t?\t2\tBo\t8\n", "f.tab")
    assert (columns, rows) == (["mass", "grade", "name", "c"], [(1.5, "1", "Ada", "0"), (None, "2", "Bo", "1")])
    assert "IGNORE (name)" in told
    assert imported(db, "x\tc\n1\ta\n2\tb\n3\tc\n", "f.tab")[1] == [(1, "a"), (2, "b"), (3, "c")]


FRAME = pandas.DataFrame(
    {"mass": [1.234, None], "code": ["007", "NA"], "day": [date(2020, 1, 2), None], "sex": [1, 2], "mood": [1, 3]}
)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_replace_codes_where_each_has_one(db, suffix):
    labels = {"sex": {1: "male", 2: "female"}, "mood": {1: "worst", 5: "best"}}
    getattr(package("pyreadstat"), f"write_{suffix}")(FRAME, f"f.{suffix}", variable_value_labels=labels)
    columns, rows, told = imported(db, None, f"f.{suffix}")
    assert columns == list(FRAME)
    assert rows == [(1.234, "007", date(2020, 1, 2), "male", 1), (None, "NA", None, "female", 3)]
    assert "codes are kept in mood" in told


def test_statas_single_precision_keeps_its_digits(db):
    package("pyreadstat")
    pandas.DataFrame({"x": [5.1, None], "n": [1, 2]}, dtype="float32").to_stata("f.dta", write_index=False)
    assert imported(db, None, "f.dta")[1] == [(5.1, 1), (None, 2)]


def test_a_month_of_statas_is_its_first_day(db):
    package("pyreadstat")
    frame = pandas.DataFrame(
        {"month": pandas.to_datetime(["1988-04-01"]), "quarter": pandas.to_datetime(["1959-10-01"])}
    )
    frame.to_stata("f.dta", write_index=False, convert_dates={"month": "tm", "quarter": "tq"})
    assert imported(db, None, "f.dta")[1] == [(date(1988, 4, 1), date(1959, 10, 1))]


def read_back(db, suffix, display_format, numbers):
    write = getattr(package("pyreadstat"), {"xpt": "write_xport"}.get(suffix, f"write_{suffix}"))
    write(pandas.DataFrame({"x": numbers}, dtype=float), f"f.{suffix}", variable_format={"x": display_format})
    return [value for (value,) in imported(db, None, f"f.{suffix}")[1]]


DAY, NOON = date(2024, 1, 15), datetime(2024, 1, 15, 12)
DAYS_SINCE_1960, SECONDS_SINCE_1582 = 23_390, (NOON - datetime(1582, 10, 14)).total_seconds()


@pytest.mark.parametrize(
    ("suffix", "formats", "stored", "read"),
    [
        ("xpt", "DATE9. MONYY7. WORDDATE18. YYQ6. YYMMN6. JULIAN7. NLDATE20. YEAR4.", DAYS_SINCE_1960, DAY),
        ("xpt", "DATETIME22.3 E8601DN10. DTDATE9. NLDATM30. TOD8.", (DAYS_SINCE_1960 + 0.5) * 86_400, NOON),
        ("xpt", "TIME8. HHMM5. TOD8.", 5400, time(1, 30)),
        ("xpt", "TIME8. HHMM5. MMSS8. HOUR5.", 90_000, 90_000),
        ("xpt", "BEST12. DOLLAR8.2 YEARGRP. DAYS.", 23_390, 23_390),
        ("sav", "ADATE10 QYR8 MOYR8 WKYR10", SECONDS_SINCE_1582, DAY),
        ("sav", "DATETIME20", SECONDS_SINCE_1582, NOON),
        ("sav", "TIME8", 5400, time(1, 30)),
        ("sav", "TIME8 DTIME11", 180_000, 180_000),
        ("sav", "TIME8 DTIME11", -90.5, -90.5),
        ("sav", "DTIME11", 5400, 5400),
        ("dta", "%td %tdDD/NN/CCYY %-td %dM_d,_CY", DAYS_SINCE_1960, DAY),
        ("dta", "%tc %tcCCYY.NN.DD_HH:MM %tcHH:MM", (DAYS_SINCE_1960 + 0.5) * 86_400_000, NOON),
        ("dta", "%tcHH:MM", 5_400_000, time(1, 30)),
        ("dta", "%tw", 64 * 52 + 2, DAY),
        ("dta", "%ty", 2024, date(2024, 1, 1)),
        ("dta", "%9.0g %tg", 2024, 2024),
    ],
)
def test_a_number_is_read_by_the_family_of_its_format(db, suffix, formats, stored, read):
    for each in formats.split():
        assert read_back(db, suffix, each, [stored]) == [read], each


def test_one_long_wait_makes_seconds_of_all(db):
    assert read_back(db, "sav", "TIME8", [3600, 90_000, None, 180_000]) == [3600, 90_000, None, 180_000]


@pytest.mark.parametrize(("suffix", "display_format"), [("dta", "%td"), ("dta", "%tm"), ("sav", "DATE11")])
def test_an_impossible_date_names_its_column(db, suffix, display_format):
    with pytest.raises(inductdb.Error, match=r"x holds 1000000000000000.* out of range") as caught:
        read_back(db, suffix, display_format, [1e15])
    option = caught.value.message.partition("IMPORT it ")[2]
    assert imported(db, None, f"f.{suffix}", option)[1] == [(None,)]


def test_statas_whole_numbers_in_single_precision_are_read_as_stored(db):
    package("pyreadstat")
    pandas.DataFrame({"x": [123456792, 5.1]}, dtype="float32").to_stata("f.dta", write_index=False)
    assert imported(db, None, "f.dta")[1] == [(123456792,), (5.1,)]


def test_a_statistics_file_takes_pythons_names_of_encodings(db):
    package("pyreadstat")
    pandas.DataFrame({"s": ["Cafés"]}).to_stata("f.dta", version=114, write_index=False)
    for encoding in ("latin-1", "latin_1", "cp1252"):
        assert imported(db, None, "f.dta", f"WITH (encoding = '{encoding}')")[1] == [("Cafés",)]
    for encoding in ("klingon", "utf-8"):
        assert "name the file's encoding" in refusal(db, f"IMPORT 'f.dta' INTO u WITH (encoding = '{encoding}')")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_keep_the_order_of_their_codes(db, suffix):
    labels = {10: "very good", 1: "poor", 2: "it's fair", 3: "good", 99: "refused"}
    write = getattr(package("pyreadstat"), f"write_{suffix}")
    write(pandas.DataFrame({"health": [10, 1, 99, 2]}), f"f.{suffix}", variable_value_labels={"health": labels})
    imported(db, None, f"f.{suffix}", "WITH (missing = 99)")
    db.execute("INSERT INTO t VALUES ('good')")
    assert column(db, "FROM t ORDER BY health") == ["poor", "it's fair", "good", "very good", None]
    assert column(db, "FROM t WHERE health IN ('poor', 'unheard of') AND health LIKE 'p%'") == ["poor"]
    imported(db, None, f"f.{suffix}", "WITH (text = 'health')")
    assert column(db, "INSERT INTO t VALUES ('new'); SELECT min(health) FROM t") == ["it's fair"]


def test_a_sas_transport_file_is_read(db):
    package("pyreadstat").write_xport(FRAME, "f.xpt")
    assert imported(db, None, "f.xpt")[1] == [(1.234, "007", date(2020, 1, 2), 1, 1), (None, "NA", None, 2, 3)]


def test_a_damaged_sas_file_is_called_so(db):
    package("pyreadstat")
    Path("f.sas7bdat").write_bytes(b"\0" * 2000)
    assert "it is damaged, or no .sas7bdat file" in refusal(db, "IMPORT 'f.sas7bdat' INTO t")


def test_without_the_library_the_extra_is_named(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    Path("f.sav").touch()
    assert "inductdb[stats]" in refusal(db, "IMPORT 'f.sav' INTO t")


def test_an_empty_arff_cell_does_not_shift_the_words_before_it(db):
    text = "@relation r\n@attribute a string\n@attribute b string\n@attribute class {p}\n@data\nNew York,,p\n"
    assert imported(db, text, "f.arff")[1] == [("New York", None, "p")]


def test_a_plain_table_of_letters_is_not_taken_for_oranges(db):
    assert imported(db, "size\tsex\ns\tn\nm\tm\nl\tw\n", "f.tab")[1] == [("s", "n"), ("m", "m"), ("l", "w")]
