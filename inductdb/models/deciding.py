"""Conditions, and first-match decisions, as SQL."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from inductdb.models.attributes import Attribute, too_large
from inductdb.models.conditions import Condition, Test
from inductdb.models.node import Node
from inductdb.models.spelling import Value, list_literal, literal, quoted
from inductdb.models.tasks import Task

_SUM = Attribute("sum", "DOUBLE")


@dataclass(frozen=True)
class Tester:
    """Writes conditions. `column` gives the SQL for a column's name."""

    attributes: Mapping[str, Attribute]
    column: Callable[[str], str] = quoted
    is_read: Container[str] = ()  # columns that a subquery has already read as their attributes

    def condition(self, condition: Condition) -> str:
        return " AND ".join(map(self._test, condition)) or "TRUE"

    def only_if(self, condition: Condition, value: str, otherwise: str = "NULL") -> str:
        """SQL for a value in the rows that meet a condition."""
        return f"(CASE WHEN {self.condition(condition)} THEN {value} ELSE {otherwise} END)" if condition else value

    def _test(self, test: Test) -> str:
        # NaN is above every number in DuckDB, so it fails an upper bound without the cost of making it NULL.
        is_capped = test.operator in ("<", "<=", "BETWEEN") and not test.or_null

        def read(name: str) -> str:
            column = self.column(name)
            if name in self.is_read:
                return column
            if is_capped and self.attributes[name].domain.numeric and not test.is_exact:
                return f"CAST({column} AS DOUBLE)"
            return self.attributes[name].read(column, exact=test.is_exact)

        term = test.term.to_sql(read)
        # Opposite infinities add up to NaN.
        return test.to_sql(_SUM.read(term) if test.term.weights else term)


@dataclass(frozen=True)
class Decider:
    """Writes expressions that follow a row down from a root."""

    root: Node
    tester: Tester
    requirement: Condition  # a row that fails it reaches no node

    def stop(self) -> str:
        """The number of the node at which a row stops, whether or not that gives an answer, or 0 if it reaches none."""
        return self.tester.only_if(self.requirement, self._case(self.root, lambda node: str(node.number)), "0")

    def rule(self) -> str:
        """The number of the rule or leaf that decides, and NULL where none does."""
        number = self._case(self.root, lambda node: literal(node.number if node.decides else None))
        return f"CAST({self.tester.only_if(self.requirement, number)} AS INTEGER)"

    def looked_up(self, number: str, outcome: Callable[[Node], Value | None], sql_type: str) -> str:
        """The outcome of the deciding node that has a number."""
        nodes = (node for node in self.root.walk() if node.number)
        outcomes = (outcome(node) if node.decides else None for node in nodes)
        return f"list_extract({list_literal(outcomes, sql_type)}, {number})"

    def _case(self, node: Node, outcome: Callable[[Node], str]) -> str:
        if not node.children:
            return outcome(node)
        branches = (
            f"WHEN {self.tester.condition(each.condition)} THEN {self._case(each, outcome)}" for each in node.children
        )
        return f"CASE {' '.join(branches)} ELSE {outcome(node)} END"


def stopped_rows(
    models: Mapping[str, tuple[Node, Condition]], attributes: Mapping[str, Attribute], target: Task, relation: str
) -> str:
    """Each row's `actual` value, and under each model's name the number of the node at which it stops.

    A model is given as its root and its requirement.
    Each column is read once beforehand, since DuckDB is slow to plan a cast in each of a thousand tests.
    """
    tests = (test for root, _ in models.values() for node in root.walk() for test in node.condition)
    exact = {test.term.column for test in tests if test.is_exact}
    is_read = {name for name, each in attributes.items() if name not in exact and not too_large(each.values)}
    readings = [
        f"{attribute.read(quoted(name))} AS {quoted(name)}" if name in is_read else quoted(name)
        for name, attribute in attributes.items()
    ]
    readings.append(f"{target.actual(quoted(target.name))} AS {quoted(target.name)}")
    tester = Tester(attributes, is_read=is_read)
    stops = ", ".join(
        f"{Decider(root, tester, requirement).stop()} AS {name}" for name, (root, requirement) in models.items()
    )
    return f"(SELECT {stops}, {quoted(target.name)} AS actual FROM (SELECT {', '.join(readings)} FROM {relation}))"
