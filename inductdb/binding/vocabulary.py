"""The attributes and classes that written rules may name."""

from collections.abc import Collection
from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.literals import number, written_value
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation, known_name
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.models import (
    Attribute,
    Condition,
    Line,
    Node,
    Slope,
    Task,
    Term,
    Test,
    Value,
    caseless,
    identifier,
    literal,
    plain,
)
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.models.floats import Float64, operand_literals
from inductdb.models.ranks import with_listed_ranks
from inductdb.storage.profile import profile, with_legal_values


class Vocabulary:
    """It grows by the source's other columns, and by new classes, as rules name them."""

    def __init__(
        self,
        attributes: tuple[Attribute, ...],
        target: Task,
        source: Relation | None,
        owner: str,
        context: Context,
        roles: Roles | None = None,
        ordered: Collection[str] = (),
    ) -> None:
        self.attributes, self.target = attributes, target
        self.written_tests: list[Test] = []
        self._source, self._owner, self._context = source, owner, context
        self._roles = roles
        self._ordered = ordered  # a stored ENUM is nominal, so only its model's spec tells that it takes ranges

    def rule(self, rule: nodes.Rule) -> Node:
        return Node(self.condition(rule.tests), self.label(rule.label))

    def line(self, line: nodes.Line) -> Line:
        if isinstance(line, nodes.Rule):
            return Line(number(line.label), self.condition(line.tests))
        attribute, low, high = self._attribute(line.column), number(line.low), number(line.high)
        if attribute.nominal or not attribute.domain.numeric:
            raise Error(f"a slope takes numbers, and {identifier(attribute.name)} is not a quantity", line.column.at)
        if not low < high:
            raise Error("a slope runs FROM its lower end TO its higher; negative points make it fall", line.low.at)
        return Line(number(line.points), slope=Slope(attribute.name, low, high))

    def label(self, given: nodes.Literal) -> Value:
        before = self.target
        with placed(given.at):
            label = written_value(given.value, before.answer, self._context)
            self.target = before.admitting(label)
        if self.target.values != before.values:
            hint = suggestion(plain(label), map(plain, before.values), literal)
            self._context.notice(
                f"{literal(label)} is an unknown class: no row has it in {identifier(before.name)}{hint}"
            )
        return label

    def required(self, names: tuple[nodes.Name, ...]) -> list[str]:
        return [self._attribute(name).name for name in names]

    def condition(self, tests: tuple[nodes.Test, ...]) -> Condition:
        """A range of an ENUM becomes the list of its values, which means the same in any SQL."""
        condition = tuple(map(self._test, tests))
        self.written_tests += condition
        attributes = {each.name: self._in_order(each) for each in self.attributes if each.name in self._ordered}
        return with_listed_ranks(condition, attributes) if attributes else condition

    def _in_order(self, attribute: Attribute) -> Attribute:
        return replace(attribute, nominal=False) if attribute.name in self._ordered else attribute

    def _test(self, test: nodes.Test) -> Test:
        weights = tuple(weight for weight, _ in test.summands)
        attributes = [self._in_order(self._attribute(name)) for _, name in test.summands]
        at = test.summands[0][1].at
        if weights == (1.0,):
            [attribute], term = attributes, Term.of(attributes[0].name)
            if attribute.nominal and test.operator in RANGE_OPERATORS:
                remedy = "use =, <>, IN or NOT IN" + (", or name it in ORDERED" if self._roles else "")
                raise Error(f"{identifier(attribute.name)} is nominal, so it has no order; {remedy}", at)
        else:
            for each, (_, name) in zip(attributes, test.summands, strict=True):
                if each.nominal or not each.domain.numeric:
                    raise Error(f"a sum takes numbers, and {identifier(each.name)} is not a quantity", name.at)
            term = Term(tuple(each.name for each in attributes), weights)
            attribute = Attribute(str(term), "DOUBLE")
        # Beside a FLOAT, SQL rounds the operands of a test unless one of them is a DOUBLE.
        are_doubles = attribute.type == "FLOAT" and any(operand.has_exponent for operand in test.operands)
        operands = []
        for operand in test.operands:
            is_number = type(operand.value) in (int, float)
            value = Float64(number(operand)) if are_doubles and is_number else operand.value
            with placed(operand.at):
                operands.append(written_value(value, attribute, self._context))
            if attribute.is_ranked and attribute.declared_order and operands[-1] not in attribute.declared_order:
                raise Error(f"{identifier(attribute.name)} has no value {literal(operands[-1])}", operand.at)
            if attribute.nominal and attribute.values and operands[-1] not in attribute.values:
                hint = suggestion(plain(operands[-1]), map(plain, attribute.values), literal)
                self._context.notice(
                    f"no row has {operand_literals(operands[-1:])[0]} in {identifier(attribute.name)}{hint}"
                )
        return Test(term, test.operator, tuple(operands), test.or_null)

    def _attribute(self, name: nodes.Name) -> Attribute:
        known = {each.name: each for each in self.attributes}
        if caseless(name.text) == caseless(self.target.name):
            raise Error(f"{identifier(self.target.name)} is the target, so a rule cannot test it", name.at)
        column = known_name(name, [*known, *(self._source.columns if self._source else ())], self._owner)
        if column in known:
            # What is written today means what it means in SQL, in a model of any age.
            known[column] = replace(known[column], widens_floats=False)
            self.attributes = tuple(known.values())
            return known[column]
        if self._roles and column not in self._roles.inputs:
            raise Error(
                f"{identifier(column)} is not among the attributes: IGNORE or ATTRIBUTES leaves it out", name.at
            )
        assert self._source
        engine, rows = self._context.engine, self._source.sql
        attribute = Attribute(column, self._source.columns[column])
        with placed(name.at):
            attribute = replace(attribute, nominal=not attribute.domain.ordered)
        if self._roles:
            attribute = self._roles.attribute(column)
        if (profile(engine, rows, [attribute])[0].distinct or 0) <= limits.NOMINAL_VALUES:
            [attribute] = with_legal_values(engine, rows, [attribute])
        self.attributes += (attribute,)
        return attribute
