"""Splits text into tokens by the rules of DuckDB's SQL."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    SPACE = "space"
    COMMENT = "comment"
    STRING = "string"
    QUOTED = "quoted"  # a name in double quotes
    UNCLOSED = "unclosed"  # a quote or comment that is never closed, up to the end of the text
    NUMBER = "number"
    WORD = "word"
    SYMBOL = "symbol"


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int  # the offset into the text that was scanned

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        """The text in upper case, to compare with keywords and symbols. It is empty for any other kind of token."""
        return self.text.upper() if self.kind in (Kind.WORD, Kind.SYMBOL) else ""

    @property
    def name(self) -> str:
        """The text without its quotes, for use as a name."""
        if self.kind in (Kind.QUOTED, Kind.STRING) and self.text[0] in "\"'":
            return self.text[1:-1].replace(self.text[0] * 2, self.text[0])
        return self.text


# A letter is A to Z, a to z or an underscore. DuckDB also counts every non-ASCII character that is not whitespace.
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
    """Yield all tokens, including whitespace and comments. This never fails, whatever the text."""
    position = 0
    while match := _TOKEN.match(text, position):
        if match[0] == "/*":
            token = _scan_block_comment(text, position)
        else:
            token = Token(Kind(match.lastgroup), match[0], position)
        yield token
        position = token.end


def _scan_block_comment(text: str, start: int) -> Token:
    """Return the /* comment */ that begins at `start`. Comments nest, so a regular expression cannot match one."""
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return Token(Kind.COMMENT, text[start : mark.end()], start)
    return Token(Kind.UNCLOSED, text[start:], start)


def significant(text: str) -> Iterator[Token]:
    """Yield the tokens other than whitespace and comments."""
    return (token for token in scan(text) if token.kind not in (Kind.SPACE, Kind.COMMENT))


def closing(tokens: list[Token], opening: int) -> int | None:
    """Return the index of the parenthesis that closes the one at index `opening`, or None if none does."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[index].word, 0)
        if depth == 0:
            return index
    return None
