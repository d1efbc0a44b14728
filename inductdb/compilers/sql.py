"""Models as SQL. PREDICT, the macros and the stored counts all run what is written here."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from inductdb.models import (
    Attribute,
    Classifier,
    Condition,
    Discretization,
    Domain,
    Node,
    Target,
    Test,
    Value,
    literal,
    quoted,
)
from inductdb.models.attributes import too_large

_SUM = Attribute("sum", "DOUBLE")
_ROW, _TABLE = quoted("the row"), quoted("the table")  # names that hide no column


@dataclass(frozen=True)
class Decider:
    """Writes expressions that follow a row through a model. `column` gives the SQL for a column's name."""

    model: Classifier
    column: Callable[[str], str] = quoted
    is_read: Container[str] = ()  # columns that a subquery has already read as their attributes

    def case(self, outcome: Callable[[Node], str]) -> str:
        """The outcome of the node at which a row stops."""

        def below(node: Node) -> str:
            if not node.children:
                return outcome(node)
            branches = (f"WHEN {self.condition(child.condition)} THEN {below(child)}" for child in node.children)
            return f"CASE {' '.join(branches)} ELSE {outcome(node)} END"

        return below(self.model.root)

    def stop(self) -> str:
        """The number of the node at which a row stops, whether or not that gives a class."""
        return self.case(lambda node: str(node.number))

    def rule(self) -> str:
        """The number of the rule or leaf that decides, and NULL where none does."""
        return f"CAST({self.case(lambda node: literal(node.number if node.decides else None))} AS INTEGER)"

    def prediction(self, rule: str) -> str:
        target = self.model.target
        return _cast_class(self._looked_up(rule, lambda node: node.label, target.domain.value), target)

    def confidence(self, rule: str) -> str:
        return self._looked_up(rule, self.model.confidence, "DOUBLE")

    def _looked_up(self, rule: str, outcome: Callable[[Node], Value | None], sql_type: str) -> str:
        nodes = (node for node in self.model.root.walk() if node.number)
        outcomes = ", ".join(literal(outcome(node) if node.decides else None) for node in nodes)
        return f"list_extract(CAST([{outcomes}] AS {sql_type}[]), {rule})"

    def condition(self, condition: Condition) -> str:
        return " AND ".join(map(self._test, condition)) or "TRUE"

    def _test(self, test: Test) -> str:
        # NaN is above every number in DuckDB, so it fails an upper bound without the cost of making it NULL.
        is_capped = test.operator in ("<", "<=", "BETWEEN") and not test.or_null

        def read(name: str) -> str:
            column = self.column(name)
            if name in self.is_read:
                return column
            if is_capped and self.model.used[name].domain.numeric and not test.is_exact:
                return f"CAST({column} AS DOUBLE)"
            return self.model.used[name].read(column, exact=test.is_exact)

        term = test.term.spell(read)
        # Opposite infinities add up to NaN.
        return test.spell(_SUM.read(term) if test.term.weights else term)


def _cast_class(label: str, target: Target) -> str:
    if target.domain is Domain.TEXT and target.type != "UUID" and not _is_in_enum(target):
        return label
    return f"CAST({label} AS {target.type})"


def _is_in_enum(target: Target) -> bool:
    """A written rule may name a class that the column's ENUM lacks; then predictions are plain text."""
    return target.type.startswith("ENUM") and all(literal(label) in target.type for label in target.values)


def prediction_query(decider: Decider, relation: str, names: Sequence[str]) -> str:
    """A relation's rows with three more columns, under these names: prediction, confidence and rule."""
    prediction, confidence, rule = map(quoted, names)
    deciding = quoted("inductdb rule")
    return (
        f"SELECT * EXCLUDE ({deciding}), {decider.prediction(deciding)} AS {prediction}, "
        f"{decider.confidence(deciding)} AS {confidence}, {deciding} AS {rule} "
        f"FROM (SELECT *, {decider.rule()} AS {deciding} FROM {relation})"
    )


def tally_query(models: Sequence[Classifier], relation: str) -> str:
    """The rows for each class and each combination of the nodes at which they stop in some models.

    Each column is read once beforehand, since DuckDB is slow to plan a cast in each of a thousand tests.
    """
    tests = (test for model in models for node in model.root.walk() for test in node.condition)
    exact = {test.term.column for test in tests if test.is_exact}
    used = {name: attribute for model in models for name, attribute in model.used.items()}
    is_read = {name for name, each in used.items() if name not in exact and not too_large(each.values)}
    target = models[0].target
    readings = [
        f"{used[name].read(quoted(name))} AS {quoted(name)}" if name in is_read else quoted(name) for name in used
    ]
    readings.append(f"{target.read(quoted(target.name), exact=True)} AS {quoted(target.name)}")
    stops = ", ".join(Decider(model, is_read=is_read).stop() + f" AS stop{at}" for at, model in enumerate(models))
    rows = f"SELECT {stops}, {quoted(target.name)} AS label FROM (SELECT {', '.join(readings)} FROM {relation})"
    return f"SELECT *, count(*) AS n FROM ({rows}) GROUP BY ALL ORDER BY ALL ASC"


def outcome_query(model: Classifier, relation: str) -> str:
    """The rows, `n`, for each `rule`, `prediction` and `actual` class."""
    prediction = Decider(model)._looked_up("stop0", lambda node: node.label, model.target.domain.value)
    return (
        f"SELECT stop0 AS rule, {prediction} AS prediction, label AS actual, n FROM ({tally_query([model], relation)})"
    )


def macro_definitions(model: Classifier) -> list[str]:
    """A scalar and a table macro. Each holds the whole model: one that called the other would fail once attached."""
    of_row = Decider(model, lambda name: f"{_ROW}.{quoted(name)}")
    table = prediction_query(Decider(model), f"query_table({_TABLE})", ("prediction", "confidence", "rule"))
    return [f"({_ROW}) AS {of_row.prediction(of_row.rule())}", f"({_TABLE}) AS TABLE {table}"]


def interval_label(model: Discretization, name: str, column: str) -> str:
    """The label of the interval that holds a column's value."""
    intervals = list(model.intervals_of(name))
    value = model.used[name].read(column, exact=too_large(model.cuts(name)))
    tests = (f"<= {literal(each.high)}" if each.high is not None else "IS NOT NULL" for each in intervals)
    branches = (f"WHEN {value} {test} THEN {literal(str(each))}" for test, each in zip(tests, intervals, strict=True))
    return f"CASE {' '.join(branches)} END"
