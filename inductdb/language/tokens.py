"""SQL's tokens, and the statements of a script."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    SPACE = "space"
    COMMENT = "comment"
    STRING = "string"
    QUOTED = "quoted"
    UNCLOSED = "unclosed"
    NUMBER = "number"
    WORD = "word"
    SYMBOL = "symbol"


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        """The keyword or symbol that this token could be."""
        return self.text.upper() if self.kind in (Kind.WORD, Kind.SYMBOL) else ""

    @property
    def name(self) -> str:
        """The name that this token could be, without its quotes."""
        if self.kind in (Kind.QUOTED, Kind.STRING) and self.text[0] in "\"'":
            return self.text[1:-1].replace(self.text[0] * 2, self.text[0])
        return self.text


# To DuckDB every character past ASCII is a letter, but for the blanks among them.
_LETTER = r"[^\x00-@\[-^`{-\x7f\s\ufeff]"
_DOLLAR_QUOTE = rf"\$(?:{_LETTER}(?:{_LETTER}++|[0-9])*+)?\$"
_TOKEN = re.compile(
    rf"""
      (?P<space>    [\s\ufeff]+ )
    | (?P<comment>  --[^\r\n]* | /\* )
    | (?P<string>   [eE]'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+' | (?P<tag>{_DOLLAR_QUOTE}) .*? (?P=tag) )
    | (?P<quoted>   "(?:[^"]|"")*+" )
    | (?P<unclosed> (?:[eE]?' | " | {_DOLLAR_QUOTE}) .* )
    | (?P<number>   (?:[0-9]+(?:_[0-9]+)*\.?[0-9]* | \.[0-9]+) (?:[eE][+-]?[0-9]+)? )
    | (?P<word>     (?:{_LETTER}++ [0-9$]*+)++ )
    | (?P<symbol>   <= | >= | <> | != | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")


def scan(text: str) -> Iterator[Token]:
    """All tokens, blanks and comments too. Any text scans; what is left open is one UNCLOSED token."""
    position = 0
    while match := _TOKEN.match(text, position):
        token = _block_comment(text, position) if match[0] == "/*" else Token(Kind(match.lastgroup), match[0], position)
        yield token
        position = token.end


def _block_comment(text: str, start: int) -> Token:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return Token(Kind.COMMENT, text[start : mark.end()], start)
    return Token(Kind.UNCLOSED, text[start:], start)


def significant(text: str) -> Iterator[Token]:
    return (token for token in scan(text) if token.kind not in (Kind.SPACE, Kind.COMMENT))


def closing(tokens: list[Token], opening: int) -> int | None:
    """The index of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[index].word, 0)
        if depth == 0:
            return index
    return None
