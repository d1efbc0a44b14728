"""The one place where terms, conditions, first-match decisions and sums of points are written as SQL.

`SqlWriter` writes DuckDB's SQL, which PREDICT, the macros and the stored counts run. Each exported dialect in
exporters/dialects/ is a subclass that overrides only the methods whose SQL differs.
"""

from collections.abc import Callable, Container, Mapping, Sequence

from inductdb.models.attributes import Attribute, Domain, exceeds_double
from inductdb.models.card_forms import CardForm, Functions
from inductdb.models.conditions import Condition, Test
from inductdb.models.lines import Line
from inductdb.models.node import Node
from inductdb.models.reasons import MAX_REASONS, Shortfall
from inductdb.models.tasks import Task
from inductdb.sql_text import Value, double_or_null, list_literal, literal, quoted


class SqlWriter:
    """Writes the parts of a model as SQL expressions over one row.

    attributes
        The input columns, by name.
    column
        A function from a column's name to the SQL that refers to it.
    already_read
        The columns that a subquery has already passed through `Attribute.read`.
    """

    always_true = "TRUE"
    binary_collation = ' COLLATE "C"'  # follows text, so that it compares code point by code point
    functions = Functions()
    has_arg_max = True  # whether the database can aggregate to the value that has the largest key
    evaluate_once = ""  # ends a subquery whose columns must not be computed again for each row that they are joined to

    def __init__(
        self,
        attributes: Mapping[str, Attribute],
        column: Callable[[str], str] = quoted,
        already_read: Container[str] = (),
    ) -> None:
        self.attributes = attributes
        self.column = column
        self._already_read = already_read

    # Values

    def literal(self, value: Value) -> str:
        return literal(value)

    def cast(self, sql: str, sql_type: str) -> str:
        """Return SQL that casts to a type, which is given by DuckDB's name for it."""
        return f"CAST({sql} AS {sql_type})"

    def as_double(self, sql: str) -> str:
        """Return SQL for a number as a DOUBLE, with NULL in place of NaN."""
        return double_or_null(sql)

    def read(self, name: str, test: Test | None = None) -> str:
        """Return SQL for a column's value, in the form that a test compares. Without a test, a number is a DOUBLE."""
        column, attribute = self.column(name), self.attributes[name]
        if name in self._already_read:
            return column
        if test is None:
            return attribute.read(column)
        if test.is_exact:
            return attribute.read(column, exact=True)
        has_upper_bound = test.operator in ("<", "<=", "BETWEEN") and not test.or_null
        if has_upper_bound and attribute.domain.numeric:
            # DuckDB puts NaN above every number, so it fails an upper bound without the cost of making it NULL.
            return self.cast(column, "DOUBLE")
        return attribute.read(column)

    # Related tables

    @classmethod
    def quote(cls, name: str) -> str:
        return quoted(name)

    def read_related(self, column: str, attribute: Attribute) -> str:
        """Return SQL for a column that is joined or aggregated. A date or a timestamp becomes microseconds."""
        if attribute.domain.has_date:
            return self.microseconds(column, attribute.domain)
        if attribute.domain is Domain.TEXT:
            return self.cast(column, "TEXT") + self.binary_collation
        return self.as_double(column) if attribute.domain is Domain.REAL else column

    def microseconds(self, time: str, domain: Domain) -> str:
        """Return SQL for the whole microseconds from 1970 to a date or a timestamp. It is NULL for an infinite one."""
        return f"epoch_us({time})"

    def raise_error(self, message: str) -> str:
        """Return a boolean expression that stops the query, given SQL for the message."""
        return f"error({message})"

    def comment(self, text: str) -> str:
        """Return a comment to put before an item of a select list, if the SQL is for people to read."""
        return ""

    # Conditions

    def test(self, test: Test) -> str:
        term = test.term.read(lambda name: self.read(name, test), self.as_double)
        return test.to_sql(term, self.literal)

    def condition(self, condition: Condition) -> str:
        if not condition:
            return self.always_true
        return self.join_tests([self.test(test) for test in condition])

    def join_tests(self, tests: Sequence[str]) -> str:
        return " AND ".join(tests)

    def only_if(self, condition: Condition, value: str, otherwise: str = "NULL") -> str:
        """Return SQL that gives a value only to the rows that meet a condition."""
        if not condition:
            return value
        return f"(CASE WHEN {self.condition(condition)} THEN {value} ELSE {otherwise} END)"

    # First-match decisions

    def decide(self, node: Node, outcome: Callable[[Node], str]) -> str:
        """Return SQL that follows a row down from a node, and gives the `outcome` of the node at which it stops."""
        if not node.children:
            return outcome(node)
        branches = [f"{self.when(child)} {self.decide(child, outcome)}" for child in node.children]
        return self.case(branches, outcome(node))

    def when(self, node: Node) -> str:
        """Return the start of the branch that leads into a node, up to its result."""
        return f"WHEN {self.condition(node.condition)} THEN"

    def case(self, branches: Sequence[str], otherwise: str) -> str:
        return f"CASE {' '.join(branches)} ELSE {otherwise} END"

    def stop_number(self, root: Node, requirement: Condition) -> str:
        """Return SQL for the number of the node at which a row stops, whether or not that node gives an answer.

        It is 0 for a row that fails the requirement.
        """
        return self.only_if(requirement, self.decide(root, lambda node: str(node.number)), otherwise="0")

    def rule_number(self, root: Node, requirement: Condition) -> str:
        """Return SQL for the number of the rule or leaf that gives a row its answer, or NULL if none does."""
        number = self.decide(root, lambda node: str(node.number) if node.decides else "NULL")
        return self.cast(self.only_if(requirement, number), "INTEGER")

    # Scorecards

    def line_points(self, line: Line, *, multiplies: bool = False) -> str:
        """Return SQL for the points that a line adds to a row, or for its factor in a card that `multiplies`."""
        points, otherwise = literal(line.points), "1" if multiplies else "0"
        if not line.slope:
            return f"CASE WHEN {self.condition(line.condition)} THEN {points} ELSE {otherwise} END"
        # This is `Slope.distance`. A missing value fails the comparison.
        value, low, high = self.read(line.slope.column), literal(line.slope.low), literal(line.slope.high)
        applies = self.join_tests([f"{value} > {low}", *(map(self.test, line.tests) if line.slope.excluded else ())])
        distance = f"({self.functions.least}({value}, {high}) - {low})"
        effect = f"{self.functions.power}({points}, {distance})" if multiplies else f"{points} * {distance}"
        return f"CASE WHEN {applies} THEN {effect} ELSE {otherwise} END"

    def total_points(self, start: float, line_points: Sequence[str], form: CardForm) -> str:
        """Return SQL that combines the lines from top to bottom, since a total of DOUBLEs depends on their order."""
        return self.combine([self.cast(literal(start), "DOUBLE"), *line_points], "*" if form.multiplies else "+")

    def combine(self, operands: Sequence[str], operator: str) -> str:
        return f"({f' {operator} '.join(operands)})"

    def shortfall(self, shortfall: Shortfall) -> str:
        """Return SQL for how much worse a row does in an attribute than it could, as a DOUBLE."""
        points = " + ".join(self.cast(self.line_points(line), "DOUBLE") for line in shortfall.lines)
        return shortfall.formula(points, lambda number: self.cast(literal(number), "DOUBLE"))

    def reasons(self, shortfalls: Sequence[Shortfall]) -> str:
        """Return SQL for the list of a row's reasons."""
        amounts = f"CAST([{', '.join(map(self.shortfall, shortfalls))}] AS DOUBLE[])"
        names = list_literal((shortfall.column for shortfall in shortfalls), "VARCHAR")
        # A 0 with no name is put in front. The sort is stable, so exactly the amounts above 0 end up before it.
        ranking = f"list_grade_up(list_prepend(CAST(0 AS DOUBLE), {amounts}), 'DESC', 'NULLS LAST')"
        first = f"list_select(list_prepend(NULL, {names}), list_slice({ranking}, 1, {MAX_REASONS}))"
        return f"list_transform([{first}], lambda top: top[1:coalesce(list_position(top, NULL) - 1, {MAX_REASONS})])[1]"


def stop_nodes_query(
    models: Mapping[str, tuple[Node, Condition]], attributes: Mapping[str, Attribute], target: Task, relation: str
) -> str:
    """Return a subquery with each row's observations, and for each model the node at which the row stops.

    `models` maps the name of a result column to a model's root and requirement.
    Each input is read once in an inner query, since DuckDB is slow to plan a cast in each of a thousand tests.
    """
    tests = (test for root, _ in models.values() for node in root.walk() for test in node.condition)
    compared_exactly = {test.term.column for test in tests if test.is_exact}
    already_read, columns = set(), []
    for name, attribute in attributes.items():
        if name in compared_exactly or exceeds_double(attribute.values):
            columns.append(quoted(name))
        else:
            columns.append(f"{attribute.read(quoted(name))} AS {quoted(name)}")
            already_read.add(name)
    observations = target.observations()
    columns += [f'{sql} AS "inductdb {name}"' for name, sql in observations.items()]
    writer = SqlWriter(attributes, already_read=already_read)
    stops = [f"{writer.stop_number(root, requirement)} AS {name}" for name, (root, requirement) in models.items()]
    observed = [f'"inductdb {name}" AS {name}' for name in observations]
    return f"(SELECT {', '.join([*stops, *observed])} FROM (SELECT {', '.join(columns)} FROM {relation}))"
