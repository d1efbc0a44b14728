"""Turns lark's parse tree into nodes, from the leaves up."""

import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from datetime import UTC, date, datetime, time
from typing import Any

from lark import Token, Tree

from inductdb import limits
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.grammar import TokenReader, opening_words
from inductdb.language.nodes import Literal, Name
from inductdb.language.scripts import statements_in
from inductdb.models import APPROVED, LATEST, Version
from inductdb.models.related.terms import Window, term_text
from inductdb.sql_text import fold_case

_MAX_INTEGER_DIGITS = 38  # DuckDB's HUGEINT holds any integer of this length; a longer one is read as a float
_VERSION_WORDS: dict[str | None, Version] = {None: None, "APPROVED": APPROVED, "LATEST": LATEST}


class Builder:
    """Builds the value of each rule in a parse tree.

    If this class has a method `_<rule>`, it is called with the rule's position (`meta`) and the values of its children.
    Otherwise, if a node class is named after the rule, its fields are filled from the children of the same names. Any
    other rule gets a plain value, as the comment at the top of grammar/inductdb.lark describes.
    """

    def __init__(
        self,
        script: str,
        node_classes: Mapping[str, type],
        reader: TokenReader,
        parse_query: Callable[[int], nodes.Query],
    ) -> None:
        self._script = script
        self._node_classes = node_classes
        self._reader = reader
        self._parse_query = parse_query

    def build(self, tree: Tree[Token]) -> Any:
        rule = str(tree.data)
        parts = [child if isinstance(child, Token) else self.build(child) for child in tree.children]
        if method := getattr(self, f"_{rule}", None):
            return method(tree.meta, *parts)
        if rule in self._node_classes:
            return self._instantiate(self._node_classes[rule], tree, parts)
        if not parts:  # a flag such as REPLACE, whose keywords lark drops
            return True
        if all(isinstance(part, Token) for part in parts):  # a choice of keywords, such as RULES or TREE
            return " ".join(parts)
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _instantiate(self, node_class: Any, tree: Tree[Token], parts: list[Any]) -> Any:
        """Create a node from its clauses. They may come in any order, so the grammar cannot count them."""
        values = {}
        for child, part in zip(tree.children, parts, strict=True):
            assert not isinstance(child, Token)
            if child.data in values:
                raise Error(f"{opening_words(child.data)} is given twice", child.meta.start_pos)
            values[str(child.data)] = part
        for field in fields(node_class):
            if field.default is MISSING and field.name not in values:
                raise Error(f"the statement ends too early; expected {opening_words(field.name)}", tree.meta.end_pos)
        return node_class(**values)

    def _many(self, meta: Any, *parts: Any) -> tuple[Any, ...]:
        return parts

    _condition = _rules = _lines = _parameters = _special = _outcome = _many

    def _name(self, meta: Any, token: Token) -> Name:
        if token == '""':
            raise Error("a name cannot be empty", meta.start_pos)
        text = token[1:-1].replace('""', '"') if token.startswith('"') else str(token)
        return Name(text, meta.start_pos)

    def _number(self, meta: Any, *parts: str) -> Literal:
        text = "".join(parts).replace("_", "")
        is_integer = parts[-1].replace("_", "").isdigit() and len(parts[-1]) <= _MAX_INTEGER_DIGITS
        if not math.isfinite(float(text)):
            raise Error("this number is too large", meta.start_pos)
        return Literal(int(text) if is_integer else float(text), meta.start_pos, has_exponent="e" in text.lower())

    def _text(self, meta: Any, token: Token) -> Literal:
        if token[0] == "$":
            tag_length = token.index("$", 1) + 1  # of $tag$ in $tag$text$tag$
            return Literal(token[tag_length:-tag_length], meta.start_pos)
        if token[0] != "'":
            raise Error("escapes are not read here; write the text between plain quotes", meta.start_pos)
        return Literal(token[1:-1].replace("''", "'"), meta.start_pos)

    def _truth(self, meta: Any, word: str) -> Literal:
        return Literal(word == "TRUE", meta.start_pos)

    def _date_or_time(self, meta: Any, sql_type: str, token: Token) -> Literal:
        """Build a DATE, TIME, TIMESTAMP or TIMESTAMPTZ literal."""
        text = str(self._text(meta, token).value)
        try:
            if sql_type == "DATE":
                return Literal(date.fromisoformat(text), meta.start_pos)
            if sql_type == "TIME":
                return Literal(time.fromisoformat(text), meta.start_pos)
            timestamp = datetime.fromisoformat(text)
            if sql_type == "TIMESTAMP":
                timestamp = timestamp.replace(tzinfo=None)  # SQL ignores the UTC offset in a TIMESTAMP
            elif timestamp.tzinfo:
                timestamp = timestamp.astimezone(UTC)
            return Literal(timestamp, meta.start_pos)
        except (ValueError, OverflowError):
            example = {"DATE": "2024-03-31", "TIME": "13:30:00"}.get(sql_type, "2024-03-31 13:30:00")
            raise Error(f"{token} is not a {sql_type}; write it like '{example}'", meta.start_pos) from None

    def _table(self, meta: Any, *names: Name) -> nodes.Table:
        return nodes.Table(tuple(name.text for name in names), meta.start_pos)

    _dotted = _table

    def _file(self, meta: Any, token: Token) -> nodes.File:
        return nodes.File(str(self._text(meta, token).value), meta.start_pos)

    def _query(self, meta: Any, token: Token) -> nodes.Query:
        return self._parse_query(meta.start_pos)

    def _arguments(self, meta: Any, token: Token) -> nodes.Query | None:
        """Build the arguments of RUN SCOUT, which are None if the parentheses are empty."""
        inner = self._reader.queries[meta.start_pos][1:-1]
        return self._parse_query(meta.start_pos) if inner else None

    def _deferred(self, meta: Any, token: Token) -> nodes.Tokens:
        """Return the query of a FOR or an IF as tokens. It is parsed when it runs, once its variables have values."""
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
        # Errors about a setting point at its value. A list or a map has no offset, so they point at the name then.
        located = value.name if isinstance(value, nodes.Call) else value
        return nodes.Setting(name, value, name.at if isinstance(located, list | dict) else located.at)

    def _map(self, meta: Any, *entries: tuple[Literal, Literal]) -> dict[Literal, Literal]:
        return dict(entries)

    def _list(self, meta: Any, *items: Literal) -> list[Literal]:
        return list(items)

    def _link_column(self, meta: Any, link: Name, column: Name) -> nodes.RelatedTerm:
        return nodes.RelatedTerm(term_text(None, (link.text, column.text)), meta.start_pos, None, (link, column))

    def _call_term(self, meta: Any, name: Name, names: tuple[Name, ...], *clauses: Any) -> nodes.RelatedTerm:
        """Build an aggregate or an age. `clauses` has its WHERE and its WITHIN, as far as it has them."""
        window = next((clause for clause in clauses if isinstance(clause, Window)), None)
        where = next((clause for clause in clauses if not isinstance(clause, Window)), None)
        function = fold_case(name.text)
        text = term_text(function, (part.text for part in names), where and (where[0].text, where[1].value), window)
        return nodes.RelatedTerm(text, meta.start_pos, function, names, where, window)

    def _within(self, meta: Any, length: Literal, unit: str) -> Window:
        if type(length.value) is not int:
            raise Error("a window is a whole number of hours or days", length.at)
        return Window(length.value, unit.removesuffix("S") + "S")

    def _summand(self, meta: Any, *parts: Any) -> tuple[float, Name]:
        """Build the weight and the column of `x`, `-x` or `-0.5 * x`."""
        *factor, name = parts
        if not factor or factor[-1] in ("+", "-"):
            factor.append("1")
        return float(self._number(meta, *factor).value), name  # type: ignore[arg-type]

    def _term(self, meta: Any, first: tuple[float, Name], *rest: Any) -> tuple[tuple[float, Name], ...]:
        """Build a weighted sum of columns. Signs and summands alternate in `rest`."""
        summands = [first]
        for sign, (weight, name) in zip(rest[::2], rest[1::2], strict=True):
            summands.append((-weight if sign == "-" else weight, name))
        return tuple(summands)

    def _test(self, meta: Any, term: Any, operator: str, *rest: Any) -> nodes.Test:
        """Build a test. `rest` holds its operands, followed by a second term if it ends in `OR term IS NULL`."""
        operands = tuple(part for part in rest if isinstance(part, Literal))
        or_null = len(rest) > len(operands)
        if or_null:
            null_term = rest[-1]
            if _comparable(null_term) != _comparable(term):
                _, first_column = null_term[0]
                raise Error("both sides of OR must test the same term", first_column.at)
        return nodes.Test(term, operator, operands, or_null)

    def _rule(self, meta: Any, tests: tuple[nodes.Test, ...], label: Literal) -> nodes.Rule:
        if sum(len(test.summands) for test in tests) > limits.RULE_TESTS:
            raise Error(f"a rule has at most {limits.RULE_TESTS:,} tests", meta.start_pos)
        return nodes.Rule(tests, label)

    def _step(self, meta: Any, tests: tuple[nodes.Test, ...], verb: Name, points: Literal) -> nodes.Step:
        return nodes.Step(self._rule(meta, tests, points).tests, verb, points)

    def _verb(self, meta: Any, word: str) -> Name:
        return Name(word, meta.start_pos)

    def _codes(self, meta: Any, column: Name, *values: Literal) -> nodes.Codes:
        return nodes.Codes(column, values)

    def _slope(self, meta: Any, *parts: Any) -> nodes.Slope:
        return nodes.Slope(*parts)

    def _otherwise(self, meta: Any, label: Literal) -> nodes.Rule:
        return nodes.Rule((), label)


def _comparable(term: tuple[tuple[float, Name], ...]) -> list[tuple[float, str]]:
    """Return a term without its offsets and without the case of its names."""
    return [(weight, fold_case(name.text)) for weight, name in term]
