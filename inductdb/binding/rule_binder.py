"""Resolves the columns and values in the rules that a user writes."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.literals import bind_value, number
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation, resolve_column
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.models import Attribute, Condition, Line, Node, Slope, Task, Term, Test, TrainingSpec
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.models.floats import Float64, operand_literals
from inductdb.models.ranks import with_listed_ranks
from inductdb.models.special_codes import slope_without_codes, without_codes
from inductdb.sql_text import Value, fold_case, identifier, literal, plain
from inductdb.storage.column_batches import Selection
from inductdb.storage.profile import profile, with_legal_values


class RuleBinder:
    """Turns the nodes of written rules into the conditions, answers and lines of a model.

    `attributes` and `target` grow as the rules name further columns of the source, or new classes. `written_tests`
    collects every test that was bound, and `verbs` the ADD or TIMES of every line. `owner` is what errors say lacks a
    column. `roles` are those of a new model, and `spec` is that of a stored one. Its ordered columns take ranges
    although they are stored as nominal, as an ENUM under ORDERED is.
    """

    def __init__(
        self,
        attributes: tuple[Attribute, ...],
        target: Task,
        source: Relation | None,
        owner: str,
        context: Context,
        roles: Roles | None = None,
        spec: TrainingSpec | None = None,
    ) -> None:
        self.attributes, self.target = attributes, target
        self.written_tests: list[Test] = []
        self.verbs: list[nodes.Name] = []
        self._source, self._owner, self._context = source, owner, context
        self._roles = roles
        self._ordered = spec.ordered if spec else ()
        self._spec = spec or (roles.spec if roles else TrainingSpec())

    def rule(self, rule: nodes.Rule) -> Node:
        return Node(self.condition(rule.tests), self.label(rule.label))

    def line(self, line: nodes.Line) -> Line:
        self.verbs.append(line.verb)
        if isinstance(line, nodes.Step):
            return Line(number(line.points), self.condition(line.tests))
        attribute, low, high = self._attribute(line.column), number(line.low), number(line.high)
        if attribute.nominal or not attribute.domain.numeric:
            raise Error(f"a slope takes numbers, and {identifier(attribute.name)} is not a quantity", line.column.at)
        if not low < high:
            raise Error("a slope runs FROM its lower end TO its higher; its points say whether it falls", line.low.at)
        excluded = tuple(attribute.position(attribute.coerce(code.value)) for code in line.excluded)
        return Line(
            number(line.points), slope=slope_without_codes(Slope(attribute.name, low, high, excluded), attribute)
        )

    def label(self, node: nodes.Literal) -> Value:
        """Return the answer after THEN. A class that the target lacks is added to it, with a notice."""
        old_target = self.target
        with errors_at(node.at):
            label = bind_value(node.value, old_target.answer, self._context)
            self.target = old_target.admit_answer(label)
        if self.target.values != old_target.values and old_target.is_observed:
            hint = suggestion(plain(label), map(plain, old_target.values), literal)
            self._context.notice(
                f"{literal(label)} is an unknown class: no row has it in {identifier(old_target.name)}{hint}"
            )
        return label

    def required(self, names: tuple[nodes.Name, ...]) -> list[str]:
        return [self._attribute(name).name for name in names]

    def condition(self, tests: tuple[nodes.Test, ...]) -> Condition:
        """Return a condition. A range of an ENUM becomes a list of its values, which means the same in any SQL."""
        condition = tuple(map(self._test, tests))
        self.written_tests += condition
        condition = without_codes(condition, {attribute.name: attribute for attribute in self.attributes})
        attributes = {
            attribute.name: self._restore_order(attribute)
            for attribute in self.attributes
            if attribute.name in self._ordered
        }
        return with_listed_ranks(condition, attributes) if attributes else condition

    def _restore_order(self, attribute: Attribute) -> Attribute:
        return replace(attribute, nominal=False) if attribute.name in self._ordered else attribute

    def _test(self, test: nodes.Test) -> Test:
        term, attribute = self._term(test)
        # SQL rounds the operands that a FLOAT is compared with, unless one has an exponent and so is a DOUBLE.
        are_doubles = attribute.type == "FLOAT" and any(operand.has_exponent for operand in test.operands)
        operands = tuple(self._operand(operand, attribute, as_double=are_doubles) for operand in test.operands)
        return Test(term, test.operator, operands, test.or_null)

    def _term(self, test: nodes.Test) -> tuple[Term, Attribute]:
        """Return the column or the weighted sum that a test compares, and an attribute that has its type."""
        weights = tuple(weight for weight, _ in test.summands)
        names = [name for _, name in test.summands]
        attributes = [self._restore_order(self._attribute(name)) for name in names]
        if weights == (1.0,):
            [attribute] = attributes
            if attribute.nominal and test.operator in RANGE_OPERATORS:
                remedy = "use =, <>, IN or NOT IN" + (", or name it in ORDERED" if self._roles else "")
                raise Error(f"{identifier(attribute.name)} is nominal, so it has no order; {remedy}", names[0].at)
            return Term.of(attribute.name), attribute
        for attribute, name in zip(attributes, names, strict=True):
            if attribute.nominal or not attribute.domain.numeric:
                raise Error(f"a sum takes numbers, and {identifier(attribute.name)} is not a quantity", name.at)
        term = Term(tuple(attribute.name for attribute in attributes), weights)
        return term, term.attribute({attribute.name: attribute for attribute in attributes})

    def _operand(self, operand: nodes.Literal, attribute: Attribute, *, as_double: bool) -> Value:
        is_number = type(operand.value) in (int, float)
        written = Float64(number(operand)) if as_double and is_number else operand.value
        with errors_at(operand.at):
            value = bind_value(written, attribute, self._context)
        if attribute.is_ranked and attribute.declared_order and value not in attribute.declared_order:
            raise Error(f"{identifier(attribute.name)} has no value {literal(value)}", operand.at)
        if attribute.nominal and attribute.values and value not in attribute.values:
            hint = suggestion(plain(value), map(plain, attribute.values), literal)
            self._context.notice(f"no row has {operand_literals([value])[0]} in {identifier(attribute.name)}{hint}")
        return value

    def _attribute(self, name: nodes.Name) -> Attribute:
        """Return the attribute that a name refers to. A further column of the source is added to `attributes`."""
        by_name = {attribute.name: attribute for attribute in self.attributes}
        if fold_case(name.text) == fold_case(self.target.name):
            raise Error(f"{identifier(self.target.name)} is the target, so a rule cannot test it", name.at)
        for role, other in self.target.role_columns.items():
            if fold_case(name.text) == fold_case(other.name):
                raise Error(f"{identifier(other.name)} is the {role}, so a rule cannot test it", name.at)
        column = resolve_column(name, [*by_name, *(self._source.columns if self._source else ())], self._owner)
        if column in by_name:
            # A new test compares a FLOAT as SQL does, even in an older model that widened it to a DOUBLE.
            by_name[column] = replace(by_name[column], widens_floats=False)
            self.attributes = tuple(by_name.values())
            return by_name[column]
        if column in (*self._spec.key, self._spec.as_of and self._spec.as_of.name):
            raise Error(f"{identifier(column)} is under KEY or ASOF, so a rule cannot test it", name.at)
        if self._spec.as_of and self._source and Attribute(column, self._source.columns[column]).domain.has_date:
            raise Error(f"under ASOF a date is tested by its age, as in days_since({identifier(column)})", name.at)
        if self._roles and column not in self._roles.inputs:
            raise Error(
                f"{identifier(column)} is not among the attributes: IGNORE or ATTRIBUTES leaves it out", name.at
            )
        assert self._source
        engine, rows = self._context.engine, self._source.sql
        attribute = Attribute(column, self._source.columns[column])
        with errors_at(name.at):
            attribute = replace(attribute, nominal=not attribute.domain.ordered)
        if self._roles:
            attribute = self._roles.attribute(column)
        if (profile(engine, Selection(rows), [attribute])[0].distinct or 0) <= limits.NOMINAL_VALUES:
            [attribute] = with_legal_values(engine, Selection(rows), [attribute])
        self.attributes += (attribute,)
        return attribute
