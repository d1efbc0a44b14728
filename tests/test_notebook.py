"""The magics, in a real kernel."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from support import HANG_SECONDS, ROOT

import inductdb


class Cell(NamedTuple):
    """What a cell shows when it has ended, as a list of (kind of message, content)."""

    outputs: list

    @property
    def html(self):
        return "\n".join(content["data"].get("text/html", "") for _, content in self.outputs if "data" in content)

    @property
    def text(self):
        return "\n".join(content["data"]["text/plain"] for _, content in self.outputs if "data" in content).strip()

    @property
    def errors(self):
        return [line for kind, content in self.outputs if kind == "error" for line in content["traceback"]]


class Kernel:
    def __init__(self, manager, client):
        self.manager, self._client = manager, client

    def run(self, code, on_progress=None):
        shown = {}

        def keep(message):
            kind, content = message["msg_type"], message["content"]
            if kind in ("display_data", "update_display_data", "execute_result", "error", "stream"):
                display_id = content.get("transient", {}).get("display_id")
                if on_progress and display_id and display_id not in shown:
                    on_progress(content["data"]["text/html"])
                shown[display_id or len(shown)] = kind, content

        self._client.execute_interactive(code, output_hook=keep, timeout=HANG_SECONDS, stop_on_error=False)
        return Cell(list(shown.values()))


@pytest.fixture(scope="module")
def shared_kernel():
    manager, client = start_new_kernel(startup_timeout=HANG_SECONDS)
    yield Kernel(manager, client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(shared_kernel, tmp_path):
    """The kernel, in the test's folder and with an empty database file."""
    setup = f"import os; os.chdir({str(tmp_path)!r})\n%reload_ext inductdb\n%kql --open test.duckdb"
    assert shared_kernel.run(setup).errors == []
    return shared_kernel


def test_the_example_notebook_runs(kernel):
    notebook = nbformat.read(ROOT / "examples/explore.ipynb", as_version=4)
    nbformat.validate(notebook)
    cells = [kernel.run(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    assert [line for cell in cells for line in cell.errors] == []
    *_, clustered, _, learned, converted, validated = cells
    assert "3 rules" in clustered.html
    assert "group 3, " in clustered.html
    assert "days_ahead &gt; 115" in learned.html
    assert "days_ahead" in converted.html
    assert "baseline" in validated.html
    assert kernel.run("checks = _.df()\nlist(checks.check[checks.passed.eq(False)])").text == "[]"


def test_a_cell_shows_each_result_and_returns_the_last(kernel):
    cell = kernel.run("%%kql\nSELECT 111 AS a; CREATE TABLE t (x INT);\nSELECT 222 AS b; -- a comment")
    assert [kind for kind, _ in cell.outputs] == ["display_data", "execute_result"]
    assert cell.html.index("111") < cell.html.index("222")
    assert kernel.run("_.rows").text == "[(222,)]"
    assert kernel.run("result = %kql SELECT 3 AS n\nresult.columns").text == "['n']"


def test_text_stays_text(kernel):
    cell = kernel.run("name = 'filled in'\n%kql SELECT '<b>{name} $name' AS \"<i>\"")
    assert "&lt;b&gt;{name} $name" in cell.html
    assert ("<b>" in cell.html, "<i>" in cell.html) == (False, False)


def test_a_notice_is_shown_once_even_if_the_result_is_not(kernel):
    magic = "%kql CLUSTER (SELECT i % 7 AS x, 1 AS same FROM range(70) t(i)) GROUPS 2"
    assert kernel.run(magic).html.count("left out same") == 1
    assert kernel.run(f"result = {magic}").html.count("left out same") == 1
    assert "left out same" in kernel.run("result.notices").text


def test_fractions_are_shown_short(kernel):
    cell = kernel.run("%kql SELECT 1 / 3 AS a, 1e-5 / 3 AS b, 1234567.25 AS c, '0.123456789' AS d")
    assert re.findall(r">([\d.e-]+)</td>", cell.html) == ["0.333333", "3.333e-06", "1234567.25", "0.123456789"]


def test_an_error_is_our_message_and_stops_the_cell(kernel):
    cell = kernel.run("%%kql\nCREATE TABLE t AS SELECT 111 AS x; FROM t; SHOW MODEL nothing; DROP TABLE t")
    assert cell.errors[0].startswith("error: ")
    assert "nothing" in cell.errors[0]
    assert "Traceback" not in "".join(cell.errors)
    assert "111" in cell.html
    assert "111" in kernel.run("%kql FROM t").html
    caught = "import inductdb\ntry:\n    %kql FROM nothing\nexcept inductdb.Error:\n    outcome = 'caught'\noutcome"
    assert kernel.run(caught).text == "'caught'"


def test_progress_shows_and_the_interrupt_stops_a_statement(kernel):
    shown = []

    def interrupt(progress):
        shown.append(progress)
        kernel.manager.interrupt_kernel()

    cell = kernel.run("%kql CREATE TABLE t AS SELECT sum(hash(i)) FROM range(1e14::BIGINT) r(i)", interrupt)
    assert "<progress" in shown[0]
    assert (cell.errors, cell.html) == (["error: interrupted"], "")
    assert kernel.run("result = %kql SHOW TABLES\nresult.rows").text == "[]"


def test_a_file_is_opened_and_closed(kernel):
    assert kernel.run("%kql --open 'my data.duckdb'\n%kql CREATE TABLE t AS SELECT 111 AS x").errors == []
    assert kernel.run("%kql --open no/such/folder.duckdb").errors
    kernel.run("%kql --open other.duckdb --read-only")
    assert list(Path().glob("other*")) == []
    assert "111" in kernel.run("%reload_ext inductdb\n%kql --open 'my data.duckdb';\n%kql FROM t").html
    assert "transaction is open" in kernel.run("%kql BEGIN\n%kql --close").errors[0]
    assert kernel.run("%kql ROLLBACK").errors == []
    assert kernel.run("%kql --close\n%kql FROM t").errors
    with inductdb.connect("my data.duckdb") as db:
        assert db.execute("FROM t").rows == [(111,)]


def test_a_frame_is_registered(kernel):
    cell = kernel.run("import pandas\nframe = pandas.DataFrame({'x': [111]})\n%kql --register frame\n%kql FROM frame")
    assert "111" in cell.html
    local = "def f():\n    sums = frame.assign(y=1).groupby('x').sum()\n    %kql --register sums\nf()\n%kql FROM sums"
    assert "111" in kernel.run(local).html
    assert "would hide" in kernel.run("t = frame\n%kql CREATE TABLE t (x INT)\n%kql --register t").errors[0]
    assert kernel.run("%kql --register nothing").errors == ["error: there is no variable nothing"]
    assert kernel.run("number = 1\n%kql --register number").errors[0].startswith("error: ")


def test_ipython_is_not_needed():
    script = """if True:
        import sys
        sys.modules["IPython"] = None  # importing it is now an error
        import inductdb
        print(inductdb.connect().execute("SELECT 111")._repr_html_())
    """
    assert "111" in subprocess.check_output([sys.executable, "-c", script], text=True)
