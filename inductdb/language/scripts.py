"""Splits a script into statements.

A statement normally ends at a semicolon. But a block (FOR, IF or CREATE SCOUT) is one statement with others inside it.
It consists of a heading such as `FOR x IN (...) DO`, a body of statements, and `END FOR`, `END IF` or `END SCOUT`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.language.tokens import Kind, Token, closing, significant

# For each kind of block, the word that ends its heading. The kind is also the word that follows the block's END.
_BODY_OPENERS = {"FOR": "DO", "IF": "THEN", "SCOUT": "AS"}


class Script(NamedTuple):
    text: str
    title: str | None = None  # names the scout or file that the text came from, in error messages


def split(script: str) -> Iterator[list[Token]]:
    """Yield the tokens of each statement, without its semicolon."""
    return statements_in(list(significant(script)))


def statements_in(tokens: list[Token]) -> Iterator[list[Token]]:
    """Do the same as `split` for text that has already been scanned."""
    start = 0
    while start < len(tokens):
        end = _end_of_block(tokens, start) if block_kind(tokens, start) else start
        while end < len(tokens) and tokens[end].word != ";":
            end += 1
        if end > start:
            yield tokens[start:end]
        start = end + 1


def block_kind(tokens: list[Token], start: int) -> str | None:
    """Return "FOR", "IF" or "SCOUT" if the statement at index `start` is a block of that kind, and otherwise None."""
    words = [token.word for token in tokens[start : start + 4]]
    if words[:2] == ["CREATE", "SCOUT"] or words == ["CREATE", "OR", "REPLACE", "SCOUT"]:
        return "SCOUT"
    if words and words[0] in ("FOR", "IF"):
        return words[0]
    return None


def end_of_body(tokens: list[Token], start: int) -> int:
    """Return the index of the ELSE or END that closes the body at index `start`, or len(tokens) if none does."""
    depth = 0
    for index in _part_starts(tokens, start):
        if depth == 0 and (tokens[index].word == "ELSE" or _is_block_end(tokens, index)):
            return index
        depth += _depth_change(tokens, index)
    return len(tokens)


def open_statement(tokens: list[Token]) -> list[Token]:
    """Return the tokens of the innermost statement, or heading of a block, that is still being written."""
    # The extra token stands for what comes next, so that a new, empty statement begins after a final semicolon.
    padded = [*tokens, Token(Kind.SPACE, " ", 0)]
    *_, last_start = _part_starts(padded, 0)
    return tokens[last_start:]


def is_in_a_block(tokens: list[Token]) -> bool:
    """Whether the last statement is a block that has no END yet."""
    statements = list(statements_in(tokens))
    if not statements:
        return False
    last = statements[-1]
    return block_kind(last, 0) is not None and _end_of_block(last, 0) > len(last)


def _end_of_block(tokens: list[Token], start: int) -> int:
    """Return the index after a block's END FOR, END IF or END SCOUT. It exceeds len(tokens) if the block never ends."""
    depth = 0
    for index in _part_starts(tokens, start):
        depth += _depth_change(tokens, index)
        if depth == 0:
            return index + 2
    return len(tokens) + 1


def _depth_change(tokens: list[Token], index: int) -> int:
    if block_kind(tokens, index):
        return 1
    return -1 if _is_block_end(tokens, index) else 0


def _is_block_end(tokens: list[Token], index: int) -> bool:
    return tokens[index].word == "END" and index + 1 < len(tokens) and tokens[index + 1].word in _BODY_OPENERS


def _part_starts(tokens: list[Token], index: int) -> Iterator[int]:
    """Yield the index of each statement, heading of a block, semicolon, ELSE and END, from `index` on."""
    while index < len(tokens):
        yield index
        if kind := block_kind(tokens, index):
            index = _after_heading(tokens, index, _BODY_OPENERS[kind])
        elif tokens[index].word in (";", "ELSE"):
            index += 1
        elif _is_block_end(tokens, index):
            index += 2
        else:
            index = _after_statement(tokens, index)


def _after_heading(tokens: list[Token], index: int, body_opener: str) -> int:
    """Return the index after the DO, THEN or AS that ends a heading. Words in parentheses do not count."""
    while index < len(tokens) and tokens[index].word not in (body_opener, ";"):
        if tokens[index].word == "(":
            index = closing(tokens, index) or len(tokens)
        index += 1
    return index + 1


def _after_statement(tokens: list[Token], start: int) -> int:
    """Return the index of the token that ends a statement inside a block.

    The last statement of a body needs no semicolon, so the block's ELSE or END can end it. But a statement may use
    these words itself: in a CASE expression, in CREATE RULES, and in ALTER MODEL ... SET ELSE.
    """
    is_create_rules = [token.word for token in tokens[start : start + 2]] == ["CREATE", "RULES"]
    open_cases = 0
    for index in range(start + 1, len(tokens)):
        word, previous = tokens[index].word, tokens[index - 1].word
        if word == ";":
            return index
        is_else_of_block = word == "ELSE" and not is_create_rules and previous != "SET"
        if open_cases == 0 and (is_else_of_block or _is_block_end(tokens, index)):
            return index
        if previous in (".", "AS"):  # the word is a name, even if it looks like a keyword
            continue
        if word == "CASE":
            open_cases += 1
        elif word == "END" and open_cases > 0:
            open_cases -= 1
    return len(tokens)


def ends_statement(text: str) -> bool:
    """Whether the text ends in a semicolon that is outside any block. Trailing comments are ignored."""
    return _is_complete(list(significant(text)))


def whole_statements(lines: Iterable[str]) -> Iterator[str]:
    """Join lines, and yield them as soon as they end a statement. The remainder, perhaps empty, is yielded last.

    This lets a program write a statement to a pipe and wait for its result. Each line is scanned about once.
    """
    pending_lines: list[str] = []
    tokens: list[Token] = []
    unscanned: list[str] = []  # the text since the start of a quote or comment that is still open
    delimiter = ""  # what would close it; the empty string is in every line
    for line in lines:
        pending_lines.append(line)
        unscanned.append(line)
        if delimiter not in line:
            continue
        tokens += significant("".join(unscanned))
        if tokens and tokens[-1].kind is Kind.UNCLOSED:
            unscanned = [tokens.pop().text]
            delimiter = _closing_delimiter(unscanned[0])
            continue
        unscanned, delimiter = [], ""
        if _is_complete(tokens):
            yield "".join(pending_lines)
            pending_lines, tokens = [], []
    yield "".join(pending_lines)


def _is_complete(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[-1].word == ";" and not is_in_a_block(tokens)


def _closing_delimiter(unclosed: str) -> str:
    """Return the characters that close the quote or comment at the start of some text."""
    if unclosed.startswith("/*"):
        return "*/"
    if unclosed.startswith("$"):
        return unclosed[: unclosed.index("$", 1) + 1]
    return '"' if unclosed.startswith('"') else "'"


def require_encodable(script: Script) -> None:
    """Refuse a script with a NUL or a lone surrogate, which is what Python makes of bytes that are not UTF-8."""
    text = script.text
    if text.isascii() and "\0" not in text:
        return
    for offset, character in enumerate(text):
        if character == "\0" or "\ud800" <= character <= "\udfff":
            error = Error(f"the text holds U+{ord(character):04X}, which is no character; save it as UTF-8")
            error.locate(text, offset, script.title)
            raise error
