"""A model as a function in a programming language: what Python and JavaScript share."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import count
from typing import ClassVar

from inductdb.exporters.heading import heading
from inductdb.models import Attribute, Domain, FirstMatch, Node, Stored, Test, Value

_WIDTH = 88
_READERS = {
    Domain.INTEGER: "number",
    Domain.REAL: "number",
    Domain.DATE: "day",
    Domain.TIMESTAMP: "moment",
    Domain.INSTANT: "moment",
    Domain.TIME: "clock",
    Domain.BOOLEAN: "truth",
    Domain.TEXT: "text",
}


class Program(ABC):
    """Each column is read once. A missing number is NaN, which fails every comparison but inequality."""

    comment: ClassVar[str]
    indent: ClassVar[str]
    both: ClassVar[str]
    either: ClassVar[str]
    operators: ClassVar[Mapping[str, str]]
    reserved: ClassVar[frozenset[str]]

    def __init__(self, stored: Stored[FirstMatch]) -> None:
        self.stored, self.model = stored, stored.model
        tests = [test for node in self.model.root.walk() for test in node.condition]
        large = {test.term.column for test in tests if test.is_exact}
        self.readers = {
            name: "whole" if name in large and each.domain is Domain.INTEGER else _READERS[each.domain]
            for name, each in self.model.used.items()
        }
        self.variables: dict[str, str] = {}
        for name in self.model.used:
            self.variables[name] = self._free_variable(name)

    @abstractmethod
    def module(self, body: list[str]) -> list[str]:
        """The function with this body, and what it needs around it."""

    @abstractmethod
    def constant(self, value: Value | None, reader: str = "") -> str:
        """A value, in the form that a reader gives."""

    @abstractmethod
    def missing(self, term: str, *, numeric: bool, negated: bool) -> str: ...

    @abstractmethod
    def member(self, term: str, values: list[str], *, negated: bool) -> str: ...

    @abstractmethod
    def as_fraction(self, whole: str) -> str: ...

    @abstractmethod
    def reading(self, variable: str, reader: str, name: str) -> str: ...

    @abstractmethod
    def branch(self, condition: list[str], body: list[str]) -> list[str]: ...

    @abstractmethod
    def returning(self, label: Value | None) -> str: ...

    def text(self) -> str:
        readings = [self.reading(self.variables[name], reader, name) for name, reader in self.readers.items()]
        body = [*readings, *[""] * bool(readings), *self._decision(self.model.root, 1)]
        return "\n".join([*heading(self.stored, self.comment), "", *self.module(self.indented(body)), ""])

    def indented(self, lines: list[str]) -> list[str]:
        return [line and self.indent + line for line in lines]

    def _free_variable(self, name: str) -> str:
        letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
        stem = re.sub(r"^(?=\d)", "x", re.sub(r"\W+", "_", letters).strip("_")) or "x"
        taken = {*self.reserved, *self.variables.values()}
        return next(each for number in count(1) if (each := f"{stem}_{number}" if number > 1 else stem) not in taken)

    def _decision(self, node: Node, depth: int) -> Iterator[str]:
        if not node.children:
            remark = f"{self.model.part} {node.number}: {self.model.target.describe(node)}"
            yield f"{self.returning(node.label)}  {self.comment} {remark}"
            return
        for child in node.children:
            body = list(self._decision(child, depth + 1))
            if not child.condition:
                yield from body
                return
            first, *others = map(self._test, child.condition)
            condition = [first, *(f"{self.both} {test}" for test in others)]
            fits = len(" ".join(condition)) + depth * len(self.indent) + 7 <= _WIDTH
            yield from self.branch([" ".join(condition)] if fits else condition, self.indented(body))
        yield self.returning(None)

    def _test(self, test: Test) -> str:
        attribute: Attribute = self.model.used[test.term.columns[0]]
        reader = "number" if test.term.weights else self.readers[attribute.name]
        term = test.term.spell(self._summand, repr) if test.term.weights else self.variables[attribute.name]
        numeric, operands = attribute.domain.numeric, [self.constant(each, reader) for each in test.operands]
        absent, present = (self.missing(term, numeric=numeric, negated=negated) for negated in (False, True))
        match test.operator:
            case "IS NULL" | "IS NOT NULL":
                parts = [absent if test.operator == "IS NULL" else present]
            case "BETWEEN":
                parts = [f"{term} >= {operands[0]}", f"{term} <= {operands[1]}"]
            case "IN" | "NOT IN":
                parts = [self.member(term, operands, negated=test.operator == "NOT IN")]
            case operator:
                parts = [f"{term} {self.operators.get(operator, operator)} {operands[0]}"]
        passing = f" {self.both} ".join(parts)
        if test.or_null:
            return f"({absent} {self.either} {passing})"
        guarded = test.operator in ("<>", "NOT IN") or (not numeric and test.operator[0] in "<>B")
        return f"{present} {self.both} {passing}" if guarded else passing

    def _summand(self, name: str) -> str:
        return self.as_fraction(self.variables[name]) if self.readers[name] == "whole" else self.variables[name]
