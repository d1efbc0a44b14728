"""TEST: how models do on rows whose classes are known."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Classifier, Domain, Stored, Value, identifier, plain
from inductdb.operators.binding import Stops, bind, count_stops, notice_unseen
from inductdb.operators.context import Context
from inductdb.operators.sources import Relation, open_source
from inductdb.storage.engine import Row
from inductdb.storage.tables import values_query
from inductdb.wording import counted

_COUNT, _SHARE, _CLASS = "BIGINT", "DOUBLE", "the class's type"
_COLUMNS = {
    None: dict.fromkeys(("rows", "correct", "wrong", "unknown"), _COUNT)
    | dict.fromkeys(("accuracy", "baseline", "cost"), _SHARE),
    "RULE": {"rule": "INTEGER", "correct": _COUNT, "wrong": _COUNT},
    "CLASS": {"class": _CLASS, "rows": _COUNT, "precision": _SHARE, "recall": _SHARE},
    "CONFUSION": {"actual": _CLASS, "prediction": _CLASS, "rows": _COUNT},
}


@dataclass(frozen=True)
class Assessment:
    model: Classifier
    stops: Stops

    @cached_property
    def confusion(self) -> Counter[tuple[Value, Value | None]]:
        """Rows by their class and their prediction."""
        labels = {leaf.number: leaf.label for leaf in self.model.leaves}
        table: Counter[tuple[Value, Value | None]] = Counter()
        for (stop, actual), rows in self.stops.items():
            table[actual, labels.get(stop)] += rows
        return table

    @cached_property
    def totals(self) -> tuple[Counter[Value], Counter[Value | None]]:
        """Rows by their class, and rows by their prediction."""
        actuals: Counter[Value] = Counter()
        predictions: Counter[Value | None] = Counter()
        for (actual, prediction), rows in self.confusion.items():
            actuals[actual] += rows
            predictions[prediction] += rows
        return actuals, predictions

    @property
    def classes(self) -> list[Value]:
        return sorted({*self.model.target.values, *self.totals[0]})

    def rows(self, by: str | None) -> Iterator[Row]:
        breakdowns = {None: self._overall, "RULE": self._by_rule, "CLASS": self._by_class}
        return breakdowns.get(by, self._by_confusion)()

    def _overall(self) -> Iterator[Row]:
        (actuals, predictions), target = self.totals, self.model.target
        rows, unknown = actuals.total(), predictions[None]
        missed = {label: count - self.confusion[label, label] for label, count in actuals.items()}
        correct = rows - sum(missed.values())
        weights = dict(zip(target.values, target.weights, strict=True))
        cost = sum(weights.get(label, 1.0) * count for label, count in missed.items())
        yield (
            rows,
            correct,
            rows - correct - unknown,
            unknown,
            correct / rows,
            max(actuals.values()) / rows,
            cost / rows,
        )

    def _by_rule(self) -> Iterator[Row]:
        reached: Counter[int] = Counter()
        for (stop, _), rows in self.stops.items():
            reached[stop] += rows
        for leaf in self.model.leaves:
            assert leaf.label is not None
            correct = self.stops.get((leaf.number, leaf.label), 0)
            yield leaf.number, correct, reached[leaf.number] - correct

    def _by_class(self) -> Iterator[Row]:
        actuals, predictions = self.totals
        for label in self.classes:
            correct, rows, predicted = self.confusion[label, label], actuals[label], predictions[label]
            yield label, rows, correct / predicted if predicted else None, correct / rows if rows else None

    def _by_confusion(self) -> Iterator[Row]:
        order = {label: place for place, label in enumerate([*self.classes, None])}
        for pair in sorted(self.confusion, key=lambda pair: (order[pair[0]], order[pair[1]])):
            yield *pair, self.confusion[pair]


def assess(stored: Stored, source: Relation, context: Context) -> Assessment:
    model = stored.model
    assert isinstance(model, Classifier)
    binding = bind([*model.used.values(), model.target], source, stored.name, context)
    context.work.begin(f"testing {stored.name}")
    stops = count_stops(model, binding.labelled(model.target), context)
    target = identifier(model.target.name)
    if not stops:
        raise Error(f"{source.title} has no rows with a class in {target}, so there is nothing to test", source.at)
    [(rows,)] = context.engine.run(f"SELECT count(*) FROM {source.sql}")
    if unlabelled := rows - sum(stops.values()):
        context.notice(f"left out {counted(unlabelled, 'row')} with no class in {target}")
    if strange := sum(count for (_, label), count in stops.items() if label not in model.target.values):
        context.notice(f"{target} has a class that {stored.name} does not know in {counted(strange, 'row')}")
    notice_unseen(model, binding, context)
    return Assessment(model, stops)


def test_models(node: nodes.TestModels, context: Context) -> str:
    models = [context.classifier(name)[0] for name in node.models]
    text = {name for each in models for name in each.model.text_columns}
    source = open_source(node.source, context, steady=True, text=text)
    rows = [(each.name, each.version, *row) for each in models for row in assess(each, source, context).rows(node.by)]
    first, *others = {each.model.target.type: each.model.target for each in models}.values()
    class_type = "VARCHAR" if others or first.domain is Domain.TEXT else first.type
    columns = {name: class_type if kind is _CLASS else kind for name, kind in _COLUMNS[node.by].items()}
    spelt = [[plain(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows]
    return values_query({"model": "VARCHAR", "version": "INTEGER"} | columns, spelt)
