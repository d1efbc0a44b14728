"""The IPython magics %kql and %%kql, which `%load_ext inductdb` adds. Only that imports this module, and IPython."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand
from IPython.display import DisplayHandle, display

from inductdb.binding.context import Outcome
from inductdb.database import Collector, Database, Result
from inductdb.errors import Error
from inductdb.exporters.html import progress_fragment
from inductdb.runtime.session import Session
from inductdb.storage.results import LazyRows

_PROGRESS_DELAY_SECONDS, _PROGRESS_INTERVAL_SECONDS = 0.5, 0.2
_USAGE = "write %kql statement, %kql --open FILE, %kql --register frame or %kql --close"


class KqlError(Error):
    """A failed statement. It stops the cell as any exception does, but IPython shows only its message."""

    def _render_traceback_(self) -> list[str]:
        return f"error: {self}".splitlines()


class _CellListener(Collector):
    """Shows progress, and the result of each statement but the last, which the magic returns."""

    def __init__(self, *, can_update: bool) -> None:
        super().__init__()
        self._can_update = can_update  # a terminal cannot change what it has shown
        self._progress: DisplayHandle | None = None
        self._next_update: float | None = None
        self._arrived: list[Result] = []  # not shown yet, since each of them might be the last

    def result(self, outcome: Outcome, open_rows: Callable[[str], LazyRows]) -> None:
        super().result(outcome, open_rows)
        # Unlike a script's result, each one here has only the notices that came since the one before.
        self.last_result.notices, self.notices = self.notices, []
        if self.last_result.has_display or self.last_result.notices:
            self._arrived.append(self.last_result)

    def announce(self, text: str) -> None:
        self.notice(text)

    def progress(self, activity: str, fraction_done: float | None) -> None:
        now = monotonic()
        self._next_update = self._next_update or now + _PROGRESS_DELAY_SECONDS
        if now < self._next_update:
            return
        self.show_earlier_results(but_last=False)  # another statement is running, so none of them is the last
        if self._can_update:
            self._next_update = now + _PROGRESS_INTERVAL_SECONDS
            bundle = {"text/html": progress_fragment(activity or "running", fraction_done), "text/plain": activity}
            if self._progress:
                self._progress.update(bundle, raw=True)
            else:
                self._progress = display(bundle, raw=True, display_id=True)

    def finished(self) -> None:
        super().finished()
        if self._progress:
            self._progress.update({"text/html": "", "text/plain": ""}, raw=True)
        self._progress = self._next_update = None

    def show_earlier_results(self, *, but_last: bool) -> None:
        while self._arrived and not (but_last and self._arrived[0] is self.last_result):
            display(self._arrived.pop(0))


class Kql:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell, self._session = shell, Session(None)
        self._path: Path | None = None

    def run(self, line: str, cell: str | None = None) -> Result | None:
        """Run inductdb's statements or SQL, and return the last result.

        %kql statement          runs one line
        %%kql                   runs the rest of the cell
        %kql --open FILE        uses a database file from now on, in place of the one in memory
        %kql --register frame   makes the data frame in a variable a source of that name
        %kql --close            closes the file, so that another program can open it
        """
        try:
            if line.startswith("--") and line[2:3].isalpha():  # with a space after it, it is a comment of SQL
                self._apply_option(line)
                line = ""
            elif not (line.strip() or cell):
                raise UsageError(_USAGE)
            script = "\n".join(filter(None, [line, cell]))
            return self._execute(script) if script.strip() else None
        except Error as error:
            raise KqlError(str(error)) from None
        except KeyboardInterrupt:
            raise KqlError("interrupted") from None

    def _execute(self, script: str) -> Result:
        listener = _CellListener(can_update=hasattr(self._shell, "kernel"))
        try:
            self._session.run(script, listener)
        except BaseException:
            listener.show_earlier_results(but_last=False)
            if listener.notices:
                display(Result(None, listener.notices))
            raise
        listener.show_earlier_results(but_last=True)
        return listener.last_result

    def _apply_option(self, line: str) -> None:
        option, _, argument = line.strip().partition(" ")
        argument = argument.strip()
        if option == "--open" and argument:
            self._open(Path(argument.strip("'\"")).expanduser().resolve())
        elif option == "--close" and not argument:
            self._open(None)
        elif option == "--register" and argument:
            for name in argument.replace(",", " ").split():
                Database(self._session).register(name, self._variable(name))
        else:
            raise UsageError(_USAGE)

    def _open(self, path: Path | None) -> None:
        """Switch to another database. If that cannot be opened, the present one stays."""
        if path != self._path:
            opened = Session(str(path) if path else None)
            self._session.close()
            self._session, self._path = opened, path

    def _variable(self, name: str) -> Any:
        if name not in self._shell.user_ns:
            raise Error(f"there is no variable {name}")
        return self._shell.user_ns[name]


def load(shell: InteractiveShell) -> None:
    kql = Kql(shell)

    def magic(line: str, cell: str | None = None) -> Result | None:
        return kql.run(line, cell)

    magic.__doc__ = Kql.run.__doc__
    # Otherwise IPython would fill in Python's variables for $name and {name}, which mean something else in a statement.
    shell.register_magic_function(no_var_expand(magic), "line_cell", "kql")
