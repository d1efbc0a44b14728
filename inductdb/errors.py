"""The errors that are reported to the user, and helpers that say where one happened and what may have been meant."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_EXCERPT_WIDTH = 72  # characters of the failing line that a message quotes
_EXCERPT_LEAD = 52  # how many of them may come before the error


class Error(Exception):
    """A failure that the user can correct. `line` and `column` count from 1, and are None if they are unknown."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.at = offset  # in characters from the start of the script
        self.line: int | None = None
        self.column: int | None = None
        self.script_title: str | None = None  # the scout or file that the line is in
        self._excerpt = ""

    def locate(self, script: str, default_offset: int, script_title: str | None = None) -> None:
        """Work out the line, the column and an excerpt from the error's offset into a script.

        Only the first call counts, so when one script runs another, the error points into the inner one.
        """
        if self.line is not None:
            return
        self.script_title = script_title
        offset = default_offset if self.at is None else self.at
        line_start = script.rfind("\n", 0, offset) + 1
        self.line = script.count("\n", 0, offset) + 1
        self.column = offset - line_start + 1
        if self.at is not None:
            start = max(line_start, offset - _EXCERPT_LEAD)
            quoted_line = script[start : start + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ").rstrip()
            self._excerpt = f"\n  {quoted_line}\n  {' ' * (offset - start)}^"

    def __str__(self) -> str:
        if self.line is None:
            return self.message
        prefix = f"in {self.script_title}, " if self.script_title else ""
        return f"{prefix}line {self.line}, column {self.column}: {self.message}{self._excerpt}"


class OpenError(Error):
    """The database file cannot be used."""


class Cancelled(Exception):
    """Raised in the threads of a statement to unwind them after Ctrl-C."""


@contextmanager
def errors_at(offset: int | None) -> Iterator[None]:
    """Give this offset into the script to any Error that is raised inside the block without one."""
    try:
        yield
    except Error as error:
        if error.at is None:
            error.at = offset
        raise


def suggestion(name: str, known_names: Iterable[str], format_name: Callable[[str], str] = '"{}"'.format) -> str:
    """Return "; did you mean ...?" with the known name that is closest to `name`, or "" if none is close."""
    by_lowercase = {known.lower(): known for known in known_names}
    closest = get_close_matches(name[:100].lower(), by_lowercase, n=1, cutoff=0.67)
    return f"; did you mean {format_name(by_lowercase[closest[0]])}?" if closest else ""
