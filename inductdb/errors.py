"""The errors that a user can mend."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_EXCERPT_WIDTH = 72


class Error(Exception):
    """A failure that the user can mend. `line` and `column` count from 1, where the place is known."""

    def __init__(self, message: str, at: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.at = at
        self.line: int | None = None
        self.column: int | None = None
        self.within: str | None = None  # the scout or file that the line is of
        self._excerpt = ""

    def locate(self, script: str, fallback: int, within: str | None = None) -> None:
        """Turn the offset into a line, a column and an excerpt of the script. The innermost script's stand."""
        if self.line is not None:
            return
        self.within = within
        at = fallback if self.at is None else self.at
        line_start = script.rfind("\n", 0, at) + 1
        self.line = script.count("\n", 0, at) + 1
        self.column = at - line_start + 1
        if self.at is not None:
            start = max(line_start, at - _EXCERPT_WIDTH + 20)
            shown = script[start : start + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ").rstrip()
            self._excerpt = f"\n  {shown}\n  {' ' * (at - start)}^"

    def __str__(self) -> str:
        if self.line is None:
            return self.message
        within = f"in {self.within}, " if self.within else ""
        return f"{within}line {self.line}, column {self.column}: {self.message}{self._excerpt}"


class OpenError(Error):
    """The database file cannot be used."""


class Cancelled(Exception):
    """Unwinds the threads of a statement after Ctrl-C."""


@contextmanager
def placed(at: int | None) -> Iterator[None]:
    """Point errors that know no place of their own at this one."""
    try:
        yield
    except Error as error:
        error.at = at if error.at is None else error.at
        raise


def suggestion(given: str, known: Iterable[str], spelt: Callable[[str], str] = '"{}"'.format) -> str:
    """The end of an error message that offers the nearest known name, if one is near."""
    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(given[:100].lower(), spellings, n=1, cutoff=0.67)
    return f"; did you mean {spelt(spellings[nearest[0]])}?" if nearest else ""
