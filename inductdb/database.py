"""The Python API: connect(), and the objects that it leads to."""

import logging
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

from inductdb import models
from inductdb.binding.context import Outcome
from inductdb.errors import Error
from inductdb.readers.frames import readable
from inductdb.runtime.session import Listener, Session
from inductdb.storage.engine import Parameters
from inductdb.storage.results import HeldRows, Rows

_DISPLAYED_ROWS = 40


class Result:
    """The rows of a script's last statement, and the notices of all. They stay readable after close()."""

    def __init__(self, held: HeldRows | None, notices: list[str], text: str | None = None) -> None:
        self._held = held
        self._text = text
        self.columns: list[str] = held.columns if held else []
        self.notices = notices

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        return self._fetched("fetchall") if self._held else []

    def df(self) -> Any:
        """The rows as a pandas DataFrame."""
        return self._fetched("df")

    def pl(self) -> Any:
        """The rows as a Polars DataFrame."""
        return self._fetched("pl")

    def arrow(self) -> Any:
        """The rows as a PyArrow Table."""
        return self._fetched("to_arrow_table")

    def _fetched(self, method: str) -> Any:
        if self._held is None:
            raise Error("the script has no statement, so there are no rows")
        try:
            return self._held.fetch(method)
        except ImportError as missing:
            raise Error(f"this conversion needs a package that is not installed: {missing}") from None

    def __repr__(self) -> str:
        from inductdb.exporters.tables import boxed

        if self._text is not None or self._held is None:
            return self._text or ""
        return boxed(self._held.excerpt(_DISPLAYED_ROWS), 120)

    def _repr_html_(self) -> str:
        from inductdb.exporters.html import result_fragment

        excerpt = self._held.excerpt(_DISPLAYED_ROWS) if self._held and self._text is None else None
        return result_fragment(excerpt, self._text, self.notices)


class Model:
    """A stored model, read-only. Its str() is its text."""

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
        return self._stored.shown()

    def _repr_html_(self) -> str:
        from inductdb.exporters.html import model_fragment

        return model_fragment(self._stored)


class _Collector(Listener):
    def __init__(self) -> None:
        self._notices: list[str] = []  # of the whole script; every result shares this list
        self._of_this_statement: set[str] = set()
        self.last = Result(None, self._notices)

    def result(self, outcome: Outcome, rows: Callable[[str], Rows]) -> None:
        self.last = Result(rows(outcome.sql).hold(), self._notices, outcome.text)

    def notice(self, text: str) -> None:
        if text not in self._of_this_statement:
            self._of_this_statement.add(text)
            self._notices.append(text)

    def finished(self) -> None:
        self._of_this_statement.clear()

    def announce(self, text: str) -> None:
        logging.getLogger("inductdb").warning(text)


class Database:
    """One knowledge system. Made by connect()."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def execute(self, script: str, parameters: Parameters = None) -> Result:
        """Run a script and return the result of its last statement, which the parameters are for."""
        collector = _Collector()
        self._session.run(script, collector, parameters)
        return collector.last

    def register(self, name: str, frame: object) -> None:
        """Make a pandas, Polars or Arrow table a source, until the database is closed."""
        with self._session.held():
            self._session.engine.register(name, readable(frame))

    def model(self, name: str) -> Model:
        """The newest version of a model, or with `name@2` or `name@approved` that one."""
        stem, at, version = name.rpartition("@")
        with self._session.held():
            knowledge = self._session.knowledge
            if at and version.isdecimal() and not knowledge.versions(name):
                return Model(knowledge.load(stem, int(version)))
            if at and version.lower() == models.APPROVED and not knowledge.versions(name):
                return Model(knowledge.load(stem, models.APPROVED))
            if at and version.lower() == models.LATEST and not knowledge.versions(name):
                return Model(knowledge.load(stem))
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
    """Open a database file, creating it if need be. With no path, the database lives in memory."""
    return Database(Session(None if path is None else os.fspath(path), read_only=read_only, cluster=cluster))
