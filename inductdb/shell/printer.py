"""Prints results to stdout, and notices, progress and errors to stderr."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import TextWrapper
from threading import RLock
from time import monotonic
from typing import TYPE_CHECKING, TextIO

from inductdb.binding.context import Outcome
from inductdb.runtime.session import Listener
from inductdb.shell.colours import highlight, paint, wants_colour
from inductdb.shell.formats import FORMATS
from inductdb.storage.results import LazyRows
from inductdb.wording import escape_controls

if TYPE_CHECKING:
    from rich.progress import Progress

_TERMINAL_ROWS = 40
_PROGRESS_DELAY_SECONDS = 0.7  # a statement that ends sooner shows no progress bar


class Printer(Listener):
    def __init__(self, format_name: str) -> None:
        self._format = format_name
        self._lock = RLock()  # results come from the statement's thread, and progress from the caller's
        self._bar: Progress | None = None
        self._waiting_since: float | None = None
        self._is_printing = False
        self._printed_notices: set[str] = set()

    def result(self, outcome: Outcome, open_rows: Callable[[str], LazyRows]) -> None:
        # The format "table" is for people, so it prefers the outcome's text, and then its query with fewer columns.
        is_for_people = self._format == "table"
        if is_for_people and outcome.text is not None:
            self._write([self._format_text(outcome.text, sys.stdout)])
            return
        rows = open_rows(outcome.brief if is_for_people and outcome.brief else outcome.sql)
        if rows.is_command_status:
            return
        if is_for_people and rows.columns == ["explain_key", "explain_value"]:
            self._write(f"{plan}\n" for batch in rows.batches(as_text=True) for _, plan in batch)
        elif is_for_people and sys.stdout.isatty():
            from inductdb.exporters.tables import format_table

            excerpt = rows.materialize().excerpt(_TERMINAL_ROWS)
            self._write([format_table(excerpt, shutil.get_terminal_size().columns), "\n"])
        else:
            chunks = FORMATS[self._format](rows)
            self._write(map(escape_controls, chunks) if sys.stdout.isatty() else chunks)
        if outcome.made_model and outcome.text:
            with _discarding_if_closed(sys.stderr):
                sys.stderr.write(self._format_text(outcome.text, sys.stderr))

    def _format_text(self, text: str, stream: TextIO) -> str:
        text = escape_controls(text) if stream.isatty() else text
        if text.startswith("-- ") and wants_colour(stream):  # the text of a model begins with a comment
            text = "".join(paint(*token) for token in highlight(text))
        return f"{text}\n"

    def _write(self, chunks: Iterable[str]) -> None:
        with _discarding_if_closed(sys.stdout):
            for chunk in chunks:
                if not self._is_printing:
                    with self._lock:
                        self._is_printing = True
                        self._clear_bar()
                sys.stdout.write(chunk)
            sys.stdout.flush()

    def notice(self, text: str) -> None:
        if text not in self._printed_notices:
            self._printed_notices.add(text)
            self.announce(text)

    def announce(self, text: str) -> None:
        self._print_message("yellow", "notice", text)

    def error(self, text: str) -> None:
        self._print_message("red", "error", text)

    def _print_message(self, colour: str, label: str, text: str) -> None:
        with self._lock, _discarding_if_closed(sys.stderr):
            self._clear_bar()
            message = _wrap(f"{label}: {escape_controls(text)}").removeprefix(f"{label}:")
            heading = paint(colour if wants_colour(sys.stderr) else None, f"{label}:")
            print(heading + message, file=sys.stderr, flush=True)

    def progress(self, activity: str, fraction_done: float | None) -> None:
        self._waiting_since = self._waiting_since or monotonic()
        waited = monotonic() - self._waiting_since
        with self._lock:
            if self._is_printing or waited < _PROGRESS_DELAY_SECONDS or not sys.stderr.isatty():
                return
            self._bar = self._bar or _new_bar()
            [row] = self._bar.tasks
            row.total = None if fraction_done is None else 1  # without a total, the bar only pulses
            description = escape_controls(activity or "running")[:40]
            self._bar.update(row.id, description=description, completed=fraction_done or 0, waited=waited, refresh=True)

    def finished(self) -> None:
        with self._lock:
            self._clear_bar()
            self._waiting_since, self._is_printing = None, False
            self._printed_notices.clear()

    def _clear_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


@contextmanager
def _discarding_if_closed(stream: TextIO) -> Iterator[None]:
    """Send a stream to the null device once its pipe is closed.

    A reader such as `head` may stop early. The rest of the script must still run, since it may store things.
    """
    try:
        yield
    except BrokenPipeError:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _wrap(message: str) -> str:
    """Wrap a message to the width of the terminal. Indented lines quote a script, so they are left as they are."""
    if not sys.stderr.isatty():
        return message
    width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    wrapper = TextWrapper(width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
    return "\n".join(line if line.startswith(" ") else wrapper.fill(line) for line in message.split("\n"))


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(24),
        TaskProgressColumn(),
        TextColumn("{task.fields[waited]:.0f} s"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None, waited=0)
    bar.start()
    return bar
