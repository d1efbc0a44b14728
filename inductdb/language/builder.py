"""Parse trees to nodes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from datetime import UTC, date, datetime, time
from typing import Any

from lark import Token, Tree

from inductdb import limits
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.grammar import Reader, opening_words
from inductdb.language.nodes import Literal, Name
from inductdb.language.scripts import statements_in
from inductdb.models import APPROVED, LATEST, Version, caseless

_LONGEST_WHOLE_NUMBER = 38
_VERSION_WORDS: dict[str | None, Version] = {None: None, "APPROVED": APPROVED, "LATEST": LATEST}


class Builder:
    """Builds a rule's node with the method `_<rule>`, with the class of its name, or as the grammar's heading says."""

    def __init__(
        self, script: str, classes: Mapping[str, type], reader: Reader, parse_query: Callable[[int], nodes.Query]
    ) -> None:
        self._script = script
        self._classes = classes
        self._reader = reader
        self._parse_query = parse_query

    def build(self, tree: Tree[Token]) -> Any:
        rule = str(tree.data)
        parts = [child if isinstance(child, Token) else self.build(child) for child in tree.children]
        if special := getattr(self, f"_{rule}", None):
            return special(tree.meta, *parts)
        if rule in self._classes:
            return self._filled(self._classes[rule], tree, parts)
        if not parts:
            return True
        if all(isinstance(part, Token) for part in parts):
            return " ".join(parts)
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _filled(self, record: Any, tree: Tree[Token], parts: list[Any]) -> Any:
        given = {}
        for child, part in zip(tree.children, parts, strict=True):
            assert not isinstance(child, Token)
            if child.data in given:
                raise Error(f"{opening_words(child.data)} is given twice", child.meta.start_pos)
            given[str(child.data)] = part
        for field in fields(record):
            if field.default is MISSING and field.name not in given:
                raise Error(f"the statement ends too early; expected {opening_words(field.name)}", tree.meta.end_pos)
        return record(**given)

    def _many(self, meta: Any, *parts: Any) -> tuple[Any, ...]:
        return parts

    _condition = _rules = _lines = _parameters = _many

    def _name(self, meta: Any, token: Token) -> Name:
        if token == '""':
            raise Error("a name cannot be empty", meta.start_pos)
        return Name(token[1:-1].replace('""', '"') if token[0] == '"' else str(token), meta.start_pos)

    def _number(self, meta: Any, *parts: str) -> Literal:
        text = "".join(parts).replace("_", "")
        whole = parts[-1].replace("_", "").isdigit() and len(parts[-1]) <= _LONGEST_WHOLE_NUMBER
        if not math.isfinite(float(text)):
            raise Error("this number is too large", meta.start_pos)
        return Literal(int(text) if whole else float(text), meta.start_pos)

    def _text(self, meta: Any, token: Token) -> Literal:
        if token[0] == "$":
            tag = token.index("$", 1) + 1
            return Literal(token[tag:-tag], meta.start_pos)
        if token[0] != "'":
            raise Error("escapes are not read here; write the text between plain quotes", meta.start_pos)
        return Literal(token[1:-1].replace("''", "'"), meta.start_pos)

    def _truth(self, meta: Any, word: str) -> Literal:
        return Literal(word == "TRUE", meta.start_pos)

    def _moment(self, meta: Any, kind: str, token: Token) -> Literal:
        text = str(self._text(meta, token).value)
        try:
            if kind in ("DATE", "TIME"):
                return Literal((date if kind == "DATE" else time).fromisoformat(text), meta.start_pos)
            moment = datetime.fromisoformat(text)
            if kind == "TIMESTAMP":
                moment = moment.replace(tzinfo=None)  # as in SQL, which ignores its offset
            return Literal(moment.astimezone(UTC) if moment.tzinfo else moment, meta.start_pos)
        except (ValueError, OverflowError):
            example = {"DATE": "2024-03-31", "TIME": "13:30:00"}.get(kind, "2024-03-31 13:30:00")
            raise Error(f"{token} is not a {kind}; write it like '{example}'", meta.start_pos) from None

    def _table(self, meta: Any, *names: Name) -> nodes.Table:
        return nodes.Table(tuple(name.text for name in names), meta.start_pos)

    _dotted = _table

    def _file(self, meta: Any, token: Token) -> nodes.File:
        return nodes.File(str(self._text(meta, token).value), meta.start_pos)

    def _query(self, meta: Any, token: Token) -> nodes.Query:
        return self._parse_query(meta.start_pos)

    def _arguments(self, meta: Any, token: Token) -> nodes.Query | None:
        return self._parse_query(meta.start_pos) if self._reader.queries[meta.start_pos][1:-1] else None

    def _deferred(self, meta: Any, token: Token) -> nodes.Tokens:
        if not (inner := self._reader.queries[meta.start_pos][1:-1]):
            raise Error("expected a query between these parentheses", meta.start_pos)
        return inner

    def _body(self, meta: Any, token: Token) -> nodes.Body:
        return tuple(statements_in(self._reader.bodies[meta.start_pos]))

    def _model(self, meta: Any, name: Name, version: Literal | str | None = None) -> nodes.ModelName:
        if not isinstance(version, Literal):
            return nodes.ModelName(name.text, _VERSION_WORDS[version], name.at)
        if not isinstance(version.value, int) or not 1 <= version.value < 2**31:
            raise Error("a version is a whole number from 1", version.at)
        return nodes.ModelName(name.text, version.value, name.at)

    _version = _model

    def _ordering(self, meta: Any, column: Name, values: tuple[Literal, ...] = ()) -> nodes.Ordering:
        return nodes.Ordering(column, values)

    def _call(self, meta: Any, name: Name, *settings: nodes.Setting) -> nodes.Call:
        return nodes.Call(name, settings, self._script[meta.start_pos : meta.end_pos])

    def _setting(self, meta: Any, name: Name, value: Any) -> nodes.Setting:
        at = value.name.at if isinstance(value, nodes.Call) else getattr(value, "at", name.at)
        return nodes.Setting(name, value, at)

    def _map(self, meta: Any, *entries: tuple[Literal, Literal]) -> dict[Literal, Literal]:
        return dict(entries)

    def _list(self, meta: Any, *items: Literal) -> list[Literal]:
        return list(items)

    def _summand(self, meta: Any, *parts: Any) -> tuple[float, Name]:
        *factor, name = parts
        if not factor or factor[-1] in ("+", "-"):
            factor.append("1")
        return float(self._number(meta, *factor).value), name  # type: ignore[arg-type]

    def _term(self, meta: Any, first: tuple[float, Name], *rest: Any) -> tuple[tuple[float, Name], ...]:
        signed = zip(rest[::2], rest[1::2], strict=True)
        return first, *((-weight if sign == "-" else weight, name) for sign, (weight, name) in signed)

    def _test(self, meta: Any, term: Any, operator: str, *rest: Any) -> nodes.Test:
        operands = tuple(part for part in rest if isinstance(part, Literal))
        or_null = len(rest) > len(operands)
        if or_null and [(w, caseless(name.text)) for w, name in rest[-1]] != [
            (w, caseless(name.text)) for w, name in term
        ]:
            raise Error("both sides of OR must test the same term", rest[-1][0][1].at)
        return nodes.Test(term, operator, operands, or_null)

    def _rule(self, meta: Any, tests: tuple[nodes.Test, ...], label: Literal) -> nodes.Rule:
        if sum(len(test.summands) for test in tests) > limits.RULE_TESTS:
            raise Error(f"a rule has at most {limits.RULE_TESTS:,} tests", meta.start_pos)
        return nodes.Rule(tests, label)

    _step = _rule

    def _slope(self, meta: Any, *parts: Any) -> nodes.Slope:
        return nodes.Slope(*parts)

    def _otherwise(self, meta: Any, label: Literal) -> nodes.Rule:
        return nodes.Rule((), label)
