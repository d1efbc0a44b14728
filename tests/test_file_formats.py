"""The files of Weka, C4.5, Orange, SPSS, Stata and SAS."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import date
from pathlib import Path

import pandas
import pytest
from files import imported, package
from support import ROOT, program, refusal

ARFF = {
    "marks.arff": "@attribute a {'?', C}\n@attribute s string\n@data\n'?', '?'\n?, ?\nC, NA\n",
    "weights.arff": "@attribute a {u, v}\n@attribute n real\n@data\nu, 1, {50}\n{0 v}, {2}\nv, 007\n",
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


def test_a_quoted_question_mark_is_a_value_and_weights_are_noticed(db):
    assert imported(db, ARFF["marks.arff"], "f.arff")[1] == [("?", "?"), (None, None), ("C", "NA")]
    assert "the weights of 2 rows are left out" in imported(db, ARFF["weights.arff"], "f.arff")[2]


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
