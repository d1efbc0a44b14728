"""A model as a function in a programming language: what Python and JavaScript share."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import ClassVar

from inductdb.exporters.heading import heading
from inductdb.exporters.raw_text import harmless_text
from inductdb.models import (
    Attribute,
    Condition,
    Domain,
    FirstMatch,
    Line,
    Node,
    Predictor,
    Scorecard,
    Stored,
    Test,
    Value,
)

_WIDTH = 88
_READERS = {
    Domain.INTEGER: "number",
    Domain.REAL: "number",
    Domain.DATE: "day",
    Domain.TIMESTAMP: "moment",
    Domain.INSTANT: "instant",
    Domain.TIME: "clock",
    Domain.BOOLEAN: "truth",
    Domain.TEXT: "text",
}
_CALLS = {
    "whole": "number",
    "single": "number",
    "double": "number",
    "code": "text",
    "day": "iso",
    "clock": "iso",
    "moment": "iso",
    "instant": "iso",
}


class Program(ABC):
    """Each column is read once. A missing number is NaN, which fails every comparison but inequality."""

    comment: ClassVar[str]
    indent: ClassVar[str]
    both: ClassVar[str]
    either: ClassVar[str]
    operators: ClassVar[Mapping[str, str]]
    reserved: ClassVar[frozenset[str]]
    null: ClassVar[str]
    end: ClassVar[str]  # of a statement
    least: ClassVar[str]
    power: ClassVar[str]
    summing: ClassVar[tuple[str, ...]]  # the body of a card's `points`, given its `lines`
    ranking: ClassVar[tuple[str, ...]]  # and of its `reasons`

    def __init__(self, stored: Stored[Predictor]) -> None:
        self.stored, self.model = stored, stored.model
        self.codes = stored.codes
        self.readers = {name: self.reader(attribute) for name, attribute in self.model.inputs.items()}
        self.variables = dict(self._variables())

    @abstractmethod
    def module(self, functions: list[str]) -> list[str]:
        """Some functions, and what they need around them."""

    @abstractmethod
    def function(self, name: str, result: str, body: list[str]) -> list[str]:
        """A function of a row, and the gap after it."""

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
    def reading(self, variable: str, reader: str, arguments: str) -> str: ...

    @abstractmethod
    def assignment(self, variable: str, value: str) -> str: ...

    @abstractmethod
    def branch(self, condition: list[str], body: list[str]) -> list[str]: ...

    @abstractmethod
    def zeros(self, variable: str, count: int) -> str: ...

    def reader(self, attribute: Attribute) -> str:
        """Return the name of the function that reads a column."""
        if attribute.name in self.codes:
            return "code"
        if attribute.domain is Domain.INTEGER and any(test.is_exact for test in self.model.tests_on(attribute.name)):
            return "whole"
        return "single" if attribute.is_float32 else _READERS[attribute.domain]

    def answer(self, label: Value | None) -> str:
        return self.constant(label)

    def deciding(self, model: FirstMatch) -> str:
        result = f"The {model.target.noun} of a row, or {self.null} if it is unknown."
        return self._text(
            self.function("predict", result, [*self._readings(), *self._requirement(), *self._decision(model.root, 1)])
        )

    def adding(self, card: Scorecard) -> str:
        steps = [self.zeros("lines", card.size), f"lines[0] = {card.lines[0].points!r}{self.end}"]
        for number, line in enumerate(card.lines[1:], 1):
            steps += self._addition(number, line, f"{card.part} {number}: {card.describe(line)}")
        added = [*self._readings(), *self._requirement(), *steps, f"return lines{self.end}"]
        estimate = f"return {card.target.estimate_sql('total', self.power)}{self.end}"
        functions = [
            ("predict", f"The {card.target.noun} of a row.", self._from_call("total", "points", [estimate])),
            ("points", "The sum of its lines, from top to bottom.", self._from_call("lines", "added", self.summing)),
            ("reasons", "The numbers of the lines that added most.", self._from_call("lines", "added", self.ranking)),
            ("added", "What each line adds, START first.", added),
        ]
        return self._text([line for function in functions for line in self.function(*function)])

    def _from_call(self, variable: str, function: str, body: Sequence[str]) -> list[str]:
        """Return a body that works on another function's result, which a row without an answer lacks."""
        lacking = self.missing(variable, numeric=False, negated=False)
        guard = self.branch([lacking], self.indented([f"return {self.null}{self.end}"])) if self.model.required else []
        return [self.assignment(variable, f"{function}(row)"), *guard, *body]

    def _requirement(self) -> list[str]:
        lines = []
        for name in self.model.required:
            lacking = self.missing(self.variables[name], numeric=self.model.inputs[name].domain.numeric, negated=False)
            lines += self.branch([lacking], self.indented([f"return {self.null}{self.end}  {self.comment} required"]))
        return [*lines, ""] if lines else []

    def _text(self, functions: list[str]) -> str:
        return "\n".join([*heading(self.stored, self.comment), "", *self.module(functions)]).rstrip() + "\n"

    def _readings(self) -> list[str]:
        harmless, readings = harmless_text(self.stored), []
        for name, reader in self.readers.items():
            lists = (f"[{', '.join(map(self.constant, each))}]" for each in self.codes.get(name, ()))
            arguments = ", ".join([self.constant(name), *lists, *map(self.constant, harmless.get(name, ()))])
            readings.append(self.reading(self.variables[name], reader, arguments))
        return [*readings, *[""] * bool(readings)]

    def needed_readers(self) -> list[str]:
        """Those of the columns, and the ones that they call."""
        readers = set(self.readers.values())
        return sorted(readers | {_CALLS[each] for each in readers if each in _CALLS})

    def indented(self, lines: list[str]) -> list[str]:
        return [line and self.indent + line for line in lines]

    def _variables(self) -> Iterator[tuple[str, str]]:
        """Each column with a name of its own."""
        taken = {"lines", *self.reserved}
        numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        for name in self.model.inputs:
            letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
            variable = stem = re.sub(r"^(?=\d)", "x", re.sub(r"\W+", "_", letters).strip("_")) or "x"
            while variable in taken:
                variable = f"{stem}_{next(numbers[stem])}"
            taken.add(variable)
            yield name, variable

    def _decision(self, node: Node, depth: int) -> Iterator[str]:
        if not node.children:
            remark = f"{self.model.part} {node.number}: {self.model.target.describe(node)}"
            yield f"return {self.answer(node.label)}{self.end}  {self.comment} {remark}"
            return
        for child in node.children:
            body = list(self._decision(child, depth + 1))
            if not child.condition:
                yield from body
                return
            yield from self._under(child.condition, body, depth)
        yield f"return {self.null}{self.end}"

    def _addition(self, number: int, line: Line, remark: str) -> list[str]:
        amount = repr(line.points)
        if line.slope:
            column, low, high = line.slope
            amount += f" * ({self.least}({self._summand(column)}, {high!r}) - {low!r})"
        body = [f"lines[{number}] = {amount}{self.end}  {self.comment} {remark}"]
        if line.slope:
            return self.branch([f"{self._summand(column)} > {low!r}"], self.indented(body))
        return self._under(line.condition, body, 1) if line.condition else body

    def _under(self, condition: Condition, body: list[str], depth: int) -> list[str]:
        first, *others = map(self._test, condition)
        tests = [first, *(f"{self.both} {test}" for test in others)]
        fits = len(" ".join(tests)) + depth * len(self.indent) + 7 <= _WIDTH
        return self.branch([" ".join(tests)] if fits else tests, self.indented(body))

    def _test(self, test: Test) -> str:
        attribute: Attribute = self.model.inputs[test.term.columns[0]]
        reader = "number" if test.term.weights else self.readers[attribute.name]
        term = test.term.to_sql(self._summand, repr) if test.term.weights else self.variables[attribute.name]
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
