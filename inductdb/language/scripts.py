"""Where a script's statements end. A block, such as FOR ... END FOR, is one statement with others inside it."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.language.tokens import Kind, Token, closing, significant

_BODY_OPENERS = {"FOR": "DO", "IF": "THEN", "SCOUT": "AS"}  # by the word that follows the block's END


class Script(NamedTuple):
    text: str
    title: str | None = None  # for errors, if it is a scout's or a file's


def split(script: str) -> Iterator[list[Token]]:
    """The tokens of each statement, without its semicolon."""
    return statements_in(list(significant(script)))


def statements_in(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    while start < len(tokens):
        end = _end_of_block(tokens, start) if block_at(tokens, start) else start
        while end < len(tokens) and tokens[end].word != ";":
            end += 1
        if end > start:
            yield tokens[start:end]
        start = end + 1


def block_at(tokens: list[Token], start: int) -> str | None:
    """The kind of block that a statement opens, if it does."""
    words = [token.word for token in tokens[start : start + 4]]
    if words[:2] == ["CREATE", "SCOUT"] or words == ["CREATE", "OR", "REPLACE", "SCOUT"]:
        return "SCOUT"
    return words[0] if words[:1] in (["FOR"], ["IF"]) else None


def end_of_body(tokens: list[Token], start: int) -> int:
    """The index of the ELSE or END that ends the statements from `start` on, or else the number of tokens."""
    depth = 0
    for index in _starts(tokens, start):
        if not depth and (tokens[index].word == "ELSE" or _is_end(tokens, index)):
            return index
        depth += bool(block_at(tokens, index)) - _is_end(tokens, index)
    return len(tokens)


def open_statement(tokens: list[Token]) -> list[Token]:
    """The innermost statement, or heading of a block, that some tokens leave unfinished."""
    last = deque(_starts([*tokens, Token(Kind.SPACE, " ", 0)], 0), maxlen=1)[0]
    return tokens[last:]


def is_in_a_block(tokens: list[Token]) -> bool:
    """Whether the last statement of some tokens is a block that has yet to end."""
    last = deque(statements_in(tokens), maxlen=1)
    return bool(last and block_at(last[0], 0) and _end_of_block(last[0], 0) > len(last[0]))


def _end_of_block(tokens: list[Token], start: int) -> int:
    """The index after a block's END and its word. For one that never ends it is past all tokens."""
    depth = 0
    for index in _starts(tokens, start):
        depth += bool(block_at(tokens, index)) - _is_end(tokens, index)
        if not depth:
            return index + 2
    return len(tokens) + 1


def _is_end(tokens: list[Token], index: int) -> bool:
    return tokens[index].word == "END" and index + 1 < len(tokens) and tokens[index + 1].word in _BODY_OPENERS


def _starts(tokens: list[Token], index: int) -> Iterator[int]:
    """Where each statement, each heading of a block, each ELSE and each END begins."""
    while index < len(tokens):
        yield index
        if kind := block_at(tokens, index):
            index = _after_heading(tokens, index, _BODY_OPENERS[kind])
        elif tokens[index].word in (";", "ELSE"):
            index += 1
        else:
            index = index + 2 if _is_end(tokens, index) else _after_statement(tokens, index)


def _after_heading(tokens: list[Token], index: int, opener: str) -> int:
    while index < len(tokens) and tokens[index].word not in (opener, ";"):
        index = 1 + ((closing(tokens, index) or len(tokens)) if tokens[index].word == "(" else index)
    return index + 1


def _after_statement(tokens: list[Token], start: int) -> int:
    """The last statement of a body needs no semicolon, so ELSE and END may end it, unless they are its own."""
    has_own_else = [token.word for token in tokens[start : start + 2]] == ["CREATE", "RULES"]
    cases = 0
    for index in range(start + 1, len(tokens)):
        word, before = tokens[index].word, tokens[index - 1].word
        is_blocks_else = word == "ELSE" and not has_own_else and before != "SET"
        if word == ";" or (not cases and (is_blocks_else or _is_end(tokens, index))):
            return index
        if before not in (".", "AS"):
            cases = max(cases + (word == "CASE") - (word == "END"), 0)
    return len(tokens)


def ends_statement(text: str) -> bool:
    """Whether the last thing in a text, comments aside, is a semicolon outside any block."""
    return _are_ended(list(significant(text)))


def whole_statements(lines: Iterable[str]) -> Iterator[str]:
    """Lines as they arrive, gathered until they end a statement, so that a program can wait for each answer."""
    gathered: list[str] = []
    tokens: list[Token] = []
    unclosed: list[str] = []  # the lines of a quote or a comment that is still open
    closer = ""
    for line in lines:
        gathered.append(line)
        unclosed.append(line)
        if closer not in line:
            continue
        tokens += significant("".join(unclosed))
        if tokens and tokens[-1].kind is Kind.UNCLOSED:
            unclosed = [tokens.pop().text]
            closer = _closer(unclosed[0])
            continue
        unclosed, closer = [], ""
        if _are_ended(tokens):
            yield "".join(gathered)
            gathered, tokens = [], []
    yield "".join(gathered)


def _are_ended(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[-1].word == ";" and not is_in_a_block(tokens)


def _closer(unclosed: str) -> str:
    """What a line must hold to have a chance of closing a quote or a comment."""
    if unclosed.startswith("/*"):
        return "*/"
    if unclosed.startswith("$"):
        return unclosed[: unclosed.index("$", 1) + 1]
    return '"' if unclosed.startswith('"') else "'"


def require_encodable(script: Script) -> None:
    text = script.text
    for place, character in enumerate(text if "\0" in text or not text.isascii() else ""):
        if character == "\0" or "\ud800" <= character <= "\udfff":
            error = Error(f"the text holds U+{ord(character):04X}, which is no character; save it as UTF-8")
            error.locate(text, place, script.title)
            raise error
