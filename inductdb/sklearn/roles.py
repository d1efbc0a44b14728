"""Writes the clauses of LEARN that give the columns of X and y their roles."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inductdb import limits
from inductdb.arrays import Floats
from inductdb.database import Database
from inductdb.errors import Error, suggestion
from inductdb.sql_text import Value, fold_case, literal, quoted

Column = str | int  # the name of a feature, or its position
Monotone = Mapping[Column, int] | Sequence[int]
Ordered = Mapping[Column, Sequence[Value] | None] | Sequence[Column]
Special = Mapping[Column, float | Sequence[float]]


class Target(NamedTuple):
    """The `y` and the `sample_weight` of a call to fit(), and the task of predicting y."""

    name: object  # the name of y, if it is a named Series
    values: Sequence[Any]
    weights: Floats | None
    is_class: bool = True  # False for regression
    risk: Value | None = None  # the class whose probability is to be estimated, if that is the task
    is_risk_of_first_class: bool = False  # scikit-learn states a trend for the second class, so it is then reversed

    def clause(self, column: str) -> str:
        """Return the clause of LEARN that asks for this task, given the name of y's column."""
        if not self.is_class:
            return f"QUANTITY {quoted(column)}"
        if self.risk is None:
            return f"TARGET {quoted(column)}"
        return f"TARGET {quoted(column)} RISK {literal(self.risk)}"

    def column_name(self, feature_names: Iterable[str]) -> str:
        """Return a name for y's column that no feature has."""
        default = "class" if self.is_class else "y"
        name = self.name if isinstance(self.name, str) and self.name else default
        taken = set(map(fold_case, feature_names))
        while fold_case(name) in taken:
            name += "_"
        return name


class Features:
    """The columns of X, which an estimator's arguments refer to by the user's names or by their positions."""

    def __init__(self, frame: pd.DataFrame, given_names: Sequence[str]) -> None:
        self._frame, self._given_names = frame, list(given_names)

    def type_clauses(self, database: Database, target: str, is_class: bool, ordered: Ordered | None) -> str:
        """Return the ATTRIBUTES, NOMINAL and ORDERED clauses.

        Every column that a rule could test is listed, since the caller has already chosen the features. A categorical
        column is ordered only if its dtype or `ordered` says so.
        """
        orders = self._orders(ordered)
        attributes = database.execute(f"SHOW ATTRIBUTES FROM data TARGET {quoted(target)}").rows
        clauses: dict[str, list[str]] = {"ATTRIBUTES": [], "NOMINAL": [], "ORDERED": []}
        if is_class:
            clauses["NOMINAL"].append(quoted(target))  # or a target with many numeric classes would become a quantity
        for (name, _, kind, _, distinct, note), dtype in zip(attributes, self._frame.dtypes, strict=False):
            is_categorical = isinstance(dtype, pd.CategoricalDtype)
            has_categories = kind == "nominal" or is_categorical
            if kind is None or (has_categories and distinct > limits.NOMINAL_VALUES):
                warnings.warn(f"left out {name}: {note or 'too many values'}", stacklevel=5)
                continue
            clauses["ATTRIBUTES"].append(quoted(name))
            if name in orders or (is_categorical and dtype.ordered):
                values = orders.get(name)
                if values is None and is_categorical and dtype.categories.inferred_type == "string":
                    values = dtype.categories
                clauses["ORDERED"].append(quoted(name) if values is None else f"{quoted(name)} ({_literals(values)})")
            elif is_categorical:
                clauses["NOMINAL"].append(quoted(name))
        return " ".join(f"{clause} ({', '.join(names)})" for clause, names in clauses.items() if names)

    def monotone_clause(self, monotone: Monotone | None, *, reverse: bool) -> str:
        if monotone is None:
            return ""
        if not isinstance(monotone, Mapping):
            if np.shape(monotone) != self._frame.shape[1:]:
                raise Error("monotone is a mapping from columns to 1 or -1, or has 1, -1 or 0 for every column")
            monotone = dict(enumerate(monotone))
        trends = []
        for column, trend in monotone.items():
            name = self._name(column, "monotone")
            if trend not in (1, -1, 0):
                raise Error(f"a trend in monotone is 1, -1 or 0, not {trend!r}")
            if trend:
                trends.append(f"{quoted(name)} {'UP' if (trend > 0) != reverse else 'DOWN'}")
        return f"MONOTONE ({', '.join(trends)})" if trends else ""

    def special_clause(self, special: Special | None) -> str:
        if special is None:
            return ""
        if not isinstance(special, Mapping):
            raise Error("special is a mapping from columns to their codes")
        codes = [
            f"{quoted(self._name(column, 'special'))} IN ({_literals(np.ravel(values))})"
            for column, values in special.items()
        ]
        return f"SPECIAL ({', '.join(codes)})"

    def _orders(self, ordered: Ordered | None) -> dict[str, Sequence[Value] | None]:
        """Return the ordered columns, each with its values from low to high if those are given."""
        if isinstance(ordered, str):
            raise Error("ordered is a list of columns, or a mapping from columns to their values in order")
        orders = ordered if isinstance(ordered, Mapping) else dict.fromkeys(() if ordered is None else ordered)
        return {self._name(column, "ordered"): values for column, values in orders.items()}

    def _name(self, column: Column, argument: str) -> str:
        """Return the name that a feature has in SQL."""
        if isinstance(column, str) and column in self._given_names:
            column = self._given_names.index(column)
        if not isinstance(column, int | np.integer) or not 0 <= column < len(self._given_names):
            raise Error(f"{argument} names {column!r}, which X lacks{suggestion(str(column), self._given_names)}")
        return str(self._frame.columns[column])


def format_value(value: Any) -> str:
    """Return a value of an option or an argument as it is written in a statement."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{format_value(key)}: {format_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{_literals(value)}]"
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Value):
        raise Error(f"an option takes a number, text, a list or a mapping, not {value!r}")
    return literal(value)


def _literals(values: Iterable[Any]) -> str:
    return ", ".join(map(format_value, values))
