"""The Python API: connect() opens a Database, which runs scripts and returns Results and Models."""

import logging
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

from inductdb import models
from inductdb.binding.context import Outcome
from inductdb.errors import Error
from inductdb.readers.frames import prepare_frame
from inductdb.runtime.session import Listener, Session
from inductdb.storage.engine import Parameters
from inductdb.storage.results import LazyRows, MaterializedRows
from inductdb.wording import escape_controls

_DISPLAYED_ROWS = 40
_DISPLAYED_WIDTH = 120


class Result:
    """The rows of a script's last statement, and the notices of all its statements.

    A result can still be read after the database is closed.
    """

    def __init__(
        self,
        materialized: MaterializedRows | None,
        notices: list[str],
        text: str | None = None,
        *,
        is_status: bool = False,
    ) -> None:
        self._materialized = materialized
        self._text = text
        self._is_status = is_status  # as that of CREATE TABLE is, which a notebook does not show
        self.columns: list[str] = materialized.columns if materialized else []
        self.notices = notices
        self._shows_notices = True  # the magics show them apart from the result

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        return self._fetch("fetchall") if self._materialized else []

    def df(self) -> Any:
        """Return the rows as a pandas DataFrame."""
        return self._fetch("df")

    def pl(self) -> Any:
        """Return the rows as a Polars DataFrame."""
        return self._fetch("pl")

    def arrow(self) -> Any:
        """Return the rows as a PyArrow Table."""
        return self._fetch("to_arrow_table")

    def _fetch(self, method: str) -> Any:
        if self._materialized is None:
            raise Error("the script has no statement, so there are no rows")
        try:
            return self._materialized.fetch(method)
        except ImportError as cause:
            raise Error(f"this conversion needs a package that is not installed: {cause}") from None

    @property
    def has_display(self) -> bool:
        """Whether it has rows or a text to show, and not only the status of a command."""
        return self._text is not None or (self._materialized is not None and not self._is_status)

    def __repr__(self) -> str:
        from inductdb.exporters.tables import format_table

        if self._text is not None or self._materialized is None:
            return self._text or ""
        return format_table(self._materialized.excerpt(_DISPLAYED_ROWS), _DISPLAYED_WIDTH)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Write the notices and the result for IPython in a terminal."""
        notices = [f"notice: {notice}" for notice in self.notices if self._shows_notices]
        printer.text(escape_controls("\n".join([*notices, *([repr(self)] if self.has_display else [])])))

    def _repr_html_(self) -> str:
        from inductdb.exporters.html import result_fragment

        excerpt = None
        if self._materialized and self._text is None and not self._is_status:
            excerpt = self._materialized.excerpt(_DISPLAYED_ROWS)
        return result_fragment(excerpt, self._text, self.notices if self._shows_notices else ())


class Model:
    """One version of a stored model. It is read-only, and str() returns its text."""

    def __init__(self, stored: models.Stored[models.Model]) -> None:
        self._stored = stored

    @property
    def name(self) -> str:
        return self._stored.name

    @property
    def version(self) -> int:
        return self._stored.version

    @property
    def kind(self) -> str:
        return self._stored.model.kind

    def __str__(self) -> str:
        return self._stored.model.text()

    def __repr__(self) -> str:
        return self._stored.display_text()

    def _repr_html_(self) -> str:
        from inductdb.exporters.html import model_fragment

        return model_fragment(self._stored)


class Collector(Listener):
    """Keeps the latest result of a script and all of its notices, for `Database.execute` to return."""

    def __init__(self) -> None:
        self.notices: list[str] = []  # shared with every Result, which so sees later notices too
        self._statement_notices: set[str] = set()  # to keep a statement from repeating itself
        self.last_result = Result(None, self.notices)

    def result(self, outcome: Outcome, open_rows: Callable[[str], LazyRows]) -> None:
        rows = open_rows(outcome.sql)
        self.last_result = Result(rows.materialize(), self.notices, outcome.text, is_status=rows.is_command_status)

    def notice(self, text: str) -> None:
        if text not in self._statement_notices:
            self._statement_notices.add(text)
            self.notices.append(text)

    def finished(self) -> None:
        self._statement_notices.clear()

    def announce(self, text: str) -> None:
        logging.getLogger("inductdb").warning(text)


class Database:
    """An open database with its tables and models. Use connect() to get one."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def execute(self, script: str, parameters: Parameters = None) -> Result:
        """Run a script and return the result of its last statement. Parameters are bound in that statement only."""
        collector = Collector()
        self._session.run(script, collector, parameters)
        return collector.last_result

    def register(self, name: str, frame: object) -> None:
        """Make a pandas, Polars or Arrow table available under a name until the database is closed."""
        with self._session.exclusive():
            self._session.engine.register(name, prepare_frame(frame))

    def model(self, name: str) -> Model:
        """Return the newest version of a model, or the version that is named as in `churn@2` or `churn@approved`."""
        base_name, at_sign, version = name.rpartition("@")
        with self._session.exclusive():
            knowledge = self._session.knowledge
            # A model's own name may contain "@", and then that model takes precedence.
            if at_sign and not knowledge.versions(name):
                if version.isdecimal():
                    return Model(knowledge.load(base_name, int(version)))
                if version.lower() == models.APPROVED:
                    return Model(knowledge.load(base_name, models.APPROVED))
                if version.lower() == models.LATEST:
                    return Model(knowledge.load(base_name))
            return Model(knowledge.load(name))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(
    path: str | os.PathLike[str] | None = None, *, read_only: bool = False, cluster: str | None = None
) -> Database:
    """Open a database file, and create it if it does not exist. Without a path, the database is in memory."""
    return Database(Session(None if path is None else os.fspath(path), read_only=read_only, cluster=cluster))
