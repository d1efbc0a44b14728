"""Files as people save them."""

import gzip
import re
import shutil
from datetime import date, datetime
from pathlib import Path

import pandas
import pytest
from files import imported, package, save_ods, save_workbook
from openpyxl import Workbook
from support import ROOT, column, refusal

CLEAN = "name,price,day,sold\nCafé,1.5,2024-01-31,yes\nTee,20.25,2024-02-01,no\nSaft,,2024-12-03,no\n"
HEADER = ["name", "price", "day", "sold"]
ROWS = [
    ("Café", 1.5, date(2024, 1, 31), "yes"),
    ("Tee", 20.25, date(2024, 2, 1), "no"),
    ("Saft", None, date(2024, 12, 3), "no"),
]
GERMAN = "name;price;day;sold\nCafé;1,5;31.01.2024;yes\nTee;20,25;01.02.2024;no\nSaft;;03.12.2024;no\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        GERMAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("Tee", ",,,\nTee").rstrip(),
        "Sales of 2024\n\n" + CLEAN,
        "Sales of 2024,,,\n" + CLEAN,
        "sep=;\n" + GERMAN,
        CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024").replace("2024-12-03", "12/3/2024"),
    ],
    ids=range(15),
)
def test_every_way_of_saving_gives_the_clean_table(db, content):
    assert imported(db, content)[:2] == (HEADER, ROWS)


NAMED_IN_THE_MANUAL = re.findall(r"`(\.\w+)`", (ROOT / "docs/files.md").read_text().partition("\n## ")[0])


def save_as(db, suffix):
    """Save ROWS in a format, and give the name of the file to read."""
    name, frame = f"f{suffix}", pandas.DataFrame(ROWS, columns=HEADER)
    cells = CLEAN.partition("\n")[2].replace(",,", ",?,")
    match suffix:
        case ".csv" | ".tsv":
            frame.to_csv(name, sep="," if suffix == ".csv" else "\t", index=False)
        case ".gz":
            Path(name := "f.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
        case ".parquet" | ".pq" | ".json" | ".jsonl" | ".ndjson":
            imported(db, CLEAN)
            form = "parquet" if suffix.startswith(".p") else f"json, ARRAY {suffix == '.json'}"
            db.execute(f"COPY t TO '{name}' (FORMAT {form})")
        case ".xlsx" | ".xlsm":
            save_workbook([HEADER, *ROWS])
            Path("f.xlsx").rename(name)
        case ".ods":
            save_ods([HEADER, *ROWS])
        case ".xls" | ".xlsb" | ".sas7bdat":
            shutil.copy(ROOT / f"tests/samples/sales{suffix}", name)
        case ".arff":
            kinds = ["string", "real", "date yyyy-MM-dd", "{yes, no}"]
            declarations = "".join(map("@attribute {} {}\n".format, HEADER, kinds))
            Path(name).write_text(f"@relation r\n{declarations}@data\n{cells}")
        case ".names" | ".data" | ".test":
            Path("f.names").write_text("sold.\nname: label.\nprice: continuous.\nday: date.\nsold: yes, no.\n")
            Path("f.test" if suffix == ".test" else "f.data").write_text(cells)
        case ".tab":
            declarations = f"{','.join(HEADER)}\nstring,continuous,time,discrete\n,,,class\n"
            Path(name).write_text((declarations + cells).replace(",", "\t"))
        case ".sav" | ".zsav":
            package("pyreadstat").write_sav(frame, name, compress=suffix == ".zsav")
        case ".dta":
            package("pyreadstat").write_dta(frame, name)
        case ".xpt":
            package("pyreadstat").write_xport(frame, name)
    return name


@pytest.mark.parametrize("suffix", NAMED_IN_THE_MANUAL)
def test_every_format_in_the_manual_gives_the_same_table(db, suffix):
    assert imported(db, None, save_as(db, suffix))[:2] == (HEADER, ROWS)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp949", ["서울", "부산"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp932", ["東京", "大阪"]),
        ("gb18030", ["北京", "上海"]),
        ("utf-16", ["東京", "Zürich"]),
        ("cp1252", ["Café", "Größe"]),
        ("cp1252", ["£", "£££"]),
        ("cp1252", ["café", "45½°", "Müller"]),
        ("cp1252", ["café", "«À»", "Müller"]),
        ("cp1252", ["45½°", "Ø"]),
        ("cp1252", ["Sí", "Não"]),
        ("koi8-r", ["Москва", "Казань"]),
        ("euc_jp", ["さくら", "カタカナ"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Ηράκλειο"]),
        ("cp1252", ["°C", "µg/m³"]),
        ("cp1252", ["“Café”", "ação"]),
    ],
)
@pytest.mark.parametrize(("plain_rows", "times"), [(0, 1), (0, 150), (30_000, 1)])
def test_the_encoding_is_found(db, encoding, words, plain_rows, times):
    cells = ["green tea"] * plain_rows + words * times
    content = "word,n\n" + "".join(f"{cell},{number}\n" for number, cell in enumerate(cells))
    assert [row[0] for row in imported(db, content.encode(encoding))[1]] == cells


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["М", "Ж"]),  # noqa: RUF001
        ("euc_jp", ["田中", "東京", "鈴木", "大阪"]),
        ("cp1250", ["příjem", "může", "ještě", "při", "všechny", "před", "městě", "některé", "případě"]),
    ],
)
def test_an_encoding_in_doubt_is_refused(db, encoding, words):
    Path("f.csv").write_bytes(("word,n\n" + "".join(f"{word},1\n" for word in words)).encode(encoding))
    assert "WITH (encoding = " in refusal(db, "IMPORT 'f.csv' INTO t")
    assert [row[0] for row in imported(db, None, options=f"WITH (encoding = '{encoding}')")[1]] == words


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,c\n1,Zürich\n2,Genève\n".encode() + b"3,caf\xe9\n", "line 4 holds the byte 0xE9"),
        ("a,c\r\n1,x\r\n".encode("utf-8-sig") + b"3,caf\xe9\r\n", "line 3 holds the byte 0xE9"),
        (b"a,c\n" + "1,Москва\n".encode() * 5000 + b"\xff,x\n", "line 5002 holds the byte 0xFF"),
        (b"a,c\n1,x\n2,y\0\n3,z\n", "line 3 holds a NUL"),
    ],
    ids=range(4),
)
def test_a_stray_byte_is_named_by_its_line(db, content, cause):
    Path("f.csv").write_bytes(content)
    assert cause in refusal(db, "IMPORT 'f.csv' INTO t")


def test_a_workbook_is_read_below_its_title_and_by_sheet(db):
    book = Workbook()
    for row in [["Sales of 2024"], [], HEADER, *ROWS]:
        book.active.append(row)
    for row in [["x", "y"], [1, 2]]:
        (book["other"] if "other" in book else book.create_sheet("other")).append(row)
    book.save("f.xlsx")
    assert imported(db, None, "f.xlsx")[:2] == (HEADER, ROWS)
    assert imported(db, None, "f.xlsx", "WITH (sheet = 'other')")[:2] == (["x", "y"], [(1, 2)])
    assert "did you mean 'other'" in refusal(db, "IMPORT 'f.xlsx' INTO u WITH (sheet = 'othr')")


def test_a_workbooks_numbers_are_never_reinterpreted(db):
    book = Workbook()
    for row in [["x", "typed", "mixed"], [1.234, "1,5", 2.5], [5.678, "2,5", "none of it"]]:
        book.active.append(row)
    book.save("f.xlsx")
    assert imported(db, None, "f.xlsx")[1] == [(1.234, 1.5, "2.5"), (5.678, 2.5, "none of it")]


def test_units_and_a_total_that_does_not_add_up_are_pointed_out(db):
    _, rows, told = imported(db, "item,price,n\ntea,$1.50,1\njam,$2.00,#DIV/0!\nTotal,$9.50,7\n")
    assert rows[1:] == [("jam", "$2.00", None), ("Total", "$9.50", 7)]
    assert "price is text, since its numbers carry a unit" in told
    assert "the last row, 'Total, $9.50, 7', is kept as data" in told


def test_words_for_truth_stay_text(db):
    assert imported(db, "a,b,c\nyes,t,F\nno,f,F\n")[1] == [("yes", "t", "F"), ("no", "f", "F")]


@pytest.mark.parametrize(("last", "first", "read"), [("1.4", 1.0, 1.4), ("n/a", 1, None), ("007", "1", "007")])
def test_the_last_row_has_its_say(db, last, first, read):
    rows = imported(db, "x,c\n" + "1,a\n" * 30_000 + f"{last},b\n")[1]
    assert (rows[0][0], rows[-1][0]) == (first, read)


def test_marks_of_missing_numbers_and_padding(db):
    _, rows, told = imported(db, "x, land\n1, NA\n?, FR\nNA, ?\n ?, DE\n")
    assert rows == [(1, "NA"), (None, "FR"), (None, None), (None, "DE")]
    assert "marks a missing value" in told
    assert imported(db, "x,c\n1,a\n-1,b\n", options="WITH (missing = '-1')")[1] == [(1, "a"), (None, "b")]


@pytest.mark.parametrize("content", ["5.1,3.5,setosa\n4.9,3.0,setosa\n6.0,2.2,other\n", "x,s,n\nx,y,n\nb,s,w\n"])
def test_no_row_is_lost_to_a_header_that_is_not_there(db, content):
    columns, rows, told = imported(db, content, "f.data")
    assert (columns, len(rows)) == (["column1", "column2", "column3"], 3)
    assert "no header found" in told


@pytest.mark.parametrize("bad", ["3", "3,c,extra"])
def test_a_ragged_row_is_named_by_its_line(db, bad):
    Path("f.csv").write_text(f"x,c\n1,a\n\n2,b\n{bad}\n4,d\n")
    assert "line 5 has" in refusal(db, "IMPORT 'f.csv' INTO t")


def test_a_row_that_starts_with_a_hash_is_data(db):
    assert imported(db, "tag,n\n#1,1\nb,2\n")[1] == [("#1", 1), ("b", 2)]


def test_what_is_ambiguous_names_the_option_that_settles_it(db):
    Path("f.csv").write_text("day,n\n01/02/2024,1\n03/04/2024,2\n")
    assert "dateformat = '%d/%m/%Y'" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert imported(db, None, options="WITH (dateformat = '%d/%m/%Y')")[1][0] == (date(2024, 2, 1), 1)
    Path("f.csv").write_text('x,n\n"1,234",1\n"2,500",2\n')
    assert "decimal = ','" in refusal(db, "IMPORT 'f.csv' INTO u")


ARFF = """% a comment
@RELATION shop
@attribute class {good, 'not good'}
@attribute 'unit price' REAL
@attribute grade {1, 2}
@attribute seen date "yyyy-MM-dd HH:mm"
@data
'not good', 1.5, 2, "2024-01-31 08:00"
% another
good, ?, 1, ?
{1 3}
"""
KEEL = """@relation r
@attribute kind {0, 1}
@attribute x real [0.0, 9.0]
@inputs x
@outputs kind
@data
1, 2.5
0, <null>
"""


def test_declared_attributes_stay_nominal_and_the_class_goes_last(db):
    assert imported(db, ARFF, "f.arff")[:2] == (
        ["unit price", "grade", "seen", "class"],
        [(1.5, "2", datetime(2024, 1, 31, 8), "not good"), (None, "1", None, "good"), (3, "1", None, "good")],
    )
    assert imported(db, KEEL, "f.dat")[:2] == (["x", "kind"], [(2.5, "1"), (None, "0")])
    Path("f.names").write_text("go, stay. | the classes\n\nwind speed: continuous.\nsky: 1, 2.\n")
    expected = (["wind speed", "sky", "class"], [(3, "1", "go"), (None, "2", "stay")])
    assert imported(db, "3, 1, go\n?, 2, stay.\n", "f.data")[:2] == expected
    assert imported(db, None, "f.names")[:2] == expected


def test_an_existing_table_is_kept_without_replace(db):
    imported(db, CLEAN)
    assert "add REPLACE" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert "no such file" in refusal(db, "IMPORT 'absent.csv' INTO t REPLACE")
    assert column(db, "SELECT count(*) FROM t") == [3]
