"""Where a table starts and ends in a CSV file or a workbook, and the options that settle its cells."""

import json
import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from files import imported, ods_cell, rewrite_part, save_ods, save_workbook
from openpyxl import load_workbook
from support import column, predictions, refusal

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


def test_thousands_of_columns_need_little_memory(db):
    rows = [[f"x{place}" for place in range(2000)], *([row + place / 8 for place in range(2000)] for row in range(200))]
    db.execute("SET memory_limit = '1GB'; SET temp_directory = ''")
    assert imported(db, as_csv(rows))[1] == list(map(tuple, rows[1:]))
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    assert imported(db, json.dumps(records), "f.json")[1] == list(map(tuple, rows[1:]))


def test_a_json_record_may_be_very_long(db):
    Path("f.json").write_text(json.dumps([{"a": "x"}, {"a": "y" * 40_000_000}]))
    db.execute("SET memory_limit = '2GB'; SET threads = 2")
    assert column(db, "IMPORT 'f.json' INTO t; SELECT length(a) FROM t") == [1, 40_000_000]


def test_typed_cells_are_never_parsed_again(db):
    save_workbook([["x", "y"], [1.234, "1,5"], [2.345, "2,5"], ["n/a", "3,5"]])
    for options in ("", "WITH (decimal = ',')"):
        assert imported(db, None, "f.xlsx", options)[1] == [(1.234, 1.5), (2.345, 2.5), (None, 3.5)]
    save_workbook([["x", "n"], [1.234, 5], ["\u22123.75", "1,200"], ["1,234.5", 6]])
    assert imported(db, None, "f.xlsx")[1] == [(1.234, 5), (-3.75, 1200), (1234.5, 6)]


def test_merged_cells_fill_their_rows(db):
    save_workbook([["x", "c"], [1, "lo"], [2], [3, "hi"], [4]], merged=["B2:B3", "B4:B5"])
    covered, spanning = "<table:covered-table-cell/>", 'table:number-rows-spanned="2"'
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [["x", "c"], [1, ods_cell("lo", spanning)], [2, covered], [3, ods_cell("hi", spanning)], [4, covered]]
    save_ods([gap, *([margin, *row] for row in rows)])
    for name in ("f.xlsx", "f.ods"):
        _, rows, told = imported(db, None, name)
        assert rows == [(1, "lo"), (2, "lo"), (3, "hi"), (4, "hi")]
        assert "2 merged cells" in told


def test_formulas_that_were_never_computed_are_refused(db):
    save_workbook([["x", "c"], [1, "lo"], ["=A2+1", "hi"]], [["y", "z"], [1, 2]])
    save_ods([["x", "c"], [1, "lo"], ['<table:table-cell table:formula="of:=[.A2]+1"/>', "hi"]])
    for name in ("f.xlsx", "f.ods"):
        assert "a formula in row 3 has no stored result" in refusal(db, f"IMPORT '{name}' INTO u")
        assert imported(db, None, name, "WITH (footer = 1)")[1] == [(1, "lo")]
    assert imported(db, None, "f.xlsx", "WITH (sheet = 2)")[1] == [(1, 2)]
    sheet = "xl/worksheets/sheet1.xml"
    rewrite_part("f.xlsx", sheet, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml))  # as XlsxWriter does
    assert "no stored result" in refusal(db, "IMPORT 'f.xlsx' INTO u")
    rewrite_part("f.xlsx", sheet, lambda xml: xml.replace(b"<v>0</v>", b"<v>2</v>"))
    assert imported(db, None, "f.xlsx")[1] == [(1, "lo"), (2, "hi")]


def test_leading_zeros_that_a_format_shows_are_kept(db):
    save_workbook([["place", "n"], [2134, 1], [90210, 2]])
    book = load_workbook("f.xlsx")
    book["s1"]["A2"].number_format = book["s1"]["A3"].number_format = "00000"
    book.save("f.xlsx")
    save_ods([["place", "n"], [ods_cell(2134).replace(">2134<", ">02134<"), 1], [90210, 2]])
    assert imported(db, None, "f.xlsx")[1] == imported(db, None, "f.ods")[1] == [("02134", 1), ("90210", 2)]


def test_a_table_that_is_spread_over_sheets_is_not_read_in_part(db):
    save_workbook([["January"], HEADER, *ROWS[:6]], [["February"], HEADER, *ROWS[6:]])
    assert "the sheets 's1' and 's2' have the same columns" in refusal(db, "IMPORT 'f.xlsx' INTO t")
    assert imported(db, None, "f.xlsx", "WITH (sheet = 's2')")[1] == ROWS[6:]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_workbooks_cell_may_have_two_lines(db, end):
    save_workbook([["n", "address"], [1, "12 High St|Leeds"], [2, "b"]])
    for part in ("xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"):
        rewrite_part("f.xlsx", part, lambda xml: xml.replace(b"|", "".join(f"&#{ord(c)};" for c in end).encode()))
    assert imported(db, None, "f.xlsx")[1] == [(1, "12 High St\nLeeds"), (2, "b")]


def test_names_that_are_written_in_each_row_of_a_header_count_once(db):
    header = [["site", "people", "people", "people"], ["site", "local", "local", "all"], ["site", "m", "f", "all"]]
    rows = [(f"s{row}", row, 2 * row, 3 * row) for row in range(4)]
    save_workbook([*header, *rows])
    for read in (imported(db, None, "f.xlsx"), imported(db, as_csv([*header, *rows]))):
        assert read[:2] == (["site", "m", "f", "all"], rows)


@pytest.mark.parametrize("rows_between", [1, 5, 300])
def test_a_header_that_comes_again_is_no_row(db, rows_between):
    page = (ROWS * 25)[:rows_between]
    save_workbook([HEADER, *page] * 3)
    assert imported(db, None, "f.xlsx")[:2] == (HEADER, page * 3)
    for joined in (as_csv([HEADER, *page]), "\ufeff" + as_csv([HEADER, *page]).replace('"', "")):
        assert imported(db, joined * 3)[:2] == (HEADER, page * 3)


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


@pytest.mark.parametrize(
    "rows",
    [
        "N,a,10\nN,b,20\nN Total,,30\nS,a,5\nS,b,7\n",
        "Total,,42\nN,a,10\nN,b,20\nS,a,5\nS,b,7\n",
        "N,a,10\nN,b,20\nN,Subtotal,30\nS,a,5\nS,b,7\nS,Subtotal,12\nTotal,,42\n",
    ],
)
def test_totals_among_the_rows_are_refused(db, rows):
    Path("f.csv").write_text(f"r,i,v\n{rows}")
    assert "adds up other rows" in refusal(db, "IMPORT 'f.csv' INTO t")
    assert len(imported(db, None, options="WITH (footer = 0)")[1]) == rows.count("\n")


def test_a_row_named_total_that_adds_nothing_up_is_data(db):
    assert len(imported(db, "firm,n\nBP,10\nEni,20\nTotal,7\nShell,5\nOMV,9\n")[1]) == 5


@pytest.mark.parametrize("rows", ["Good,4,10\nPoor,2,99\nAverage,3,17\n", "Good,1,10\nPoor,2,20\nAverage,3,30\n"])
def test_a_last_row_named_average_is_data(db, rows):
    _, read, told = imported(db, f"rating,stars,price\n{rows}")
    assert len(read) == 3
    assert "footer = 1" in told


def test_a_total_that_may_add_up_by_chance_is_refused(db):
    Path("f.csv").write_text("firm,rank,n\nBP,1,50\nEni,2,70\nTotal,3,17\n")
    assert "(footer = 0) to keep it, or WITH (footer = 1)" in refusal(db, "IMPORT 'f.csv' INTO t")


@pytest.mark.parametrize(
    ("text", "options", "first", "said"),
    [
        ("town;lat;price\nA;52.520;12,5\nB;48.137;1,75\n", "", 52520, "lat holds '52.520'"),
        ("name;price\na;1 250,50 €\nb;980,00 €\n", "WITH (units = TRUE)", 1250.5, "decimal mark is a comma"),
        ("y,born\na,25/12/58\nb,13/01/99\n", "", date(1958, 12, 25), "years of born are read as 1930 to 2029"),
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


def test_a_json_key_of_several_types_is_typed_by_its_text(db):
    assert imported(db, '[{"age": 30}, {"age": "old"}]', "f.json")[1] == [("30",), ("old",)]
    assert imported(db, '[{"age": 30}, {"age": "31"}, {"age": "n/a"}]', "f.json")[1] == [(30,), (31,), (None,)]


def test_one_nested_json_record_is_pointed_out(db):
    assert "one nested record" in imported(db, '{"data": [{"a": 1}, {"a": 2}]}', "f.json")[2]


def test_a_json_key_that_is_always_null_is_a_text_column(db):
    imported(db, '[{"a": 1, "note": null}, {"a": 2, "note": null}]', "f.json")
    assert column(db, "INSERT INTO t VALUES (3, 'new'); SELECT note FROM t") == [None, None, "new"]
    imported(db, '[{"a": {"note": null}}, {"a": null}]', "f.json")
    assert column(db, "INSERT INTO t VALUES ({note: 'new'}); SELECT a.note FROM t") == [None, None, "new"]


def test_an_empty_json_key_gets_a_name(db):
    content = json.dumps([{"": 0, "a": 'say "":', "b": ""}, {"": 1, "a": "x", "b": "y"}])
    assert imported(db, content, "f.json")[:2] == (["column1", "a", "b"], [(0, 'say "":', ""), (1, "x", "y")])


@pytest.mark.parametrize(
    ("above", "row", "below"),
    [
        ("site,lead,zinc\nWest,ND,BDL\n", "s{0},{0},{0}\n", ""),
        ("ticket,c\nPC 17599,first\n", "34{0},second\n", ""),
        ("id,,score\nAnn,x,absent\n", "n{0},y{0},{0}\n", ""),
        ("kind,n,c\nkind,unknown,hi\n", "k{0},{0},lo\n", ""),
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
    name = "x".ljust(100, "-")  # letters would be slow to strip, when the reader tries the column as numbers
    Path("f.csv").write_text("name,n\n" + f"{name},1\n" * rows + f"Total,{rows}\n")
    db.execute("SET preserve_insertion_order = false; SET threads = 4; IMPORT 'f.csv' INTO t")
    assert db.execute("SELECT count(*), max(n) FROM t").rows == [(rows, 1)]
