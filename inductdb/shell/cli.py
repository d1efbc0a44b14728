"""The command line."""

import argparse
import io
import os
import re
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from inductdb.errors import Error, OpenError
from inductdb.language.scripts import whole_statements
from inductdb.models import quoted
from inductdb.readers.decoding import read_text
from inductdb.runtime.session import Session
from inductdb.shell.demo import add_robots
from inductdb.shell.formats import FORMATS
from inductdb.shell.printer import Printer
from inductdb.storage import variables

DONE, FAILED, USAGE, UNOPENED, INTERRUPTED = 0, 1, 2, 3, 130

# Codes such as 007, +4930123 and 1E5 are not among them, nor are whole numbers too long for DuckDB to hold exactly.
_PLAIN_NUMBER = re.compile(
    r"""
      -? (0 | [1-9][0-9]{0,37})
    | [+-]? (0 | [1-9][0-9]*)? \. [0-9]+ ([eE] [+-]? [0-9]{1,3})?
    | [+-]? [1-9][0-9]* (e [+-]? | E [+-]) [0-9]{1,2}
    """,
    re.VERBOSE,
)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    arguments = _parser().parse_args()
    printer = Printer(arguments.format)
    try:
        status = _serve(arguments, printer)
        sys.stdout.flush()
    except KeyboardInterrupt:
        printer.error("interrupted")
        status = INTERRUPTED
    except OSError as failure:
        printer.error(f"cannot write the result: {failure.strerror}")
        status = FAILED
    # The database is closed. An orderly exit would take long, flush to a dead pipe, or wait for an abandoned job.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="inductdb",
        description="Learn, store and run readable rules and trees in a DuckDB file. "
        "With no -c or -f, it reads piped input or opens a prompt, where HELP lists the statements.",
    )
    scripts = {"dest": "scripts", "action": "append"}
    parser.add_argument("database", nargs="?", metavar="DATABASE", help="a DuckDB file (default: in memory)")
    parser.add_argument("-c", metavar="TEXT", **scripts, help="run these statements")  # type: ignore[arg-type]
    parser.add_argument("-f", metavar="SCRIPT", type=Path, **scripts, help="run this file")  # type: ignore[arg-type]
    parser.add_argument(
        "--set", metavar="NAME=VALUE", type=_setting, action="append", default=[], help="set $NAME to a number or text"
    )
    parser.add_argument("--format", choices=FORMATS, default="table", help="of results (default: table)")
    parser.add_argument("--demo", action="store_true", help="add the sample table robots, if it is absent")
    parser.add_argument("--read-only", action="store_true", help="change nothing, and let others read too")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run fits on this Dask scheduler")
    parser.add_argument("--version", action="version", version=f"inductdb {version('inductdb')}")
    return parser


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals) or text != text.encode(errors="replace").decode():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE in UTF-8, not {text!r}")
    return name, value


def _serve(arguments: argparse.Namespace, printer: Printer) -> int:
    scripts = None
    try:
        scripts = [each if isinstance(each, str) else read_text(each)[0] for each in arguments.scripts or ()]
        _run(arguments, scripts, printer)
    except Error as error:
        printer.error(str(error))
        return USAGE if scripts is None else UNOPENED if isinstance(error, OpenError) else FAILED
    return DONE


def _run(arguments: argparse.Namespace, scripts: list[str], printer: Printer) -> None:
    session = Session(arguments.database, read_only=arguments.read_only, cluster=arguments.cluster)
    try:
        for name, value in arguments.set:
            _assign(session, name, value)
        if arguments.demo:
            add_robots(session)
        is_interactive = not scripts and sys.stdin.isatty()
        if is_interactive:
            from inductdb.shell.repl import converse

            converse(session, printer, arguments.database, demo=arguments.demo)
        elif scripts:
            for script in scripts:
                session.run(script, printer)
        else:
            _run_piped(session, printer)
        if session.engine.has_open_transaction() and session.engine.roll_back():
            if not is_interactive:
                raise Error("the script ended inside a transaction, so nothing since BEGIN was saved; add COMMIT")
            printer.announce("the open transaction was rolled back; COMMIT would have kept it")
    finally:
        session.close()


def _assign(session: Session, name: str, value: str) -> None:
    """A plain number gets the type that it would have if it were written in SQL. Anything else is text."""
    if _PLAIN_NUMBER.fullmatch(value):
        session.engine.run(f"SET VARIABLE {quoted(name)} = {value}")
    else:
        variables.assign(session.engine, name, variables.Content(value))


def _run_piped(session: Session, printer: Printer) -> None:
    lines_before = 0
    for script in whole_statements(io.TextIOWrapper(sys.stdin.buffer, "utf-8", "surrogateescape")):
        try:
            session.run(script, printer)
        except Error as error:
            if error.line and not error.within:
                error.line += lines_before
            raise
        lines_before += script.count("\n")
