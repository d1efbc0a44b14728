"""What a page needs from each kind of model, besides its template: its parts, its form and its training counts."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from inductdb.exporters.html.evidence import Confusion, Sample, Statistic
from inductdb.exporters.html.form import Form, discretization_form, first_match_form, scorecard_form
from inductdb.exporters.html.intervals import Bin, bins_of
from inductdb.models import Discretization, FirstMatch, Line, Model, Node, Scorecard, Stored, Task, Value

Parts = Mapping[int, Node | Line | Bin]  # by number


class _Kind(NamedTuple):
    model_class: type[Model]
    parts: Callable[[Any], Parts]
    form: Callable[[Stored[Any]], Form]


_KINDS = [
    _Kind(FirstMatch, lambda model: {leaf.number: leaf for leaf in model.leaves}, first_match_form),
    _Kind(Scorecard, lambda card: dict(enumerate(card.lines)), scorecard_form),
    _Kind(Discretization, bins_of, discretization_form),
]


def parts_of(stored: Stored[Model]) -> Parts:
    return _kind_of(stored).parts(stored.model)


def build_form(stored: Stored[Model]) -> Form:
    return _kind_of(stored).form(stored)


def sample_from_counts(stored: Stored[Model]) -> Sample:
    """Return how a model performs on its training rows, as far as its stored counts tell. No table is read."""
    target, parts = stored.model.target, parts_of(stored)
    statistics = {number: _part_statistic(target, part) for number, part in parts.items() if part.counts is not None}
    return Sample(
        sum(target.rows), statistics, None if target.predicts_number else _confusion_from_counts(stored.model)
    )


def _kind_of(stored: Stored[Model]) -> _Kind:
    return next(kind for kind in _KINDS if stored.is_kind(kind.model_class))


def _part_statistic(target: Task, part: Any) -> Statistic:
    """Return a part's accuracy, or the actual risk or mean among its training rows."""
    rows = target.total(part.counts)
    if not target.predicts_number:
        return Statistic.share(part.counts[target.values.index(part.label)], rows)
    mean = part.counts[1] if rows else None
    if target.values:  # a risk, so the mean is a proportion
        return Statistic.share(round(rows * (mean or 0)), rows)
    return Statistic(rows, mean)


def _confusion_from_counts(model: Model) -> Confusion | None:
    if not model.leaves or any(leaf.counts is None for leaf in model.leaves) or not any(model.target.rows):
        return None
    classes = model.target.values
    cells: Counter[tuple[Value, Value | None]] = Counter()
    # Every row starts as unanswered, and each leaf takes its rows from there.
    for actual, rows in zip(classes, model.target.rows, strict=True):
        cells[actual, None] = rows
    for leaf in model.leaves:
        for actual, rows in zip(classes, leaf.counts or (), strict=True):
            if rows:
                cells[actual, leaf.label] += rows
                cells[actual, None] -= rows
    # The counts of an imported file may have been edited, and then not add up.
    return Confusion(classes, cells) if min(cells.values()) >= 0 else None
