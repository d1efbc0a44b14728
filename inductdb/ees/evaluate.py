"""Models run on encoded examples. Tests hold this equal to the generated SQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from inductdb.ees.examples import Examples, Floats, Ints, Mask
from inductdb.models import Condition, FirstMatch, Node, Predictor, Term, Test

UNKNOWN = -1
C = TypeVar("C", bound=FirstMatch)


def term_values(term: Term, examples: Examples, rows: Ints | slice = slice(None)) -> Floats:
    columns: list[Floats] = [examples.values[examples.attribute_index[column]][rows] for column in term.columns]
    first, *others = columns
    if not term.weights:
        return first
    with np.errstate(all="ignore"):  # infinities may add up to NaN, which is missing
        total: Floats = term.weights[0] * first
        for weight, column in zip(term.weights[1:], others, strict=True):
            total += weight * column
    return total


def passes(test: Test, examples: Examples, rows: Ints | slice = slice(None)) -> Mask:
    values = term_values(test.term, examples, rows)
    missing = np.isnan(values)
    attribute = examples.attributes[examples.attribute_index[test.term.columns[0]]]
    if attribute.nominal and not test.term.weights:
        listed = set(test.operands)
        negated = test.operator in ("<>", "NOT IN", "IS NOT NULL")
        verdicts = np.array([*((value in listed) != negated for value in attribute.values), test.accepts_missing])
        return verdicts[np.where(missing, -1, values).astype(np.intp)]
    return np.where(missing, test.accepts_missing, test.accepts(values, tuple(map(attribute.position, test.operands))))


def matches(condition: Condition, examples: Examples, rows: Ints | None = None) -> Mask:
    """Which of some rows, or of all, pass a condition."""
    matching = np.ones(len(examples if rows is None else rows), dtype=np.bool_)
    for test in condition:
        matching &= passes(test, examples, slice(None) if rows is None else rows)
    return matching


def stops(model: FirstMatch, examples: Examples) -> Iterator[tuple[Node, Ints]]:
    """Each node that some rows reach, with those that go no further."""

    def below(node: Node, rows: Ints) -> Iterator[tuple[Node, Ints]]:
        for child in node.children:
            if not len(rows):
                return
            taken = matches(child.condition, examples, rows)
            yield from below(child, rows[taken])
            rows = rows[~taken]
        yield node, rows

    return below(model.root, np.flatnonzero(matches(model.requirement, examples)))


def predict(model: FirstMatch, examples: Examples) -> Ints:
    """Each row's class, as an index into the examples' classes, or UNKNOWN."""
    predictions = np.full(len(examples), UNKNOWN)
    for node, rows in stops(model, examples):
        if node.decides and node.label in examples.target.values:
            predictions[rows] = examples.target.values.index(node.label)
    return predictions


@dataclass(frozen=True)
class _Rows:
    examples: Examples

    def __len__(self) -> int:
        return len(self.examples)

    def matching(self, condition: Condition) -> Mask:
        return matches(condition, self.examples)

    def values(self, column: str) -> Floats:
        return term_values(Term.of(column), self.examples)


def answers(model: Predictor, examples: Examples) -> Floats | Ints:
    """Each row's prediction in the terms of `examples.actual`. An unknown estimate is NaN."""
    if examples.amounts is None:
        return predict(cast(FirstMatch, model), examples)  # only those give classes
    estimates: Floats = model.estimates(_Rows(examples))
    return estimates


def with_counts(model: C, examples: Examples) -> C:
    """The model with the statistics of the examples that reach each node."""
    tally: list[tuple[Any, ...]] = []
    for node, rows in stops(model, examples):
        if examples.amounts is None:
            counts = np.bincount(examples.labels[rows]).tolist()
            tally += [(node.number, *each) for each in zip(examples.target.values, counts, strict=False)]
        elif len(rows):
            weights = examples.stands_for[examples.labels[rows]]  # a sample holds more than its share of a rare value
            count = max(round(weights.sum()), 1)
            tally.append((node.number, 0, count * float(np.average(examples.amounts[rows], weights=weights)), count))
    return model.with_tally(tally)
