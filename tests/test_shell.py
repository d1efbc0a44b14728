"""The command line and the prompt."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest
from support import COMMAND, HANG_SECONDS, ROBOT_RULES, shell, shell_in_process

from inductdb.language import tokens
from inductdb.language.scripts import whole_statements
from inductdb.learners.precompiling import precompile
from inductdb.learners.registry import Learner, methods_for
from inductdb.models import Predictor
from inductdb.shell.completion import Catalog, completions
from inductdb.shell.repl import is_ready
from inductdb.work import Work

ROWS = "FROM (VALUES (1, 'a,\"b\"|'), (NULL, '')) t(n, s)"
CONTROL_CHARACTERS = "SELECT chr(27) || '[2J' || chr(155) || 'end' AS s"


def spawn(*arguments, **environment):
    """Start the command at a terminal of 80 columns. Every wait is for some output, however long that takes."""
    environment = os.environ | {"HOME": str(Path.cwd()), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"} | environment
    program, *options = COMMAND
    return pexpect.spawn(
        program, [*options, *arguments], env=environment, encoding="utf-8", timeout=HANG_SECONDS, dimensions=(24, 80)
    )


def output_at_a_terminal(*arguments):
    child = spawn(*arguments)
    output = child.read()
    assert child.wait() == 0
    return output


@contextmanager
def prompt(*arguments, **environment):
    """Open the prompt, and at the end leave it with Ctrl-D, which must succeed."""
    child = spawn(*arguments, **environment)
    try:
        child.expect("inductdb>")
        yield child
        child.sendeof()
        child.expect(pexpect.EOF)
    except BaseException:
        child.kill(signal.SIGKILL)
        raise
    finally:
        child.wait()  # close() alone would give the process only a tenth of a second to end
        child.close()
    assert child.exitstatus == 0


def enter(child, line, answer):
    """Type a line, wait for a pattern and then for the next prompt, and return what else was shown."""
    child.send(f"{line}\r")
    child.expect(answer)
    shown = child.before
    child.expect("inductdb>")
    return shown + child.before


@pytest.fixture(scope="module")
def demo_learners_compiled():
    """Fill the kernel cache with what `--demo` compiles in the background, so that no prompt does it again."""
    for name in ("anneal", "hider"):
        precompile(name, Work())


def test_each_format():
    assert shell_in_process("--format", "csv", "-c", ROWS).stdout == 'n,s\n1,"a,""b""|"\n,""\n'
    lines = shell_in_process("--format", "json", "-c", f"{ROWS}; CREATE TABLE t (x INT); FROM t").stdout.splitlines()
    assert list(map(json.loads, lines)) == [[{"n": 1, "s": 'a,"b"|'}, {"n": None, "s": ""}], []]
    assert '| 1 | a,"b"\\| |' in shell_in_process("--format", "markdown", "-c", ROWS).stdout


def test_a_script_stops_at_its_first_error_wherever_it_comes_from():
    script = "SELECT 'first';\nSELECT nope;\nSELECT 'last'"
    Path("s.kql").write_text(script)
    for done in (shell_in_process("-c", script), shell_in_process("-f", "s.kql"), shell(stdin=script)):
        assert (done.returncode, "first" in done.stdout, "last" in done.stdout) == (1, True, False)
        assert done.stderr.startswith("error: line 2, column 8")


@pytest.mark.parametrize(("arguments", "status"), [("--nonsense", 2), ("-f absent.kql", 2), ("no/such.duckdb", 3)])
def test_the_status_tells_a_wrong_command_from_a_database_that_does_not_open(arguments, status):
    assert shell_in_process(*arguments.split()).returncode == status


def test_a_pipe_gets_every_row_and_may_close_early():
    assert shell("-c", "FROM range(50000)").stdout.count("\n") == 50_004
    line = f"set -o pipefail; {shlex.join(COMMAND)} --format csv -c 'FROM range(10000000)' | head -2"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "range\n0\n", "")


@pytest.mark.parametrize("streams", ["", "2>&1"])
def test_a_script_runs_to_its_end_after_its_reader_has_stopped(streams):
    script = f"FROM range(1000000); {ROBOT_RULES}; COPY (SELECT 1) TO 'reached.csv'; SELECT error('alarm')"
    line = f"set -o pipefail; {shlex.join([*COMMAND, '--demo', '--format', 'csv', '-c', script])} {streams} | head -1"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout, Path("reached.csv").exists()) == (1, "range\n", True)


def test_what_learns_nothing_never_imports_numba():
    script = f"{ROBOT_RULES}; AQDT paper; TEST paper_tree ON robots; HELP hider; EXPORT MODEL paper TO 'm.html'"
    done = shell("--demo", "-c", script, PYTHONPROFILEIMPORTTIME="1")
    assert (done.returncode, "duckdb" in done.stderr, "numba" in done.stderr) == (0, True, False)


def test_compilation_announces_itself(tmp_path):
    first, second = (shell("--demo", "-c", "LEARN AQ FROM robots", NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert ("that happens once" in first.stderr, "compiling" in second.stderr) == (True, False)


def test_json_keeps_times_that_python_cannot_hold():
    query = "SELECT 'infinity'::DATE a, INTERVAL 1 MONTH a, '2020-01-01 00:00:00.123456789'::TIMESTAMP_NS b, 1 n"
    [row] = json.loads(shell_in_process("--format", "json", "-c", query).stdout)
    assert list(row.values()) == ["infinity", "1 month", "2020-01-01 00:00:00.123456789", 1]


def test_json_keeps_every_column():
    assert json.loads(shell_in_process("--format", "json", "-c", "SELECT 1 a_2, 2 a, 3 a").stdout) == [
        {"a_2": 1, "a": 2, "a_3": 3}
    ]


@pytest.mark.parametrize("format_name", ["table", "csv", "json", "markdown"])
def test_a_value_cannot_drive_the_terminal(format_name):
    shown = output_at_a_terminal("--format", format_name, "-c", CONTROL_CHARACTERS)
    assert ("end" in shown, "\x1b[2J" in shown, "\x9b" in shown) == (True, False, False)


def test_a_pipe_gets_control_characters_unchanged():
    assert "\x1b[2J\x9bend" in shell("--format", "csv", "-c", CONTROL_CHARACTERS).stdout


def test_piped_statements_are_parted_as_duckdb_parts_them():
    statements = [
        "SELECT $€$a;\n$$;b$€$;\n",
        "SELECT 'a;\n''b;' /* ;\n /* ; */ ;\n*/; -- '\n",
        'SELECT 1 AS €$$, 2 AS ";";\n',
    ]
    script = "".join(statements)
    assert list(whole_statements(script.splitlines(keepends=True))) == [*statements, ""]
    assert shell_in_process("--format", "csv", stdin=script).stdout.endswith('"a;\n\'b;"\n€$$,;\n1,2\n')


@pytest.mark.parametrize("line", ["($$a;b$$),\n", "('a'), -- b;\n", "('a;\n;'),\n"])
def test_each_piped_line_is_scanned_about_once(monkeypatch, line):
    scanned, scan = [], tokens.scan
    monkeypatch.setattr(tokens, "scan", lambda text: scanned.append(len(text)) or scan(text))
    script = f"VALUES {line * 1000} ('end');\n"
    assert list(whole_statements(script.splitlines(keepends=True))) == [script, ""]
    assert sum(scanned) < 2 * len(script)


@pytest.mark.usefixtures("demo_learners_compiled")
def test_a_visit_to_the_prompt():
    with prompt("k.duckdb", "--demo", NO_COLOR="1") as child:
        assert "Try: LEARN RULES FROM robots USING hider" in child.before
        assert "\x1b[3" not in enter(child, "LEARN RULES FROM robots USING hider", r"48 correct, 0 wrong")
        enter(child, "FROM range(1000);", "960 rows hidden")
        child.send("LEARN HIDER(population = 10000, generations = 100000) FROM robots\r")
        child.expect("learning with hider")
        child.sendintr()
        child.expect("interrupted")
        child.expect("inductdb>")
        enter(child, "SELECT 1000 + count(*) FROM induct.models;", "1001")
    assert "48 correct" in shell_in_process("k.duckdb", "-c", "SHOW MODEL robots_hider").stdout


def test_a_learner_is_compiled_while_its_name_is_typed(tmp_path):
    # A read-only session compiles nothing until it is asked, so any kernel in this cache is there for AQ.
    kernels = tmp_path / "kernels"
    with prompt("--demo", "--read-only", NUMBA_CACHE_DIR=str(kernels)) as child:
        child.send("COMPARE aq")
        deadline = time.monotonic() + HANG_SECONDS
        while not any(kernels.glob("aq_*/*.nb[ci]")):
            assert time.monotonic() < deadline, "nothing was compiled before Enter"
            child.expect(pexpect.TIMEOUT, timeout=0.1)
        assert "compiling" not in child.before
        enter(child, " ON robots FOLDS 2", "error_sd")


@pytest.mark.parametrize("name", [method.name for method in methods_for(Predictor)])
def test_each_learner_can_be_rehearsed(name, monkeypatch):
    models, fit = [], Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda *arguments: models.append(fit(*arguments)) or models[-1])
    precompile(name, Work())
    assert min(model.size for model in models) > 1  # so its search ran


@pytest.mark.usefixtures("demo_learners_compiled")
def test_tab_completes_a_table_a_column_and_a_model_at_a_real_terminal():
    with prompt("--demo", NO_COLOR="1") as child:
        for start, completed, answer in [
            ("SHOW ATTRIBUTES FROM rob", "ots", "antenna"),
            ("LEARN TREE FROM robots AS sorter TARGET smi", "le", "for smile"),
            ("DESCRIBE MODEL sor", "ter", "lineage"),
        ]:
            child.send(f"{start}\t")
            child.expect(rf"{completed}\x1b")  # the rest of the word, which only the completer can have typed
            enter(child, "", answer)


@pytest.mark.usefixtures("demo_learners_compiled")
def test_the_prompt_says_how_to_continue_a_line():
    with prompt("--demo", NO_COLOR="1") as child:
        assert "Alt-Enter continues" in child.before
        enter(child, "CREATE RULES m FOR robots AS IF head = 'round' THEN 'good' ELSE 'bad';", "2 rules")
        enter(child, "AQDT m", "2 leaves")
        enter(child, "MODE NORMAL;", "Enter ran it. Alt-Enter")
        enter(child, "AQDT m\x1b\rMODE NORMAL;", "6 leaves")


@pytest.mark.usefixtures("demo_learners_compiled")
def test_a_scout_is_typed_over_several_lines_completed_and_stopped():
    lines = ["CREATE SCOUT endless(src) AS", "FOR n IN (FROM range(100000)) DO", "SELECT 40 + $n + 2;", "END FOR;"]
    with prompt(NO_COLOR="1") as child:
        for line in lines:
            child.send(f"{line}\r")
            child.expect(r"\.\.\.>")
        enter(child, "END SCOUT;", "stored scout endless")
        child.send("RUN SCOUT en\t")
        child.expect(r"ess\x1b")
        child.send("('robots')\r")
        child.expect(" 44 ")
        child.sendintr()
        child.expect("error: interrupted")
        child.expect("inductdb>")
        enter(child, "SELECT upper(message) FROM induct.runs WHERE NOT succeeded;", "INTERRUPTED")


def test_notices_break_between_words_in_a_terminal():
    shown = output_at_a_terminal("--demo", "-c", "LEARN c45(sample = 100) FROM robots")
    lines = re.sub(r"\x1b\[[\d;?]*\w", "", shown).splitlines()
    assert max(map(len, lines)) <= 80
    assert "counting on all; the option sample sets its size" in " ".join(" ".join(lines).split())


@pytest.mark.parametrize(
    ("text", "ready"),
    [
        ("LEARN RULES FROM robots", True),
        ("LEARN RULES FROM", False),
        ("SELECT 1", False),
        ("SELECT 1;", True),
        ("SELECT ';", False),
        ("CREATE RULES m FOR t AS IF x > 1 THEN 'a'", False),
        ("LEARN RULES\nFROM robots", False),
    ],
)
def test_enter_runs_what_is_complete(text, ready):
    assert is_ready(text, pasted=False) == ready
    assert is_ready(text, pasted=True) == text.endswith("1;")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("LEA", ["LEARN"]),
        ("LEARN RULES FROM ro", ["robots"]),
        ("LEARN RULES FROM robots TARGET gr", ['"group"']),
        ("LEARN RULES FROM robots USING ", ["anneal", "hider", "dq", "aq"]),
        ("LEARN RULES FROM robots USING hider(po", ["population"]),
        ("LEARN AQ(mode = ", ["theory", "pattern"]),
        ("PREDICT robots USING ", ["mine"]),
        ("SELECT * FROM (TEST m", ["mine"]),
        ("DESCRIBE MODEL ", ["mine"]),
        ("DRIFT mine@a", ["approved"]),
        ("DRIFT mine ON robots SINCE r", ["robots"]),
        ("DIFF mine, m", ["mine"]),
        ("TEST mine ON robots WEI", ["WEIGHTED", "WEIGHTS"]),
        ("LEARN RULES FROM robots WEIGHTED BY h", ["head"]),
        ("LEARN RULES FROM robots QUANTITY head PER h", ["head"]),
        ("LEARN RULES FROM robots RISK 1 DURATION head HO", ["HORIZON"]),
        ("LEARN RULES FROM robots SPECIAL (h", ["head"]),
        ("LEARN points(form = ", ["add", "times"]),
        ("CREATE SCORECARD m FOR robots AS S", ["SCALE", "START"]),
        ("CREATE SCORECARD m FOR robots AS START 1 TIMES 2 PER head FROM 0 TO 1 E", ["EXCEPT"]),
        ("CREATE SCORECARD m FOR robots AS START 1 AT ", ["LEAST"]),
        ("HELP HOR", ["HORIZON"]),
        ("APPROVE MODEL mine N", ["NOTE"]),
        ("REVISE mine ON robots KEEP ", ["ALL", "RULES"]),
        ("PATTERNS robots TARGET h", ["head"]),
        ("RUN SCOUT ", ["watch"]),
        ("DROP SCOUT w", ["watch"]),
        ("SHOW SC", ["SCOUTS"]),
        ("CREATE SC", ["SCORECARD", "SCOUT"]),
        ("CREATE SCOUT s(src) AS FOR step IN (SELECT 1) DO TEST mine ON $s", ["step", "src", "since"]),
        ("FOR y IN (SELECT 1) DO\n SHOW MODELS;\n LEARN RULES FROM $y USING h", ["hider"]),
        ("IF (SELECT 1) THEN APP", ["APPLY", "APPROVE"]),
        ("IF (SELECT 1) T", ["THEN"]),
        ("IF (SELECT 1) THEN SHOW MODELS; END I", ["IF"]),
    ],
)
def test_completion_follows_the_context(text, words):
    catalog = Catalog({"robots": ["head", "group"]}, ["mine"], ["watch"], ["since"])
    assert sorted(completions(text, len(text), catalog)[1]) == sorted(words)
