"""Syntax highlighting, both for what is typed at the prompt and for the models that are printed."""

import os
from collections.abc import Iterator
from typing import TextIO

from inductdb.language.tokens import Kind, scan
from inductdb.sql_text import KEYWORDS
from inductdb.statements.registry import LANGUAGE

_COLOURS = {Kind.COMMENT: "brightblack", Kind.STRING: "green", Kind.UNCLOSED: "green", Kind.NUMBER: "cyan"}
_ANSI_CODES = {"brightblack": 90, "green": 32, "cyan": 36, "blue": 34, "red": 31, "yellow": 33}


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def highlight(text: str) -> Iterator[tuple[str | None, str]]:
    """Yield the colour, or None, and the text of each token."""
    from inductdb.language.grammar import keywords  # a script that prints no model does not need the grammar

    all_keywords = {*keywords(), *LANGUAGE.parser.first_words, *map(str.upper, KEYWORDS)}
    for token in scan(text):
        is_keyword = token.kind is Kind.WORD and token.word in all_keywords
        colour = "blue" if is_keyword else _COLOURS.get(token.kind)
        yield colour, token.text


def paint(colour: str | None, text: str) -> str:
    """Return text between the escape sequences that make a terminal show it in a colour."""
    return f"\x1b[{_ANSI_CODES[colour]}m{text}\x1b[0m" if colour else text
