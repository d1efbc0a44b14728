"""Feeding tokens to the LALR parser, which decides word by word whether it sees a keyword or a name."""

from collections.abc import Collection
from functools import cache
from itertools import takewhile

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
_DESCRIPTIONS = {
    "NAME": "a name",
    "STRING": "'text' in quotes",
    "NUMBER": "a number",
    "QUERY": "a (query)",
    "BODY": "a statement",
    END: "the end of the statement",
}


class _NoLexer(Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, lexer_state: object, parser_state: object) -> None:  # type: ignore[override]
        raise NotImplementedError("tokens are fed one by one")


@cache
def _lark() -> lark.Lark:
    return lark.Lark(
        read_resource("grammar/inductdb.lark"),
        start=["start", "source", "call"],
        parser="lalr",
        lexer=_NoLexer,
        propagate_positions=True,
    )


@cache
def _terminals() -> dict[str, str]:
    """The name of the terminal for each keyword and symbol."""
    names = {terminal.pattern.value: terminal.name for terminal in _lark().terminals}
    return names | {"!=": names["<>"]}


def keywords() -> set[str]:
    return {spelling for spelling in _terminals() if spelling.isalpha()}


def opening_words(rule: str) -> str:
    """The keywords that begin a clause."""
    symbols = next(each.expansion for each in _lark().rules if each.origin.name == rule)
    return " ".join(takewhile(keywords().__contains__, (symbol.name for symbol in symbols)))


class Reader:
    """One statement's tokens, read as far as they go."""

    def __init__(self, tokens: list[Token], start: str = "start") -> None:
        self._parser = _lark().parse_interactive("", start)
        self._end = tokens[-1].end if tokens else 0
        self.seen: list[tuple[str, Token]] = []
        self.queries: dict[int, list[Token]] = {}
        self.bodies: dict[int, list[Token]] = {}
        index = depth = 0
        while index < len(tokens):
            token = tokens[index]
            if tokens[index - 1].word in ("DO", "THEN", "ELSE", "AS") and self._takes("BODY"):
                end = end_of_body(tokens, index)
                self.bodies[token.start] = tokens[index:end]
                self._feed("BODY", token, max(tokens[end - 1].end, token.start))
                if end == len(tokens):
                    return
                index, token = end, tokens[end]
            if token.word == "(" and self._takes("QUERY"):
                last = closing(tokens, index)
                if last is None:
                    raise Error("this parenthesis is never closed", token.start)
                self.queries[token.start] = tokens[index : last + 1]
                self._feed("QUERY", token, tokens[last].end)
                index = last
            else:
                self._feed(self._terminal(token), token, token.end)
                depth += {"(": 1, ")": -1}.get(token.word, 0)
                if depth > limits.NESTING:
                    raise Error(f"parentheses nest at most {limits.NESTING} deep", token.start)
            index += 1

    def unfinished(self) -> Error | None:
        """The error, if the statement cannot end here."""
        if self._takes(END):
            return None
        return Error(f"the statement ends too early; expected {self._expectation()}", self._end)

    def finish(self) -> lark.Tree[lark.Token]:
        if error := self.unfinished():
            raise error
        tree: lark.Tree[lark.Token] = self._parser.feed_eof()
        return tree

    def opening_rules(self) -> set[str]:
        """The grammar's rules that a name here could be the start of."""
        return {str(symbol) for symbol in self._shifting_state("NAME") or () if symbol.islower()}

    def expected(self) -> list[str]:
        """What may come next: keywords and symbols as spelt, the rest by terminal."""
        spellings = {name: spelling for spelling, name in reversed(_terminals().items())}
        terminals = (name for name in self._parser.choices() if name.isupper() and self._takes(name))
        return sorted(spellings.get(name, name) for name in terminals)

    def _terminal(self, token: Token) -> str:
        for terminal in (_terminals().get(token.word), _TERMINAL_OF_KIND.get(token.kind)):
            if terminal and self._takes(terminal):
                return terminal
        if token.kind is Kind.UNCLOSED:
            raise Error("this quote or comment is never closed", token.start)
        near = suggestion(token.text, keywords().intersection(self.expected())) if token.word else ""
        shown = token.text[:40] if token.kind in (Kind.STRING, Kind.QUOTED) else f'"{token.text[:40]}"'
        raise Error(f"unexpected {shown}{near or f'; expected {self._expectation()}'}", token.start)

    def _feed(self, terminal: str, token: Token, end: int) -> None:
        text = token.text if terminal in _DESCRIPTIONS else token.word.replace("!=", "<>")
        self._parser.feed_token(lark.Token(terminal, text, token.start, 1, 1, 1, 1, end))
        self.seen.append((terminal, token))

    def _takes(self, terminal: str) -> bool:
        return self._shifting_state(terminal) is not None

    def _shifting_state(self, terminal: str) -> Collection[str] | None:
        """The symbols of the state that would shift a terminal. LALR may reduce first, so this plays it through."""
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

    def _expectation(self) -> str:
        expected = [each for each in self.expected() if each not in ("+", "-")]
        expected.sort(key=lambda each: (each == END, each not in _DESCRIPTIONS, not each.isalpha()))
        words = (_DESCRIPTIONS.get(each, each if each.isalpha() else f'"{each}"') for each in expected)
        return listed(words, "or", most=20)
