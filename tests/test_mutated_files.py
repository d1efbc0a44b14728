"""Damaged files end in a table or in an inductdb.Error. INDUCTDB_MUTATIONS multiplies the number of rounds."""

import gzip
import random
from datetime import date, timedelta
from pathlib import Path

import pytest
from files import ods_cell, rewrite_part, save_ods, save_workbook
from support import ROUNDS
from test_file_formats import ARFF as ARFF_DIALECTS
from test_file_formats import NAMES
from test_files import ARFF, CLEAN, GERMAN, KEEL

import inductdb

N_MUTATIONS = 15 * ROUNDS
REPORT = 'Sales\n\nsite,Size,,code\n,kg,wait,\na,"1,395",25:00:00,2.10\nb,477,1:00:00,2.1\nTotal,"1,872",,\nc,3,,3\n'
C45_ROWS = "3.5,fine,sun,go\n?,poor,?,stay.\n"
SAMPLES = {
    "plain.csv": CLEAN.encode(),
    "german.csv": GERMAN.encode("cp1252"),
    "report.csv": REPORT.encode(),
    "blanks.txt": b'x y "the day"\n1 2.5 25/03/55\n3  4.5 13/01/62\n',
    "wide.tsv": CLEAN.replace(",", "\t").encode("utf-16"),
    "packed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "f.arff": ARFF.encode(),
    "weights.arff": ARFF_DIALECTS["weights.arff"].encode(),
    "dates.arff": ARFF_DIALECTS["dates.arff"].encode(),
    "keel.dat": KEEL.encode(),
    "f.names": NAMES.encode(),
    "f.data": C45_ROWS.encode(),
    "f.tab": b"c\tmass\tname\nd\tcontinuous\tstring\nclass\t\tmeta\n0\t1.5\tAda\n1\t?\tBo\n",
    "f.json": b'[{"": 0, "a": 1, "b": null, "d": "2024-01-31"}, {"a": "x", "A": [1], "c": {"d": 2.5}}]',
}
PIECES = [
    *(bytes([each]) for each in b"\"',;:\t\n\r\0 {}[]%\\@|?.-0E\xe9\xff"),
    *(b"", b"\r\n", b'""', b"1e999", b"9" * 40, b"Total", b"NA", "\ufeff".encode(), "²".encode(), "\u2028".encode()),
]


def mutated(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 4)):
        at, source = draw.randint(0, len(content)), draw.randint(0, len(content))
        piece = draw.choice([draw.choice(PIECES), draw.choice(PIECES), draw.randbytes(2), content[source:][:20]])
        content[at : at + draw.choice([0, 0, 1, 1, 9, 60])] = piece
    return bytes(content)


def assert_read_or_refused(db, name):
    try:
        db.execute(f"IMPORT '{name}' INTO t REPLACE")
    except inductdb.Error as error:
        assert error.message.startswith(f"cannot read '{name}'"), Path(name).read_bytes()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file_is_read_or_refused(db, name):
    draw = random.Random(name)
    Path("f.names").write_text(NAMES)
    Path("f.data").write_text(C45_ROWS)
    for _ in range(N_MUTATIONS):
        Path(name).write_bytes(mutated(SAMPLES[name], draw))
        assert_read_or_refused(db, name)


@pytest.mark.parametrize(("name", "part"), [("f.xlsx", "xl/worksheets/sheet1.xml"), ("f.ods", "content.xml")])
def test_a_mutated_workbook_is_read_or_refused(db, name, part):
    draw = random.Random(name)
    rows = [["x", "day", "c"], [1.5, date(2024, 1, 31), "lo"], [2, date(2024, 2, 1), None]]
    save_workbook([*rows, [timedelta(hours=30), None, "hi"]], merged=["C2:C3"])
    save_ods([*rows, [3, None, ods_cell("hi", 'table:number-rows-spanned="2"')], [4]])
    original = Path(name).read_bytes()
    for _ in range(N_MUTATIONS):
        Path(name).write_bytes(original)
        if draw.random() < 0.8:
            rewrite_part(name, part, lambda xml: mutated(xml, draw))
        else:
            Path(name).write_bytes(mutated(original, draw))
        assert_read_or_refused(db, name)
