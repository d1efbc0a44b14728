"""One colouring of statements, for what is typed and for what is printed."""

import os
from collections.abc import Iterator
from typing import TextIO

from inductdb.language.grammar import keywords
from inductdb.language.tokens import Kind, scan
from inductdb.models.spelling import KEYWORDS
from inductdb.statements.registry import LANGUAGE

_COLOURS = {Kind.COMMENT: "brightblack", Kind.STRING: "green", Kind.UNCLOSED: "green", Kind.NUMBER: "cyan"}
_CODES = {"brightblack": 90, "green": 32, "cyan": 36, "blue": 34, "red": 31, "yellow": 33}


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def coloured(text: str) -> Iterator[tuple[str | None, str]]:
    """Each token with its colour, if it has one."""
    words = {*keywords(), *LANGUAGE.parser.first_words, *map(str.upper, KEYWORDS)}
    for token in scan(text):
        yield ("blue" if token.kind is Kind.WORD and token.word in words else _COLOURS.get(token.kind), token.text)


def painted(colour: str | None, text: str) -> str:
    return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if colour else text
