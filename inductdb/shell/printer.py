"""Results to stdout; notices, progress and errors to stderr."""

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
from inductdb.shell.colours import coloured, painted, wants_colour
from inductdb.shell.formats import FORMATS
from inductdb.storage.results import Rows
from inductdb.wording import visible

if TYPE_CHECKING:
    from rich.progress import Progress

_TERMINAL_ROWS = 40
_PATIENCE_SECONDS = 0.7


class Printer(Listener):
    def __init__(self, format_name: str) -> None:
        self._format = format_name
        self._lock = RLock()  # results come from the statement's thread, and progress from the caller's
        self._bar: Progress | None = None
        self._waiting_since: float | None = None
        self._printing = False
        self._noticed: set[str] = set()

    def result(self, outcome: Outcome, rows: Callable[[str], Rows]) -> None:
        if self._format == "table" and outcome.text is not None:
            self._write([self._shown(outcome.text, sys.stdout)])
            return
        result = rows(outcome.brief if outcome.brief and self._format == "table" else outcome.sql)
        if result.is_receipt:
            return
        if self._format == "table" and result.columns == ["explain_key", "explain_value"]:
            self._write(f"{plan}\n" for batch in result.batches(as_text=True) for _, plan in batch)
        elif self._format == "table" and sys.stdout.isatty():
            from inductdb.exporters.tables import boxed

            self._write([boxed(result.hold().excerpt(_TERMINAL_ROWS), shutil.get_terminal_size().columns), "\n"])
        else:
            chunks = FORMATS[self._format](result)
            self._write(map(visible, chunks) if sys.stdout.isatty() else chunks)
        if outcome.made_model and outcome.text:
            with _discarding_if_closed(sys.stderr):
                sys.stderr.write(self._shown(outcome.text, sys.stderr))

    def _shown(self, text: str, stream: TextIO) -> str:
        text = visible(text) if stream.isatty() else text
        if text.startswith("-- ") and wants_colour(stream):  # a model, under its heading
            text = "".join(painted(*token) for token in coloured(text))
        return f"{text}\n"

    def _write(self, chunks: Iterable[str]) -> None:
        with _discarding_if_closed(sys.stdout):
            for chunk in chunks:
                if not self._printing:
                    with self._lock:
                        self._printing = True
                        self._clear_bar()
                sys.stdout.write(chunk)
            sys.stdout.flush()

    def notice(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            self.announce(text)

    def announce(self, text: str) -> None:
        self._say("yellow", "notice", text)

    def error(self, text: str) -> None:
        self._say("red", "error", text)

    def _say(self, colour: str, label: str, text: str) -> None:
        with self._lock, _discarding_if_closed(sys.stderr):
            self._clear_bar()
            message = _wrapped(f"{label}: {visible(text)}").removeprefix(f"{label}:")
            heading = painted(colour if wants_colour(sys.stderr) else None, f"{label}:")
            print(heading + message, file=sys.stderr, flush=True)

    def progress(self, task: str, share: float | None) -> None:
        self._waiting_since = self._waiting_since or monotonic()
        waited = monotonic() - self._waiting_since
        with self._lock:
            if self._printing or waited < _PATIENCE_SECONDS or not sys.stderr.isatty():
                return
            self._bar = self._bar or _new_bar()
            [row] = self._bar.tasks
            row.total = None if share is None else 1
            description = visible(task or "running")[:40]
            self._bar.update(row.id, description=description, completed=share or 0, waited=waited, refresh=True)

    def finished(self) -> None:
        with self._lock:
            self._clear_bar()
            self._waiting_since, self._printing = None, False
            self._noticed.clear()

    def _clear_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


@contextmanager
def _discarding_if_closed(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may stop early. The rest of the script must still run, since it may store things."""
    try:
        yield
    except BrokenPipeError:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _wrapped(message: str) -> str:
    """A message broken between words for a terminal. Indented lines quote a script, so they stay as they are."""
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
