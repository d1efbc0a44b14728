"""Writes a model as functions in a programming language. This is the part that Python and JavaScript share.

The generated `predict(row)` first reads each input column into a variable, and then tests the variables. A column is
read by a *reader*: a helper function, copied into the module, that parses and checks one type of value. A missing
number is read as NaN, which fails every comparison except inequality. Any other missing value is the language's null.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import ClassVar

from inductdb.exporters.heading import heading, prediction_noun
from inductdb.exporters.raw_text import harmless_text
from inductdb.models import Attribute, Condition, Domain, FirstMatch, Line, Node, Predictor, Scorecard, Stored, Test
from inductdb.models.card_forms import Functions
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.sql_text import Value

_LINE_WIDTH = 88
_IF_WIDTH = len("if () {")
# The names of the readers become the names of functions in the exported code. Besides these, there are:
#   whole    a whole number that must stay exact beyond 2^53
#   single   a number that is rounded to single precision
#   double   a number that is read as it prints if it arrives in single precision (Python only)
#   code     text such as 007, which may arrive as a number, a boolean or a date
#   iso      the parser that the readers of dates and times share
_READER_OF_DOMAIN = {
    Domain.INTEGER: "number",
    Domain.REAL: "number",
    Domain.DATE: "day",
    Domain.TIMESTAMP: "moment",
    Domain.INSTANT: "instant",
    Domain.TIME: "clock",
    Domain.BOOLEAN: "truth",
    Domain.TEXT: "text",
}
_READER_DEPENDENCIES = {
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
    """The source code of one model. A subclass supplies the syntax of its language. Code is built as lists of lines."""

    comment: ClassVar[str]
    indentation: ClassVar[str]
    and_operator: ClassVar[str]
    or_operator: ClassVar[str]
    operators: ClassVar[Mapping[str, str]]  # the comparisons that differ from SQL's
    reserved: ClassVar[frozenset[str]]  # names that a column's variable must not have
    null: ClassVar[str]
    terminator: ClassVar[str]  # what ends a statement
    functions: ClassVar[Functions]
    reasons_body: ClassVar[tuple[str, ...]]  # the body of a scorecard's `reasons`, given the variable `pairs`

    def __init__(self, stored: Stored[Predictor]) -> None:
        self.stored, self.model = stored, stored.model
        self.codes = stored.codes
        self.readers = {name: self.choose_reader(attribute) for name, attribute in self.model.inputs.items()}
        self.variables = self._name_variables()

    @abstractmethod
    def module(self, functions: list[str]) -> list[str]:
        """Return a whole module: the model's functions, with the imports and readers that they need."""

    @abstractmethod
    def function(self, name: str, description: str, body: list[str]) -> list[str]:
        """Return a function that takes a row, and the blank lines after it."""

    @abstractmethod
    def constant(self, value: Value | None, reader: str = "") -> str:
        """Return a literal. If a reader is named, the literal can be compared with what that reader returns."""

    @abstractmethod
    def is_missing(self, term: str, *, numeric: bool, negated: bool) -> str:
        """Return an expression for SQL's IS NULL or, if negated, IS NOT NULL."""

    @abstractmethod
    def is_in(self, term: str, values: list[str], *, negated: bool) -> str:
        """Return an expression for SQL's IN or, if negated, NOT IN."""

    @abstractmethod
    def to_float(self, integer: str) -> str:
        """Return an expression that converts an exact whole number to a float."""

    @abstractmethod
    def reader_call(self, reader: str, arguments: str) -> str:
        """Return a call of a reader with the row and some further arguments."""

    @abstractmethod
    def filled_list(self, number: float, length: int) -> str:
        """Return an expression for a new list that repeats a number."""

    @abstractmethod
    def total_body(self, operator: str) -> list[str]:
        """Return statements that give the sum or the product of the list `lines`, taken from first to last."""

    @abstractmethod
    def assignment(self, variable: str, value: str) -> str:
        """Return a statement that defines a variable."""

    @abstractmethod
    def if_statement(self, condition: list[str], body: list[str]) -> list[str]:
        """Return an `if`. The condition may take several lines, and the body is indented already."""

    def choose_reader(self, attribute: Attribute) -> str:
        """Return the name of the reader for a column."""
        if attribute.name in self.codes:
            return "code"
        if attribute.domain is Domain.INTEGER and any(test.is_exact for test in self.model.tests_on(attribute.name)):
            return "whole"
        return "single" if attribute.is_float32 else _READER_OF_DOMAIN[attribute.domain]

    def needed_readers(self) -> list[str]:
        """Return the readers of the columns, and the readers that those call."""
        readers = set(self.readers.values())
        return sorted(readers | {_READER_DEPENDENCIES[reader] for reader in readers if reader in _READER_DEPENDENCIES})

    def answer(self, label: Value | None) -> str:
        """Return the literal that `predict` returns for a class or an estimate."""
        return self.constant(label)

    def indent(self, lines: list[str]) -> list[str]:
        return [self.indentation + line if line else "" for line in lines]

    def first_match_source(self, model: FirstMatch) -> str:
        """Return the module for rules or a tree. It defines `predict`."""
        description = f"The {prediction_noun(model.target)} of a row, or {self.null} if it is unknown."
        body = [*self._read_columns(), *self._check_required(), *self._decide(model.root, depth=1)]
        return self._finish(self.function("predict", description, body))

    def scorecard_source(self, card: Scorecard) -> str:
        """Return the module for a scorecard. It defines `predict`, `points`, `reasons`, `shortfalls` and `added`."""
        multiplies = card.form.multiplies
        predict = self._call_then("total", "points", [self._return(card.form.formula("total", self.functions))])
        points = self._call_then("lines", "added", self.total_body("*" if multiplies else "+"))
        reasons = self._call_then("pairs", "shortfalls", self.reasons_body)
        total, part = ("product", "factor") if multiplies else ("sum", "points")
        return self._finish(
            [
                *self.function("predict", f"The {prediction_noun(card.target)} of a row.", predict),
                *self.function("points", f"The {total} of its lines, from top to bottom.", points),
                *self.function("reasons", "The names of the columns with the largest shortfalls.", reasons),
                *self.function("added", f"The {part} of each line, START first.", self._added_body(card)),
                *self.function(
                    "shortfalls", "How much worse each column is than at best.", self._shortfalls_body(card)
                ),
            ]
        )

    def _added_body(self, card: Scorecard) -> list[str]:
        body = [
            *self._read_columns(),
            *self._check_required(),
            self.assignment("lines", self.filled_list(1.0 if card.form.multiplies else 0.0, card.size)),
            f"lines[0] = {card.lines[0].points!r}{self.terminator}",
        ]
        for number, line in enumerate(card.lines[1:], 1):
            remark = f"{card.part} {number}: {card.describe(line)}"
            body += self._score_line(f"lines[{number}] =", line, remark, multiplies=card.form.multiplies)
        return [*body, self._return("lines")]

    def _shortfalls_body(self, card: Scorecard) -> list[str]:
        """Return statements that give a list with each column's name and shortfall, as models/reasons.py has them."""
        body = [*self._read_columns(), *self._check_required()]
        body.append(self.assignment("sums", self.filled_list(0.0, len(card.shortfalls))))
        pairs = []
        for index, shortfall in enumerate(card.shortfalls):
            for line in shortfall.lines:
                body += self._score_line(f"sums[{index}] +=", line)
            pairs.append(f"[{self.constant(shortfall.column)}, {shortfall.formula(f'sums[{index}]', repr)}],")
        remark = f"{self.comment} Adding a large number and taking it away again rounds off the last digits."
        return [*body, remark, "return [", *self.indent(pairs), f"]{self.terminator}"]

    def _finish(self, functions: list[str]) -> str:
        return "\n".join([*heading(self.stored, self.comment), "", *self.module(functions)]).rstrip() + "\n"

    def _name_variables(self) -> dict[str, str]:
        """Return a distinct ASCII variable name for each input column."""
        variables = {}
        taken = {"lines", "sums", *self.reserved}
        suffixes: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        for name in self.model.inputs:
            ascii_name = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
            stem = re.sub(r"\W+", "_", ascii_name).strip("_")
            if not stem or stem[0].isdigit():
                stem = f"x{stem}"
            variable = stem
            while variable in taken:
                variable = f"{stem}_{next(suffixes[stem])}"
            taken.add(variable)
            variables[name] = variable
        return variables

    def _return(self, value: str, remark: str = "") -> str:
        statement = f"return {value}{self.terminator}"
        return f"{statement}  {self.comment} {remark}" if remark else statement

    def _read_columns(self) -> list[str]:
        """Return a statement for each input column that reads it into its variable."""
        harmless, lines = harmless_text(self.stored), []
        for name, reader in self.readers.items():
            code_lists = (f"[{', '.join(map(self.constant, values))}]" for values in self.codes.get(name, ()))
            arguments = ", ".join([self.constant(name), *code_lists, *map(self.constant, harmless.get(name, ()))])
            lines.append(self.assignment(self.variables[name], self.reader_call(reader, arguments)))
        return [*lines, ""] if lines else []

    def _check_required(self) -> list[str]:
        """Return statements that give no answer if a column under REQUIRES is missing."""
        lines = []
        for name in self.model.required:
            numeric = self.model.inputs[name].domain.numeric
            is_missing = self.is_missing(self.variables[name], numeric=numeric, negated=False)
            lines += self.if_statement([is_missing], self.indent([self._return(self.null, "required")]))
        return [*lines, ""] if lines else []

    def _call_then(self, variable: str, function: str, body: Sequence[str]) -> list[str]:
        """Return statements that put another function's result in a variable, and run `body` unless that is null."""
        lines = [self.assignment(variable, f"{function}(row)")]
        if self.model.required:
            is_missing = self.is_missing(variable, numeric=False, negated=False)
            lines += self.if_statement([is_missing], self.indent([self._return(self.null)]))
        return [*lines, *body]

    def _decide(self, node: Node, depth: int) -> Iterator[str]:
        """Yield statements that return the answer for a row that has reached a node."""
        if not node.children:
            remark = f"{self.model.part} {node.number}: {self.model.target.describe(node)}"
            yield self._return(self.answer(node.label), remark)
            return
        for child in node.children:
            body = list(self._decide(child, depth + 1))
            if not child.condition:  # an ELSE takes every remaining row
                yield from body
                return
            yield from self._if_condition(child.condition, body, depth)
        yield self._return(self.null)

    def _score_line(self, assign: str, line: Line, remark: str = "", *, multiplies: bool = False) -> list[str]:
        """Return statements that store a line's points or factor if it applies. `assign` is what precedes the value."""

        def store(amount: str) -> list[str]:
            statement = f"{assign} {amount}{self.terminator}"
            return [f"{statement}  {self.comment} {remark}" if remark else statement]

        if line.slope:
            column, low, high, excluded = line.slope
            value = self._float_variable(column)
            distance = f"({self.functions.least}({value}, {high!r}) - {low!r})"
            points = repr(line.points)
            amount = f"{self.functions.power}({points}, {distance})" if multiplies else f"{points} * {distance}"
            applies = f"{value} > {low!r}"
            if excluded:
                applies += f" {self.and_operator} {self.is_in(value, list(map(self.constant, excluded)), negated=True)}"
            return self.if_statement([applies], self.indent(store(amount)))
        body = store(repr(line.points))
        return self._if_condition(line.condition, body, depth=1) if line.condition else body

    def _if_condition(self, condition: Condition, body: list[str], depth: int) -> list[str]:
        """Return an `if` with all of a condition's tests on one line if they fit, and otherwise one to a line."""
        first, *others = map(self._test, condition)
        tests = [first, *(f"{self.and_operator} {test}" for test in others)]
        one_line = " ".join(tests)
        fits = depth * len(self.indentation) + _IF_WIDTH + len(one_line) <= _LINE_WIDTH
        return self.if_statement([one_line] if fits else tests, self.indent(body))

    def _test(self, test: Test) -> str:
        """Return an expression that is true just where the test is true in SQL."""
        attribute: Attribute = self.model.inputs[test.term.columns[0]]
        if test.term.weights:
            reader, term = "number", test.term.to_sql(self._float_variable, repr)
        else:
            reader, term = self.readers[attribute.name], self.variables[attribute.name]
        numeric = attribute.domain.numeric
        operands = [self.constant(operand, reader) for operand in test.operands]
        is_missing = self.is_missing(term, numeric=numeric, negated=False)
        is_present = self.is_missing(term, numeric=numeric, negated=True)
        match test.operator:
            case "IS NULL":
                comparison = is_missing
            case "IS NOT NULL":
                comparison = is_present
            case "BETWEEN":
                comparison = f"{term} >= {operands[0]} {self.and_operator} {term} <= {operands[1]}"
            case "IN" | "NOT IN":
                comparison = self.is_in(term, operands, negated=test.operator == "NOT IN")
            case operator:
                comparison = f"{term} {self.operators.get(operator, operator)} {operands[0]}"
        if test.or_null:
            return f"({is_missing} {self.or_operator} {comparison})"
        # A missing value would pass an inequality. And null, unlike NaN, cannot be compared for order.
        is_inequality = test.operator in ("<>", "NOT IN")
        orders_null = not numeric and test.operator in RANGE_OPERATORS
        return f"{is_present} {self.and_operator} {comparison}" if is_inequality or orders_null else comparison

    def _float_variable(self, name: str) -> str:
        """Return a numeric column's variable as a float, for use in arithmetic."""
        return self.to_float(self.variables[name]) if self.readers[name] == "whole" else self.variables[name]
