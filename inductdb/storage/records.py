"""A model as the rows of the knowledge base's tables, and back. Exported JSON holds the same rows."""

import hashlib
import json
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any, TypeVar

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import (
    AnyModel,
    Attribute,
    Classifier,
    Condition,
    Discretization,
    Interval,
    Node,
    RuleFamily,
    Score,
    Target,
    Term,
    Test,
    Tree,
    Value,
    plain,
    spell_condition,
)
from inductdb.models.conditions import COMPARISONS, RANGE_OPERATORS

Record = dict[str, Any]
Records = dict[str, list[Record]]
T = TypeVar("T")

# Each table with the columns that order its rows.
TABLES = {
    "attributes": ("position",),
    "classes": ("position",),
    "rules": ("rule",),
    "conditions": ("rule", "position"),
    "nodes": ("node",),
    "branches": ("node", "position"),
    "scores": ("node", "position"),
    "intervals": ("position",),
}
TABLES_OF = {
    RuleFamily.kind: ("attributes", "classes", "rules", "conditions"),
    Tree.kind: ("attributes", "classes", "nodes", "branches", "scores"),
    Discretization.kind: ("attributes", "classes", "intervals"),
}
_OPERAND_COUNTS = dict.fromkeys(COMPARISONS, 1) | {"BETWEEN": 2, "IS NULL": 0, "IS NOT NULL": 0}


def checksum(records: Records) -> str:
    # All numbers as floats, since a JSON tool may write 1.0 as 1.
    filled = json.loads(json.dumps({table: rows for table, rows in records.items() if rows}), parse_int=float)
    return hashlib.md5(json.dumps(filled, sort_keys=True).encode(), usedforsecurity=False).hexdigest()


def to_records(model: AnyModel) -> Records:
    target = model.target
    records: Records = {table: [] for table in TABLES}
    records["attributes"] = [
        {
            "position": position,
            "attribute": attribute.name,
            "type": attribute.type,
            "legal_values": list(map(plain, attribute.values)) if attribute.nominal else None,
        }
        for position, attribute in enumerate((target, *model.attributes))
    ]
    records["classes"] = [
        {"position": position, "class": plain(label), "rows": rows, "weight": weight}
        for position, (label, rows, weight) in enumerate(
            zip(target.values, target.rows, target.weights, strict=True), 1
        )
    ]
    if isinstance(model, Discretization):
        records["intervals"] = [_interval_record(model, *each) for each in enumerate(model.intervals, 1)]
    elif isinstance(model, RuleFamily):
        for rule in model.rules:
            records["rules"].append({"rule": rule.number, **_decision_record(model, rule)})
            records["conditions"] += _test_records({"rule": rule.number}, rule.condition)
    else:
        _add_nodes(records, model, model.root, None)
    return records


def _interval_record(model: Discretization, position: int, interval: Interval) -> Record:
    place = model.used[interval.attribute].position
    return {
        "position": position,
        "attribute": interval.attribute,
        "low": None if interval.low is None else place(interval.low),
        "high": None if interval.high is None else place(interval.high),
        "label": str(interval),
        "counts": list(interval.counts),
    }


def _decision_record(model: Classifier, node: Node) -> Record:
    correct, wrong = model.outcome(node)
    return {
        "condition": spell_condition(node.condition),
        "class": None if node.label is None else plain(node.label),
        "correct": correct,
        "wrong": wrong,
        "counts": node.counts and list(node.counts),
    }


def _test_records(owner: Record, condition: Condition) -> list[Record]:
    return [
        {
            **owner,
            "position": position,
            "term": str(test.term),
            "attribute": test.term.column,
            "operator": test.operator,
            "operands": list(map(plain, test.operands)),
            "or_null": test.or_null,
            "summands": list(test.term.columns) if test.term.weights else None,
            "weights": list(test.term.weights) or None,
        }
        for position, test in enumerate(condition, 1)
    ]


def _add_nodes(records: Records, tree: Classifier, node: Node, parent: int | None) -> None:
    owner = {"node": node.number}
    tested = node.tested and (node.tested.column or str(node.tested))
    shares = node.shares and list(node.shares)
    records["nodes"].append(
        {**owner, "parent": parent, "attribute": tested, **_decision_record(tree, node), "shares": shares}
    )
    records["branches"] += _test_records(owner, node.condition)
    records["scores"] += [
        {**owner, "position": position, **vars(score)} for position, score in enumerate(node.scores, 1)
    ]
    for child in node.children:
        _add_nodes(records, tree, child, node.number)


def from_records(kind: str, records: Records) -> AnyModel:
    """Rebuild a model. The rows may come from anywhere, so all that could reach SQL or code is checked."""
    try:
        return _Reading(records).model(kind)
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, AttributeError) as fault:
        raise Error(f"its rows do not describe a model ({type(fault).__name__}: {fault})") from None


def typed(value: object, kind: type[T]) -> T:
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"{str(value)[:40]!r} is not a valid {kind.__name__}")
    return value


class _Reading:
    def __init__(self, records: Records) -> None:
        self._records = records
        target, *attributes = map(self._attribute, records["attributes"])
        classes = records["classes"]
        self._target = Target(
            target.name,
            target.type,
            True,
            tuple(target.coerce(typed(row["class"], str)) for row in classes),
            tuple(typed(row["rows"], int) for row in classes),
            tuple(typed(row["weight"], float) for row in classes),
        )
        self._attributes = {attribute.name: attribute for attribute in attributes}

    def model(self, kind: str) -> AnyModel:
        header = tuple(self._attributes.values()), self._target
        if kind == Discretization.kind:
            return Discretization(*header, tuple(map(self._interval, self._records["intervals"])))
        if kind == RuleFamily.kind:
            tests = self._grouped("conditions", "rule")
            rules = [self._node(row, tests[row["rule"]]) for row in self._records["rules"]]
            if not rules or any(rule.label is None for rule in rules):
                raise ValueError("every rule needs a class")
            return RuleFamily.of(*header, rules)
        if kind == Tree.kind:
            return Tree.of(*header, self._root())
        raise ValueError(f"unknown kind {kind!r}")

    def _grouped(self, table: str, key: str) -> dict[int | None, list[Record]]:
        groups = defaultdict(list)
        for row in self._records.get(table, []):
            groups[row[key]].append(row)
        return groups

    def _root(self) -> Node:
        children = self._grouped("nodes", "parent")
        tests, scores = self._grouped("branches", "node"), self._grouped("scores", "node")

        def subtree(row: Record, depth: int) -> Node:
            if depth > limits.TREE_DEPTH:
                raise ValueError("the tree is too deep")
            number = row["node"]
            return replace(
                self._node(row, tests[number]),
                children=tuple(subtree(child, depth + 1) for child in children.pop(number, [])),
                shares=self._per_class(row["shares"], float),
                scores=tuple(map(self._score, scores[number])),
            )

        return subtree(children[None][0], 0)

    def _attribute(self, row: Record) -> Attribute:
        bare = Attribute(typed(row["attribute"], str), typed(row["type"], str))
        if row["legal_values"] is None and bare.domain.ordered:
            return bare
        values = tuple(bare.coerce(typed(value, str)) for value in row["legal_values"])
        return Attribute(bare.name, bare.type, True, values)

    def _per_class(self, numbers: list[Any] | None, kind: type[T]) -> tuple[T, ...] | None:
        if numbers is None:
            return None
        return tuple(typed(number, kind) for number, _ in zip(numbers, self._target.values, strict=True))

    def _node(self, row: Record, tests: list[Record]) -> Node:
        classes = self._target.values
        label = None if row["class"] is None else classes[classes.index(self._target.coerce(row["class"]))]
        return Node(tuple(map(self._test, tests)), label, counts=self._per_class(row["counts"], int))

    def _test(self, row: Record) -> Test:
        operator, texts = row["operator"], [typed(operand, str) for operand in row["operands"]]
        if not (texts if operator in ("IN", "NOT IN") else _OPERAND_COUNTS[operator] == len(texts)):
            raise ValueError(f"{operator} with {len(texts)} operands")
        if row["attribute"] is not None:
            attribute = self._attributes[row["attribute"]]
            term = Term.of(attribute.name)
            if attribute.nominal and operator in RANGE_OPERATORS:
                raise ValueError(f"{operator} on a nominal attribute")
        else:
            summands = [
                (self._attributes[name], typed(w, float))
                for name, w in zip(row["summands"], row["weights"], strict=True)
            ]
            if not summands or not all(summand.domain.numeric for summand, _ in summands):
                raise ValueError("a sum takes numbers")
            term = Term(tuple(summand.name for summand, _ in summands), tuple(weight for _, weight in summands))
            attribute = Attribute(str(term), "DOUBLE")
        return Test(term, operator, tuple(map(attribute.coerce, texts)), typed(row["or_null"], bool))

    def _score(self, row: Record) -> Score:
        names = typed(row["attribute"], str), typed(row["criterion"], str)
        return Score(*names, typed(row["score"], float), typed(row["survived"], bool))

    def _interval(self, row: Record) -> Interval:
        attribute = self._attributes[row["attribute"]]
        low, high = (None if end is None else _bound(attribute, typed(end, float)) for end in (row["low"], row["high"]))
        return Interval(attribute.name, low, high, self._per_class(typed(row["counts"], list), int) or ())


def _bound(attribute: Attribute, position: float) -> Value:
    # Stored cuts of a long DECIMAL may lie between its whole numbers.
    return attribute.value_at(position) if position.is_integer() else position
