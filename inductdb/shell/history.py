"""Keeps the prompt's history in a file that only its owner can read, and leaves out entries with credentials."""

import re
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

# Matched against the raw text, so that a mistyped statement, a comment and the body of a scout are covered too.
_CREDENTIALS = re.compile(
    r"""
      \b secret \b                                                      # CREATE SECRET
    | \b (set|pragma) \s+ (\w+ \s+)? "? \w*                             # a setting or a variable, by its name
      (key|pass|pwd|token|secret|salt|auth|cred|connection_string)
    | (secret | passw(or)?d | passphrase | pwd | token | credentials?   # an option, or part of a connection string
       | \b sig | signature | authorization | key_id
       | (access|account|api|encryption|footer|parquet|private|secret) [_-]? key (_value)? )
      ["']? \s* ( [=:('"$] | e' )
    | \b attach \b [^;]* (key | passw | token)
    | :// [^/\s@]+ @                                                    # user:password@ in a URL
    """,
    re.IGNORECASE | re.VERBOSE,
)


class _PrivateHistory(FileHistory):
    """A history file without credentials. An entry that is left out can still be recalled until the prompt closes."""

    def store_string(self, string: str) -> None:
        if not _CREDENTIALS.search(string):
            _make_private(Path(str(self.filename)))
            super().store_string(string)


def open_history() -> History:
    """Return the history in the home folder, or one in memory if no private file can be kept there."""
    with suppress(OSError, RuntimeError):
        path = Path.home() / ".inductdb_history"
        _make_private(path)
        return _PrivateHistory(path)
    return InMemoryHistory()


def _make_private(path: Path) -> None:
    path.touch(0o600)
    if path.is_file():  # it may be a link to /dev/null, whose mode must not change
        path.chmod(0o600)
