"""Variables, blocks and scouts."""

import signal
import subprocess
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
from support import COMMAND, ROBOT_RULES, ROOT, column, notices, one, record, refusal, shell, shell_in_process, table

import inductdb
from inductdb import limits
from inductdb.language.scripts import split
from inductdb.runtime.session import Listener

BEST_FOR = """
CREATE SCOUT best_for(src) AS
  FOR goal IN (SELECT unnest(['group', 'holding'])) DO
    SET VARIABLE winner = (SELECT arg_min(learner, error) FROM (
      COMPARE anneal, hider(rc = 0.1) ON $src TARGET $goal FOLDS 2));
    SET VARIABLE title = 'best_' || $goal;
    LEARN RULES FROM $src TARGET $goal USING $winner AS $title;
  END FOR;
END SCOUT;
"""
AWKWARD = ["x; DROP TABLE y", "it's", 'say "hi"', "a.b", "a@2", "$src", "--", "END SCOUT", "TARGET", "two\nlines", "7"]


def test_a_scout_runs_after_a_restart_on_a_table_of_any_name():
    assert shell_in_process("k.duckdb", "--demo", "-c", BEST_FOR).returncode == 0
    with inductdb.connect("k.duckdb") as db:
        assert db.execute("FROM induct.runs").rows == db.execute("SHOW MODELS").rows == []
        db.execute('CREATE TABLE y (a INT); CREATE TABLE "x; DROP TABLE y" AS FROM robots')
        assert record(db, "RUN SCOUT best_for('x; DROP TABLE y')")["name"] == "best_holding"
        assert column(db, "SELECT source FROM (SHOW MODELS)") == ['"x; DROP TABLE y"'] * 2
        assert db.execute("SELECT scout, succeeded, message, (SELECT count(*) FROM y) FROM induct.runs").rows == [
            ("best_for", True, None, 0)
        ]


@pytest.mark.parametrize("name", AWKWARD)
def test_a_value_is_one_table_column_model_or_value_whatever_it_holds(db, name):
    quoted = '"' + name.replace('"', '""') + '"'
    db.execute(f"CREATE TABLE {quoted} AS SELECT i AS x, if(i > 5, ?, 'other') AS {quoted} FROM range(9) t(i)", [name])
    db.execute("SET VARIABLE v = ?", [name])
    db.execute("CREATE RULES $v FOR $v TARGET $v RISK $v AS IF x > 5 THEN 0.9 ELSE 0.1")
    assert record(db, "TEST $v ON $v")["model"] == name
    assert one(db, "SELECT auc FROM (TEST $v ON $v) WHERE model = $v") == 1
    assert one(db, "SELECT'<'||$v||'>'") == f"<{name}>"


def test_a_variable_stands_for_a_file_a_version_a_number_a_schemas_table_and_an_option(robots):
    robots.execute(f"""{ROBOT_RULES}; ALTER MODEL paper DROP RULE 1; COPY robots TO 'r.csv';
        CREATE SCHEMA s; CREATE TABLE s.few AS FROM robots LIMIT 50""")
    for name, value in {"f": "r.csv", "m": "paper@1", "t": "s.few", "n": "3", "w": 2, "mode": "theory"}.items():
        robots.execute(f"SET VARIABLE {name} = ?", [value])
    assert robots.execute(
        "SELECT version, rows FROM (TEST $m ON $f) UNION ALL SELECT 0, rows FROM (TEST $m ON $t)"
    ).rows == [
        (1, 200),
        (0, 50),
    ]
    made = record(
        robots, "LEARN aq(max_rules = $n, mode = $mode, weights = {'bad': $w}) FROM (FROM robots LIMIT 40 * $w)"
    )
    assert made["statement"].startswith("LEARN aq(max_rules = $n, mode = $mode, weights = {'bad': $w})")
    assert '"max_rules":3' in made["options"]
    assert made["source"] == "(FROM robots LIMIT 40 * $w)"
    assert dict(robots.execute("DESCRIBE MODEL query_aq").rows)["source_rows"] == "unchanged"
    robots.execute("RESET VARIABLE w")
    assert dict(robots.execute("DESCRIBE MODEL query_aq").rows)["source_rows"].startswith("gone")
    robots.execute("SET VARIABLE how = 'hider(rc = 0.1) AS other'")
    assert "no rule learner" in refusal(robots, "LEARN RULES FROM robots USING $how")


def test_parameters_and_prepared_statements_keep_their_own_names(db):
    assert db.execute("SET VARIABLE x = 1; SELECT $x", {"x": 2}).rows == [(2,)]
    assert one(db, "PREPARE q AS SELECT $x; EXECUTE q(x := 3)") == 3
    assert one(db, "SELECT '$x' || $$ $x $$") == "$x $x "


@pytest.mark.parametrize(
    "value", ["NULL", "0.1::DOUBLE / 3", "DATE '2024-02-29'", "['a''b', NULL]", "{'k': 'a, b'}", "1.50", "'NULL'", "''"]
)
def test_a_value_keeps_its_type_through_a_loop_and_a_scout(db, value):
    db.execute("CREATE SCOUT echo(x) AS SELECT $x, typeof($x); END SCOUT")
    given = f"FOR v IN (SELECT {value}) DO RUN SCOUT echo($v); END FOR"
    assert db.execute(given).rows[0][0] == one(db, f"SELECT {value}")


def test_a_block_gives_its_variables_back_even_when_it_fails(db):
    db.execute("SET VARIABLE n = DATE '2020-01-01'; CREATE TABLE log (n INT)")
    body = "INSERT INTO log VALUES ($n); SELECT error('too small') WHERE $n < 3"
    loop = f"FOR n IN (FROM range(5) ORDER BY 1 DESC) DO FOR k IN (SELECT 1) DO {body} END FOR END FOR"
    assert "too small" in refusal(db, loop)
    assert column(db, "FROM log") == [4, 3, 2]
    assert (one(db, "SELECT $n"), "$k is not set" in refusal(db, "SELECT $k")) == (date(2020, 1, 1), True)


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("IF (SELECT true) THEN SELECT CASE WHEN false THEN 1 ELSE 2 END ELSE SELECT 3 END IF", 2),
        ("IF (SELECT false) THEN SELECT 1; ELSE IF (SELECT true) THEN SELECT 2; END IF; END IF", 2),
        ("IF (SELECT false) THEN ELSE SELECT if(true, 2, 1) AS for_ END IF", 2),
        ("IF (SELECT true) THEN BEGIN; END; SELECT 2 END IF", 2),
        (
            "IF (SELECT true) THEN CREATE RULES m FOR t AS IF x > 1 THEN 1 ELSE 2; SELECT 2 END IF",
            2,
        ),
        ("IF (SELECT true) THEN DROP TABLE IF EXISTS u; SELECT 'END IF' = 'END IF' /* END IF */ END IF", True),
    ],
)
def test_a_block_ends_where_its_own_words_say(db, script, answer):
    table(db, "t", "x, c", "1, 2 / 2, 1")
    assert len(list(split(f"{script}; SELECT 0"))) == 2
    assert one(db, script) == answer


def test_an_error_names_its_line_inside_the_scout_or_file_and_the_run_records_it(robots):
    Path("inner.kql").write_text("SELECT 1;\n\nRUN SCOUT broken('a long name of a model');")
    robots.execute("SELECT 1;\nCREATE SCOUT broken(m) AS\n  SELECT 1;\n  DIFF $m, $m ON robots INTO;\nEND SCOUT")
    message = refusal(robots, "RUN 'inner.kql'")
    assert message.startswith("in scout broken, line 3, column 29: the statement ends too early")
    assert record(robots, "SELECT succeeded, message FROM induct.runs") == {"succeeded": False, "message": message}
    Path("inner.kql").write_text("SELECT 1;\n\n  TEST nothing ON robots;")
    assert refusal(robots, "RUN 'inner.kql'").startswith("in 'inner.kql', line 3, column 8: no model")


def test_recursion_stops_at_its_limit(db):
    db.execute("CREATE SCOUT down(n) AS IF (SELECT $n > 0) THEN RUN SCOUT down($n - 1); END IF; SELECT $n; END SCOUT")
    assert one(db, "RUN SCOUT down(5)") == 5
    Path("self.kql").write_text("RUN 'self.kql'")
    assert f"at most {limits.BLOCKS} deep" in refusal(db, "RUN 'self.kql'")


def test_a_failed_scout_undoes_its_own_transaction_and_is_still_recorded(db):
    db.execute("CREATE SCOUT half AS BEGIN; CREATE TABLE t (x INT); SELECT error('stop'); COMMIT; END SCOUT")
    assert "stop" in refusal(db, "RUN SCOUT half")
    assert (column(db, "SHOW TABLES"), one(db, "SELECT succeeded FROM induct.runs")) == ([], False)


def test_piped_blocks_wait_for_their_end_and_take_values_from_the_command_line():
    script = "CREATE SCOUT s AS\n SELECT $a AS a;\n SELECT 1 + $b::INT AS b;\nEND SCOUT;\nRUN SCOUT s;\n"
    done = shell("k.duckdb", "--format", "csv", "--set", "a=007; x=1", "--set", "b=2", stdin=script)
    assert (done.returncode, done.stdout) == (0, "name\ns\na\n007; x=1\nb\n3\n")
    assert shell_in_process("--set", "nothing", "-c", "SELECT 1").returncode == 2
    with inductdb.connect("k.duckdb", read_only=True) as db:
        assert "b is not set" in refusal(db, "SET VARIABLE a = 1; RUN SCOUT s")


def test_a_kill_in_mid_scout_leaves_each_finished_statement_and_no_partial_one():
    rules = ROBOT_RULES.replace("paper", "$name")
    scout = f"CREATE SCOUT s AS FOR name IN (SELECT 'm' || i FROM range(1000) t(i)) DO {rules}; END FOR; END SCOUT"
    assert shell_in_process("k.duckdb", "--demo", "-c", scout).returncode == 0
    command = [*COMMAND, "k.duckdb", "--format", "json", "-c", "RUN SCOUT s"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as running:
        for _ in range(5):
            running.stdout.readline()
        running.kill()
    with inductdb.connect("k.duckdb") as db:
        names = column(db, "SHOW MODELS")
        assert 5 <= len(names) < 1000
        assert set(names) == {f"m{at}" for at in range(len(names))} == set(column(db, "SELECT model FROM induct.rules"))
        assert [db.model(name).name for name in names] == names


def test_tables_and_columns_named_like_the_new_statements_keep_working(db):
    db.execute("CREATE TABLE drift (patterns INTEGER, diff TEXT); CREATE TABLE patterns AS SELECT 1 AS run")
    assert db.execute("SELECT count(patterns), max(run) FROM (drift d RIGHT JOIN patterns p ON true)").rows == [(0, 1)]
    assert "your table scouts" in notices(db, "CREATE TABLE scouts (troop INT); SHOW scouts")
    assert column(db, "SHOW scouts") == ["troop"]


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ("REVIZE m ON t", 'did you mean "REVISE"'),
        ("REVIZE m ON $t", 'did you mean "REVISE"'),
        ("SELECT 1 FORM t", "syntax error"),
        ("LEARN RULES FORM $t", 'did you mean "FROM"'),
    ],
)
def test_a_scout_with_a_slip_is_not_stored(db, slip, words):
    assert words in refusal(
        db, f"CREATE SCOUT s(t) AS SET VARIABLE a = $t; IF (SELECT TRUE) THEN {slip}; END IF; END SCOUT"
    )
    assert db.execute("SHOW SCOUTS").rows == []


def test_named_parameters_are_still_duckdbs(db):
    db.execute("SET VARIABLE v = 5; EXPLAIN PREPARE p AS SELECT $a")
    assert db.execute("SELECT $A + 1, $v", {"a": 2, "V": 1}).rows == [(3, 1)]


def test_a_list_is_recorded_in_a_models_source(db):
    db.execute("""CREATE TABLE t AS SELECT i, i % 3 AS b, (i > 50)::VARCHAR AS y FROM range(99) r(i);
        FOR l IN (SELECT [1, 2]) DO
          CREATE RULES m FOR (FROM t WHERE list_contains($l, b)) TARGET y AS IF i > 50 THEN 'true' ELSE 'false';
        END FOR""")
    assert record(db, "ALTER MODEL m DROP RULE 1")["training_rows"] == 66


def test_a_variable_comes_back_after_a_failed_transaction(db):
    db.execute("CREATE TABLE t (a INT PRIMARY KEY); SET VARIABLE z = 'outer'; BEGIN")
    assert "failed the open transaction" in refusal(
        db, "FOR z IN (SELECT 'inner') DO INSERT INTO t VALUES (1), (1); END FOR"
    )
    assert one(db, "ROLLBACK; SELECT $z") == "outer"


def test_a_value_does_not_join_the_text_beside_it(db):
    db.execute("SET VARIABLE s = 'b'")
    assert "syntax error" in refusal(db, "SELECT 'a'\n$s")


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("SELECT NULL::BOOLEAN", "NULL"),
        ("SELECT NULL", "NULL"),
        ("SELECT max(head) > 'a' FROM robots WHERE false", "NULL"),
        ("SELECT head > 'a' FROM robots WHERE false", "no row"),
    ],
)
def test_a_check_without_an_answer_approves_nothing(robots, condition, cause):
    check = f"IF ({condition}) THEN SELECT error('bad'); ELSE APPROVE MODEL paper; END IF"
    assert f"this gives {cause}" in refusal(robots, f"{ROBOT_RULES}; {check}")
    assert robots.execute("FROM induct.approvals").rows == []


def with_values(script, **values):
    """The lines that a script prints as CSV, given these values by --set."""
    done = shell_in_process(
        "--format", "csv", *(f"--set={name}={value}" for name, value in values.items()), "-c", script
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_plain_number_on_the_command_line_is_a_number():
    figures = "min(i), $a < $b, $b-$minus, $tiny * 1000, $half + 1, DATE '2024-01-01' + $a"
    values = {"cut": "8.6", "a": "9", "b": "10", "minus": "-2", "tiny": "1e-3", "half": ".5"}
    assert (
        with_values(f"SELECT {figures} FROM range(20) t(i) WHERE i > $cut", **values)[1]
        == "9,true,12,1.0,1.5,2024-01-10"
    )


def test_a_code_on_the_command_line_keeps_its_spelling():
    codes = ["007", "2024-05", "+4930123", "1E5", "1_000", "nan", "1.2.3", "9" * 50, " 7", "\u0667", "250.10"]
    script = "; ".join(f"SELECT typeof($v{at}) AS t, '<' || $v{at} AS v" for at in range(len(codes)))
    rows = with_values(script, **{f"v{at}": code for at, code in enumerate(codes)})[1::2]
    assert rows == [*(f"VARCHAR,<{code}" for code in codes[:-1]), '"DECIMAL(5,2)",<250.10']


def test_a_number_on_the_command_line_still_serves_as_a_name_a_file_and_a_text_class():
    script = """
        CREATE TABLE "2024" AS SELECT i AS "7", i, if(i > 4, '1', '2.50') AS y FROM range(10) t(i);
        CREATE RULES $year FOR $year TARGET y AS IF i > $four THEN $one ELSE $other;
        CREATE RULES risk FOR $year TARGET y RISK $one AS IF i > $four THEN $p ELSE 0.1;
        EXPORT MODEL $year TO 'm.sql' WITH (table = $year);
        COPY (SELECT COLUMNS([$x]) FROM query_table($year) WHERE y LIKE $one) TO $year;
        SELECT count(*), (SELECT accuracy FROM (TEST $year ON $year)) FROM read_csv($year, header = true)
    """
    assert with_values(script, year=2024, x=7, four=4, one=1, other="2.50", p=0.9)[-1] == "5,1.0"


@pytest.mark.parametrize("value", ["3", "3::BIGINT", "'3'"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT DATE '2024-01-01' + INTERVAL $n DAY",
        "FROM range(100) LIMIT $n OFFSET $n",
        "FROM range(100) LIMIT $n PERCENT",
        "SELECT count(*) FROM (FROM range(100) USING SAMPLE $n)",
        "FROM range(100) USING SAMPLE $n PERCENT (reservoir, $n)",
        "FROM range(100) TABLESAMPLE reservoir($n ROWS) REPEATABLE ($n)",
        "SELECT 0.12345::DECIMAL($n, $n), [1, 2, 3]::INT[$n]",
        "CREATE OR REPLACE SEQUENCE s START WITH $n INCREMENT BY $n; SELECT nextval('s') FROM range(2)",
    ],
)
def test_a_variable_stands_where_sql_takes_only_a_literal(db, query, value):
    assert (
        db.execute(f"FOR n IN (SELECT {value}) DO {query}; END FOR").rows == db.execute(query.replace("$n", "3")).rows
    )


def test_a_variable_keeps_its_type_and_is_never_a_position(db):
    db.execute("SET VARIABLE n = -1::BIGINT; SET VARIABLE d = DATE '2024-01-02'; SET VARIABLE names = ['b']")
    assert db.execute("SELECT typeof($n), DATE $d + INTERVAL $n DAY = '2024-01-01'").rows == [("BIGINT", True)]
    assert db.execute("SELECT $n, count(*) FROM range(3) GROUP BY $n").rows == [(-1, 3)]
    assert one(db, "SELECT COLUMNS($names) FROM (SELECT 1 AS a, 2 AS b) WHERE 'b' LIKE $names[1]") == 2


def test_the_example_scout_takes_in_a_month_only_once(db):
    assert "may needs a look" in refusal(db, (ROOT / "examples/watch.kql").read_text())
    db.execute("RUN SCOUT check_month('april')")
    assert "may needs a look" in refusal(db, "RUN SCOUT check_month('may')")
    assert db.execute("FROM history ORDER BY ALL").rows == db.execute("FROM flights ORDER BY ALL").rows


def test_ctrl_c_stops_a_script_even_if_python_discards_the_exception(db):
    class Deaf(Listener):
        def result(self, outcome, rows):
            rows(outcome.sql)

        def finished(self):
            with suppress(KeyboardInterrupt):  # as happens inside a finalizer
                signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            db._session.run("CREATE TABLE a (x INT); CREATE TABLE b (x INT)", Deaf())
    finally:
        signal.signal(signal.SIGINT, previous)
    assert column(db, "SHOW TABLES") == ["a"]
