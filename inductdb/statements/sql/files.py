"""Stops SQL from reading an open database as a plain file.

DuckDB guards an attached file against COPY TO and ATTACH, but not against its own readers, such as read_blob. When such
a reader closes the file, the process loses its lock on it.
"""

import glob
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.tokens import Kind, Token, significant
from inductdb.storage.engine import Engine
from inductdb.storage.open_files import require_no_database


def require_no_database_is_read(node: nodes.Sql, engine: Engine) -> None:
    for token in _file_names(list(significant(node.text))):
        pattern = str(Path(token.name).expanduser()) if token.name.startswith("~/") else token.name
        try:
            require_no_database(engine, *map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
        except Error as error:
            raise Error(f"cannot read {token.text}: {error.message}", node.at + token.start) from None


def _file_names(tokens: list[Token]) -> Iterator[Token]:
    """Yield each text literal that follows FROM or JOIN, or is the first argument of a reader, alone or in a list."""
    for index in range(1, len(tokens)):
        before, word = tokens[index - 1].word, tokens[index].word
        is_reader = word == "(" and (before.startswith(("READ_", "SNIFF_", "PARQUET_")) or before.endswith("_SCAN"))
        if before in ("FROM", "JOIN") and tokens[index - 2].word != "DISTINCT":
            argument = [tokens[index]]
        elif is_reader and index + 1 < len(tokens):
            following = (tokens[position] for position in range(index + 1, len(tokens)))
            is_list = tokens[index + 1].word == "["
            argument = list(takewhile(lambda token: token.word != "]", following)) if is_list else [tokens[index + 1]]
        else:
            continue
        yield from (token for token in argument if token.kind is Kind.STRING)
