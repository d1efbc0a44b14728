"""Feeds the tokens of a statement, one at a time, to lark's LALR parser for grammar/inductdb.lark.

lark's own lexer is not used, because the parser's state decides what a token is. A word is a keyword only where the
grammar accepts that keyword, and a name anywhere else, so no word is reserved. The same state tells error messages and
tab completion what may come next.
"""

import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

import lark
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.language.scripts import end_of_body
from inductdb.language.tokens import Kind, Token, closing
from inductdb.resources import read_resource
from inductdb.wording import listed

END = "$END"
_TERMINAL_OF_KIND = {Kind.WORD: "NAME", Kind.QUOTED: "NAME", Kind.STRING: "STRING", Kind.NUMBER: "NUMBER"}
# How error messages describe the terminals that are neither keywords nor symbols.
_DESCRIPTIONS = {
    "NAME": "a name",
    "STRING": "'text' in quotes",
    "NUMBER": "a number",
    "QUERY": "a (query)",
    "BODY": "a statement",
    END: "the end of the statement",
}


class _NoLexer(Lexer):
    """A placeholder for the lexer that lark requires."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: object, parser_state: object) -> None:  # type: ignore[override]
        raise NotImplementedError("tokens are fed one by one")


@cache
def _lark() -> lark.Lark:
    """Building the parser takes longer than a small LEARN, so lark keeps it in a file, and renews a stale one."""
    cache_folder = Path(__file__).with_name("__pycache__")
    with suppress(OSError):  # if the file cannot be written, each process builds the parser
        cache_folder.mkdir(exist_ok=True)
    return lark.Lark(
        read_resource("grammar/inductdb.lark"),
        start=["start", "source", "call"],
        parser="lalr",
        lexer=_NoLexer,
        propagate_positions=True,
        cache=str(cache_folder / f"parser.{sys.implementation.cache_tag}.lark"),
    )


@cache
def _terminals() -> dict[str, str]:
    """Return the name of lark's terminal for each keyword and symbol."""
    names = {terminal.pattern.value: terminal.name for terminal in _lark().terminals}
    return names | {"!=": names["<>"]}


def keywords() -> set[str]:
    return {text for text in _terminals() if text.isalpha()}


def opening_words(rule_name: str) -> str:
    """Return the keywords that a rule of the grammar begins with, such as "MAX LEAVES" for max_leaves."""
    symbols = next(rule.expansion for rule in _lark().rules if rule.origin.name == rule_name)
    all_keywords = keywords()
    return " ".join(takewhile(lambda name: name in all_keywords, (symbol.name for symbol in symbols)))


class TokenReader:
    """Feeds tokens to the parser, and raises an Error at the first that does not fit. They may end in mid-statement.

    A query in parentheses and the body of a block are each fed as a single terminal. Their tokens are kept in `queries`
    and `bodies`, under the offset at which they start, to be parsed separately.
    """

    def __init__(self, tokens: list[Token], start: str = "start") -> None:
        self._parser = _lark().parse_interactive("", start)
        self._end_offset = tokens[-1].end if tokens else 0
        self.queries: dict[int, list[Token]] = {}
        self.bodies: dict[int, list[Token]] = {}
        index = depth = 0
        while index < len(tokens):
            token = tokens[index]
            if tokens[index - 1].word in ("DO", "THEN", "ELSE", "AS") and self._accepts("BODY"):
                end = end_of_body(tokens, index)
                self.bodies[token.start] = tokens[index:end]
                self._feed("BODY", token, max(tokens[end - 1].end, token.start))  # a body may be empty
                if end == len(tokens):
                    return
                index, token = end, tokens[end]
            if token.word == "(" and self._accepts("QUERY"):
                last = closing(tokens, index)
                if last is None:
                    raise Error("this parenthesis is never closed", token.start)
                self.queries[token.start] = tokens[index : last + 1]
                self._feed("QUERY", token, tokens[last].end)
                index = last
            else:
                self._feed(self._terminal_for(token), token, token.end)
                depth += {"(": 1, ")": -1}.get(token.word, 0)
                if depth > limits.NESTING:
                    raise Error(f"parentheses nest at most {limits.NESTING} deep", token.start)
            index += 1

    def unfinished_error(self) -> Error | None:
        """Return the error to report if the statement cannot end here, and None if it can."""
        if self._accepts(END):
            return None
        return Error(f"the statement ends too early; expected {self._describe_expected()}", self._end_offset)

    def finish(self) -> lark.Tree[lark.Token]:
        if error := self.unfinished_error():
            raise error
        tree: lark.Tree[lark.Token] = self._parser.feed_eof()
        return tree

    def opening_rules(self) -> set[str]:
        """Return the rules of the grammar that a name could begin here, such as "table" or "model"."""
        return {str(symbol) for symbol in self._shifting_state("NAME") or () if symbol.islower()}

    def expected(self) -> list[str]:
        """Return what may come next: keywords and symbols as they are written, and other terminals by their names."""
        # Reversed, so that "<>" wins over its synonym "!=".
        text_of_terminal = {name: text for text, name in reversed(_terminals().items())}
        terminals = (name for name in self._parser.choices() if name.isupper() and self._accepts(name))
        return sorted(text_of_terminal.get(name, name) for name in terminals)

    def _terminal_for(self, token: Token) -> str:
        """Return the terminal to feed for a token: its keyword or symbol if that fits here, or else its kind."""
        for terminal in (_terminals().get(token.word), _TERMINAL_OF_KIND.get(token.kind)):
            if terminal and self._accepts(terminal):
                return terminal
        if token.kind is Kind.UNCLOSED:
            raise Error("this quote or comment is never closed", token.start)
        hint = suggestion(token.text, keywords().intersection(self.expected())) if token.word else ""
        hint = hint or f"; expected {self._describe_expected()}"
        has_quotes = token.kind in (Kind.STRING, Kind.QUOTED)
        excerpt = token.text[:40] if has_quotes else f'"{token.text[:40]}"'
        raise Error(f"unexpected {excerpt}{hint}", token.start)

    def _feed(self, terminal: str, token: Token, end: int) -> None:
        text = token.text if terminal in _DESCRIPTIONS else token.word.replace("!=", "<>")
        # The ones are lark's lines and columns, which are not used: errors work them out from the offsets.
        self._parser.feed_token(lark.Token(terminal, text, token.start, 1, 1, 1, 1, end))

    def _accepts(self, terminal: str) -> bool:
        return self._shifting_state(terminal) is not None

    def _shifting_state(self, terminal: str) -> Collection[str] | None:
        """Return the symbols of the parser state that would shift a terminal, or None if the terminal does not fit.

        An LALR parser may reduce several times before it shifts or rejects a terminal. So this simulates those steps on
        a copy of the parser's stack.
        """
        state = self._parser.parser_state
        states, stack = state.parse_conf.states, list(state.state_stack)
        while step := states[stack[-1]].get(terminal):
            action, rule = step
            if action is Shift:
                return states[stack[-1]].keys()
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(states[stack[-1]][rule.origin.name][1])
            if terminal == END and stack[-1] == state.parse_conf.end_state:
                return ()
        return None

    def _describe_expected(self) -> str:
        """Describe what may come next for an error message: names and values, keywords, symbols, and the end."""
        choices = [choice for choice in self.expected() if choice not in ("+", "-")]  # "a number" covers its sign
        choices.sort(key=lambda choice: (choice == END, choice not in _DESCRIPTIONS, not choice.isalpha()))
        words = (_DESCRIPTIONS.get(choice, choice if choice.isalpha() else f'"{choice}"') for choice in choices)
        return listed(words, "or", max_items=20)
