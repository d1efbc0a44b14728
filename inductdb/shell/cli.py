"""The command line: parses the arguments, runs the statements, and exits with a status that says how that went."""

import argparse
import io
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from inductdb.errors import Error, OpenError
from inductdb.language.scripts import whole_statements
from inductdb.runtime.session import Session
from inductdb.shell.demo import add_robots, add_shop
from inductdb.shell.formats import FORMATS
from inductdb.shell.printer import Printer
from inductdb.sql_text import quoted
from inductdb.storage import variables

EXIT_OK = 0
EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_CANNOT_OPEN = 3
EXIT_INTERRUPTED = 130

# The values of --set that are numbers. This leaves out identifiers such as 007, +4930123 and 1E5, and integers that
# are too long for DuckDB to hold exactly.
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
    arguments = _argument_parser().parse_args()
    printer = Printer(arguments.format)
    try:
        status = _run_and_report(arguments, printer)
        sys.stdout.flush()
    except KeyboardInterrupt:
        printer.error("interrupted")
        status = EXIT_INTERRUPTED
    except OSError as failure:
        printer.error(f"{failure.filename or 'cannot write the result'}: {failure.strerror}")
        status = EXIT_FAILED
    # The database is closed by now. A normal exit would be slow, and might flush to a closed pipe or wait for a job
    # that Ctrl-C abandoned.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)


def _argument_parser() -> argparse.ArgumentParser:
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
        "--set",
        metavar="NAME=VALUE",
        type=_parse_assignment,
        action="append",
        default=[],
        help="set $NAME to a number or text",
    )
    parser.add_argument("--format", choices=FORMATS, default="table", help="of results (default: table)")
    parser.add_argument("--demo", action="store_true", help="add the sample table robots and the schema shop")
    parser.add_argument("--read-only", action="store_true", help="change nothing, and let others read too")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run fits on this Dask scheduler")
    parser.add_argument("--version", action="store_true", help="print the version, and exit")
    return parser


def _parse_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals) or text != text.encode(errors="replace").decode():
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE in UTF-8, not {text!r}")
    return name, value


def _run_and_report(arguments: argparse.Namespace, printer: Printer) -> int:
    """Do what the arguments ask, print any error, and return the exit status."""
    if arguments.version:
        from importlib.metadata import version

        print(f"inductdb {version('inductdb')}")
        return EXIT_OK
    if not arguments.scripts and sys.stdin is None:
        printer.error("the standard input is closed; give statements with -c or -f")
        return EXIT_USAGE
    try:
        # Each script is the text of a -c or the path of a -f.
        scripts = [script if isinstance(script, str) else _read_script(script) for script in arguments.scripts or ()]
    except Error as error:
        printer.error(str(error))
        return EXIT_USAGE
    try:
        _run(arguments, scripts, printer)
    except Error as error:
        printer.error(str(error))
        return EXIT_CANNOT_OPEN if isinstance(error, OpenError) else EXIT_FAILED
    return EXIT_OK


def _read_script(path: Path) -> str:
    from inductdb.readers.decoding import read_text  # the readers take a while to import

    return read_text(path)[0]


def _run(arguments: argparse.Namespace, scripts: list[str], printer: Printer) -> None:
    session = Session(arguments.database, read_only=arguments.read_only, cluster=arguments.cluster)
    try:
        for name, value in arguments.set:
            _set_variable(session, name, value)
        if arguments.demo:
            add_robots(session)
            add_shop(session)
        is_interactive = not scripts and sys.stdin.isatty()
        if is_interactive:
            from inductdb.shell.repl import run_prompt

            run_prompt(session, printer, arguments.database, demo=arguments.demo)
        elif scripts:
            for script in scripts:
                session.run(script, printer)
        else:
            _run_piped(session, printer)
        has_lost_work = session.engine.has_open_transaction() and session.engine.roll_back()
        if has_lost_work:
            if not is_interactive:
                raise Error("the script ended inside a transaction, so nothing since BEGIN was saved; add COMMIT")
            printer.announce("the open transaction was rolled back; COMMIT would have kept it")
    finally:
        session.close()


def _set_variable(session: Session, name: str, value: str) -> None:
    """Set a variable for --set. A plain number gets the type that it would have in SQL, and anything else is text."""
    if _PLAIN_NUMBER.fullmatch(value):
        session.engine.run(f"SET VARIABLE {quoted(name)} = {value}")
    else:
        variables.assign(session.engine, name, variables.VariableValue(value))


def _run_piped(session: Session, printer: Printer) -> None:
    """Run each statement from stdin as soon as it is complete. Errors count lines from the start of the input."""
    lines_before = 0
    for script in whole_statements(io.TextIOWrapper(sys.stdin.buffer, "utf-8", "surrogateescape")):
        try:
            session.run(script, printer)
        except Error as error:
            if error.line and not error.script_title:
                error.line += lines_before
            raise
        lines_before += script.count("\n")
