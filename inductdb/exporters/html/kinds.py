"""What a page needs of each kind of model, beside its template."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from inductdb.exporters.html.evidence import Confusion, Figure, Sample
from inductdb.exporters.html.form import Form, adding, binning, deciding
from inductdb.exporters.html.intervals import Bin, bins_of
from inductdb.models import Discretization, FirstMatch, Line, Model, Node, Scorecard, Stored, Task, Value

Parts = Mapping[int, Node | Line | Bin]  # by number


class _Kind(NamedTuple):
    takes: type[Model]
    parts: Callable[[Any], Parts]
    form: Callable[[Stored[Any]], Form]


_KINDS = [
    _Kind(FirstMatch, lambda model: {leaf.number: leaf for leaf in model.leaves}, deciding),
    _Kind(Scorecard, lambda card: dict(enumerate(card.lines)), adding),
    _Kind(Discretization, bins_of, binning),
]


def parts_of(stored: Stored[Model]) -> Parts:
    return _kind(stored).parts(stored.model)


def form_of(stored: Stored[Model]) -> Form:
    return _kind(stored).form(stored)


def counted(stored: Stored[Model]) -> Sample:
    """The training rows, as far as the stored counts tell."""
    target, parts = stored.model.target, parts_of(stored)
    figures = {number: _figure(target, part) for number, part in parts.items() if part.counts is not None}
    return Sample(sum(target.rows), figures, None if target.predicts_number else _confusion(stored.model))


def _kind(stored: Stored[Model]) -> _Kind:
    return next(each for each in _KINDS if stored.suits(each.takes))


def _figure(target: Task, part: Any) -> Figure:
    rows = target.total(part.counts)
    if not target.predicts_number:
        return Figure.share(part.counts[target.values.index(part.label)], rows)
    mean = part.counts[1] if rows else None
    return Figure.share(round(rows * (mean or 0)), rows) if target.values else Figure(rows, mean)


def _confusion(model: Model) -> Confusion | None:
    if not model.leaves or any(leaf.counts is None for leaf in model.leaves) or not any(model.target.rows):
        return None
    classes = model.target.values
    cells: Counter[tuple[Value, Value | None]] = Counter()
    for actual, rows in zip(classes, model.target.rows, strict=True):
        cells[actual, None] = rows
    for leaf in model.leaves:
        for actual, rows in zip(classes, leaf.counts or (), strict=True):
            if rows:
                cells[actual, leaf.label] += rows
                cells[actual, None] -= rows
    # The counts of an imported file may have been edited, and then not add up.
    return Confusion(classes, cells) if min(cells.values()) >= 0 else None
