"""Where a table starts and ends in a CSV file or a workbook, and the options that settle its cells."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from files import imported, save_workbook
from support import column, notices, predictions, refusal

HEADER = ["site", "mass", "width", "c"]
ROWS = [(f"s{row}", row + 0.5, row % 3, "hi" if row > 5 else "lo") for row in range(12)]
TOTALS = (72.0, 12, None)
LAYOUTS = {
    "units": ([HEADER, [None, "kg", "cm", None], *ROWS], "'kg, cm' is a row of the header"),
    "one unit": ([HEADER, [None, "[kg]", None, None], *ROWS], "is a row of the header"),
    "dashes": ([HEADER, ["-"] * 4, *ROWS], "is a row of the header"),
    "groups": ([["Where", "Size", None, "Outcome"], HEADER, *ROWS], "is a row of the header"),
    "questions": (
        [HEADER, ["Where?", "How heavy?", "How wide?", "Renew?"], [f'{{"id":"Q{n}"}}' for n in range(4)], *ROWS],
        "Renew?' is a row of the header",
    ),
    "totals": ([HEADER, *ROWS, ["Total", *TOTALS]], "'Total, 72, 12' is left out as a row of totals"),
    "bare totals": ([HEADER, *ROWS, [None, *TOTALS]], "left out as a row of totals"),
    "everything": (
        [
            ["Survey", *[None] * 3],
            HEADER,
            [None, "kg", "cm", None],
            *ROWS,
            ["Sum", *TOTALS],
            ["Source: us", *[None] * 3],
        ],
        "'Source: us' is left out as a note",
    ),
}


def as_csv(rows):
    def spelt(cell):
        return '"' + cell.replace('"', '""') + '"' if isinstance(cell, str) else "" if cell is None else f"{cell:g}"

    return "".join(",".join(map(spelt, row)) + "\n" for row in rows)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_around_a_table_are_left_out_with_a_notice(db, layout):
    rows, notice = LAYOUTS[layout]
    save_workbook(rows)
    for columns, read, told in (imported(db, as_csv(rows)), imported(db, None, "f.xlsx")):
        assert (columns, read) == (HEADER, ROWS)
        assert notice in told


def test_options_keep_what_would_be_left_out(db):
    content = as_csv(LAYOUTS["everything"][0])
    rows = imported(db, content, options="WITH (header = TRUE, footer = 0)")[1]
    assert [row[:2] for row in (rows[0], *rows[-2:])] == [(None, "kg"), ("Sum", "72"), ("Source: us", None)]


def test_names_that_recur_below_groups_take_their_groups(db):
    assert imported(db, "2023 sales,,2024 sales,\nn,sum,n,sum\n" + "1,2.5,3,4.5\n" * 4)[0] == [
        f"{year} sales {name}" for year in (2023, 2024) for name in ("n", "sum")
    ]


def test_an_odd_first_or_last_row_is_data(db):
    rows = imported(db, "name,n,c\nAda,unknown,a\n" + "Bo,1,a\nCy,2,b\n" * 5 + "All Saints,4,b\n")[1]
    assert (len(rows), rows[0], rows[-1]) == (12, ("Ada", "unknown", "a"), ("All Saints", "4", "b"))


def test_wavelengths_are_a_header(db):
    assert imported(db, "400,410,class\n1.5,0.25,lo\n")[:2] == (["400", "410", "class"], [(1.5, 0.25, "lo")])


def test_hundreds_of_columns_need_little_memory(db):
    rows = [[f"x{place}" for place in range(400)], *([row + place / 8 for place in range(400)] for row in range(200))]
    db.execute("SET memory_limit = '300MB'")
    assert imported(db, as_csv(rows))[1] == list(map(tuple, rows[1:]))


def test_typed_cells_are_never_parsed_again(db):
    save_workbook([["x", "y"], [1.234, "1,5"], [2.345, "2,5"], ["n/a", "3,5"]])
    for options in ("", "WITH (decimal = ',')"):
        assert imported(db, None, "f.xlsx", options)[1] == [(1.234, 1.5), (2.345, 2.5), (None, 3.5)]
    save_workbook([["x", "n"], [1.234, 5], ["\u22123.75", "1,200"], ["1,234.5", 6]])
    assert imported(db, None, "f.xlsx")[1] == [(1.234, 5), (-3.75, 1200), (1234.5, 6)]


def test_merged_cells_fill_their_rows_and_uncomputed_formulas_are_noticed(db):
    save_workbook([["x", "c"], [1, "lo"], [2], ["=A2+A3", "hi"], [4]], merged=["B2:B3", "B4:B5"])
    _, rows, told = imported(db, None, "f.xlsx")
    assert rows == [(1, "lo"), (2, "lo"), (None, "hi"), (4, "hi")]
    assert "2 merged cells" in told
    assert "1 formula with no stored value" in told


def test_a_sheet_that_describes_another_is_passed_over(db):
    save_workbook([["column", "meaning"], *([name, f"the {name}"] for name in HEADER)], [HEADER, *ROWS])
    columns, rows, told = imported(db, None, "f.xlsx")
    assert (columns, rows) == (HEADER, ROWS)
    assert "reading the sheet 's2' (it has 's1' and 's2')" in told


def test_a_password_is_named_as_the_cause(db):
    compound_file = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0")
    Path("f.xlsx").write_bytes(compound_file + "EncryptedPackage".encode("utf-16-le"))
    assert "protected by a password" in refusal(db, "IMPORT 'f.xlsx' INTO t")


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("2020-01-02T03:04:05.678Z", datetime(2020, 1, 2, 3, 4, 5, 678_000, UTC)),
        ("30-11-12", date(2012, 11, 30)),
        ("1.2.3", "1.2.3"),
    ],
)
def test_json_has_the_dates_of_a_csv_file(db, cell, read):
    assert imported(db, f"at,n\n{cell},1\n")[1] == [(read, 1)]
    assert imported(db, json.dumps([{"at": cell, "n": 1}]).encode("utf-8-sig"), "f.json")[1] == [(read, 1)]


def test_an_ambiguous_date_in_json_is_not_guessed(db):
    Path("f.json").write_text('[{"at": "10-11-12"}]')
    assert "nothing tells the day from the month" in db.execute("IMPORT 'f.json' INTO u").notices[0]
    assert db.execute("FROM u").rows == [("10-11-12",)]
    assert imported(db, None, "f.json", "WITH (dateformat = '%d-%m-%y')")[1] == [(date(2012, 11, 10),)]


def test_codes_stay_as_typed_when_asked(db):
    rows = imported(db, "code,c\n" + "250.1,a\n250.10,b\n" * 9, options="WITH (text = ['CODE'])")[1]
    assert rows[:2] == [("250.1", "a"), ("250.10", "b")]
    assert 'did you mean "code"' in refusal(db, "IMPORT 'f.csv' INTO u WITH (text = ['cod'])")
    db.execute("LEARN c45 FROM 'f.csv' NOMINAL (code) AS m")
    assert predictions(db, "'f.csv'") == ["a", "b"] * 9


def test_a_nominal_number_of_a_file_still_matches_a_tables_number(db):
    imported(db, "grade,c\n" + "1,a\n2,b\n" * 9)
    db.execute("CREATE RULES m FOR 'f.csv' NOMINAL (grade) AS IF grade = 1 THEN 'a' ELSE 'b'")
    assert predictions(db, "t") == predictions(db, "'f.csv'") == ["a", "b"] * 9
    db.execute("CREATE RULES r FOR 'f.csv' RISK 2 TARGET grade NOMINAL (grade) AS IF c = 'b' THEN 1 ELSE 0")
    assert predictions(db, "t", "r") == [0, 1] * 9


def test_both_notices_about_a_unit_name_the_option(db):
    Path("f.csv").write_text("rate,x,c\n" + "".join(f"{n}.5%,{n % 2},{'ab'[n % 2]}\n" for n in range(40)))
    told = [each for each in notices(db, "LEARN c45 FROM 'f.csv'").split("\n") if "rate" in each]
    assert ["units = TRUE" in each for each in told] == [True, True]


def test_units_become_numbers_when_asked(db):
    content = 'rate,price,term,mixed\n12.5%,"$1,250.50",36 months,1 kg\n-3%,-$2,1 month,2 lb\n7 %,$0.5,NA,3 g\n'
    assert imported(db, content, options="WITH (units = TRUE)")[1] == [
        (12.5, 1250.5, 36, "1 kg"),
        (-3, -2, 1, "2 lb"),
        (7, 0.5, None, "3 g"),
    ]


def test_a_backslash_before_a_quote_names_the_option(db):
    Path("f.csv").write_text('part,c\n"pipe 3\\" wide",lo\nbolt,hi\n')
    assert "escape = '\\'" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert imported(db, None, options="WITH (escape = '\\')")[1] == [('pipe 3" wide', "lo"), ("bolt", "hi")]
    assert imported(db, 'a,n\n"x,1\ny,2\n', options="WITH (escape = '')")[1] == [('"x', 1), ("y", 2)]


def test_a_footer_and_a_short_row_name_their_options(db):
    Path("f.csv").write_text("x,c\n1,a\n2,b\n3,a\nTotal funded: 4100\n")
    assert "footer = n" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert imported(db, None, options="WITH (footer = 1)")[1] == [(1, "a"), (2, "b"), (3, "a")]
    Path("f.csv").write_text('x,c\n1,"a\nb"\n2\n3,c\n4,d,e\n5,f\n')
    assert "bad_rows = skip" in refusal(db, "IMPORT 'f.csv' INTO u")
    _, rows, told = imported(db, None, options="WITH (bad_rows = skip)")
    assert rows == [(1, "a\nb"), (3, "c"), (5, "f")]
    assert "line 4 and 6" in told


@pytest.mark.parametrize(
    ("end", "last"), [('2,  "b, c"\n', (2, "b, c")), ("2,b, \n", (2, "b")), ("\t,\u00a0\n \n", (1, "a"))]
)
def test_padding_may_start_late(db, end, last):
    assert imported(db, "x,c\n" + "1,a\n" * 1500 + end)[1][-1] == last


def test_a_bad_row_does_not_fail_the_users_transaction(db):
    Path("f.csv").write_text("x,c\n1,a\n2,b\n3\n")
    db.execute("BEGIN; CREATE TABLE kept AS SELECT 1")
    assert "line 4" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert column(db, "COMMIT; FROM kept") == [1]


def test_a_mark_is_never_taken_for_sql(db):
    assert imported(db, "x,c\n1,$$\n2,a'b\n3,z\n", options="WITH (missing = ['$$', 'a''b'])")[1][:2] == [
        (1, None),
        (2, None),
    ]


def test_years_below_groups_are_a_row_of_the_header(db):
    text = "region,Sales,,Cost,\n,2022,2023,2022,2023\n" + "N,10.5,11.5,3.5,4.5\n" * 3
    columns, rows, _ = imported(db, text)
    assert (columns, len(rows)) == (["region", "Sales 2022", "Sales 2023", "Cost 2022", "Cost 2023"], 3)


@pytest.mark.parametrize("first", ["A1,young,high", "Ann,unknown,refused"])
def test_a_first_row_with_words_for_numbers_is_data(db, first):
    text = f"id,age,income\n{first}\n" + "".join(f"A{row},{row},{row}00\n" for row in range(2, 30))
    assert len(imported(db, text)[1]) == 29


def test_an_average_goes_with_the_total_above_it(db):
    assert imported(db, "n,v\na,10\nb,20\nc,60\nTotal,90\nAverage,30\n")[1] == [("a", 10), ("b", 20), ("c", 60)]


def test_totals_among_the_rows_are_named(db):
    _, rows, told = imported(db, "r,i,v\nTotal,,42\nN,a,10\nN,b,20\nN Total,,30\nS,a,5\nS,b,7\n")
    assert (len(rows), "rows named 'Total' and 'N Total' are kept as data" in told) == (6, True)


@pytest.mark.parametrize(
    ("text", "options", "first", "said"),
    [
        ("town;people\nA;12.500\nB;980\n", "", 12500, "people holds '12.500', whose point is read as marking"),
        ("town;lat;price\nA;52.520;12,5\nB;48.137;1,75\n", "", 52520, "lat holds '52.520'"),
        ("name;price\na;1 250,50 €\nb;980,00 €\n", "WITH (units = TRUE)", 1250.5, "decimal mark is a comma"),
        ("y,born\na,25/12/58\nb,13/01/99\n", "", date(2058, 12, 25), "years of born are read as 1969 to 2068"),
        ("n,sex\n1,NA\nNA,f\n3,m\n", "", "NA", "in sex, 'NA' is text"),
    ],
)
def test_a_doubtful_reading_is_told_by_its_column(db, text, options, first, said):
    _, rows, told = imported(db, text, options=options)
    assert rows[0][1] == first
    assert said in told


def test_an_amount_is_never_advised_to_be_missing(db):
    told = imported(db, "x,c\n" + "$1.50,a\n" * 5 + "($300.00),b\n", options="WITH (units = TRUE)")[2]
    assert ("since it holds '($300.00)'" in told, "missing =" in told) == (True, False)


def test_dates_typed_as_text_join_those_of_a_workbook(db):
    save_workbook([["day", "n"], [date(2024, 1, 2), 1], ["13/02/2024", 2]])
    rows = imported(db, None, "f.xlsx", "WITH (dateformat = '%d/%m/%Y')")[1]
    assert rows == [(date(2024, 1, 2), 1), (date(2024, 2, 13), 2)]


def test_json_that_is_no_even_table_says_so(db):
    mixed = '[{"age": 30}, {"age": "old"}]'
    assert "age has no one type" in imported(db, mixed, "f.json")[2]
    assert imported(db, mixed, "f.json", "WITH (text = 'age')")[1] == [("30",), ("old",)]
    assert "one nested record" in imported(db, '{"data": [{"a": 1}, {"a": 2}]}', "f.json")[2]


@pytest.mark.parametrize(
    ("above", "row", "below"),
    [
        ("site,lead,zinc\nWest,ND,BDL\n", "s{0},{0},{0}\n", ""),
        ("ticket,c\nPC 17599,first\n", "34{0},second\n", ""),
        ("id,,score\nAnn,x,absent\n", "n{0},y{0},{0}\n", ""),
        ("a,b\n-,-\n", "+{0},-\n", ""),
        ("film,oscars,c\nJaws,1,a\n", "f{0},0,a\n", "Mean Girls,1,\n"),
        ("film,oscars,c\nJaws,1,a\n", "f{0},0,a\n", "Total Recall,1,\n"),
        ("film,oscars,c\nJaws,1,a\nBig,1,b\n", "f{0},0,a\n", "Total Recall,2,b\n"),
        ("text,label\n", "review {0},a\n", "Note: call me back,\n"),
        ("x,y,z\n1,1,0\n2,0,1\n", "{0},0,0\n", ",1,1\n"),
    ],
)
def test_no_row_is_lost_to_a_coincidence(db, above, row, below):
    text = above + "".join(map(row.format, range(10, 40))) + below
    assert len(imported(db, text)[1]) == text.count("\n") - 1


def test_two_numbers_beside_a_name_are_no_header(db):
    assert len(imported(db, "a,100,101\nb,300,250\nc,120,7\n")[1]) == 3


def test_json_keys_that_differ_in_case_keep_their_values(db):
    assert imported(db, '[{"id": 1, "ID": 7}, {"id": 2, "ID": 8}]', "f.json")[1] == [(1, 7), (2, 8)]


def test_text_codes_beside_a_workbooks_fractions_keep_their_zeros(db):
    save_workbook([["code", "n"], [250.1, 1], ["008.45", 2]])
    assert imported(db, None, "f.xlsx")[1] == [("250.1", 1), ("008.45", 2)]


def test_a_nominal_number_that_merges_no_codes_stays_a_number(db):
    Path("f.csv").write_text("x,c\n" + "a,1\nb,2\n" * 9)
    db.execute("LEARN c45 FROM 'f.csv' TARGET c NOMINAL (c) AS m")
    assert predictions(db, "'f.csv'") == [1, 2] * 9


def test_padding_is_not_taken_from_inside_quotes(db):
    text = 'a,b\n1,  "padded"\n2,"l1,  \n   \nend"\n'
    assert imported(db, text)[1] == [(1, "padded"), (2, "l1,  \n   \nend")]


def test_a_cell_that_only_starts_in_quotes_keeps_them(db):
    text = 'title,c\n"Big" pipe,lo\n"Smith, J",hi\n'
    assert imported(db, text)[1] == [('"Big" pipe', "lo"), ("Smith, J", "hi")]


def test_a_quoted_cell_may_cross_the_end_of_the_lines_examined(db):
    text = "a,b\n" + "x,1\n" * 998 + '"say ""hi""\nagain",2\n'
    assert imported(db, text)[1][-1] == ('say "hi"\nagain', 2)


def test_a_total_is_found_though_rows_need_not_keep_their_order(db):
    rows = 700_000  # more than one of DuckDB's buffers, so that threads could overtake one another
    Path("f.csv").write_text("name,n\n" + f"{'x' * 100},1\n" * rows + f"Total,{rows}\n")
    db.execute("SET preserve_insertion_order = false; SET threads = 4; IMPORT 'f.csv' INTO t")
    assert db.execute("SELECT count(*), max(n) FROM t").rows == [(rows, 1)]
