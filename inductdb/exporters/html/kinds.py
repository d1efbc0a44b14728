"""What a page needs from each kind of model, besides its template: its parts, its form and its training counts."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from inductdb.exporters.bin_tables import table_rows
from inductdb.exporters.html.evidence import Confusion, Sample, Statistic, Tally
from inductdb.exporters.html.form import Form, discretization_form, first_match_form, scorecard_form
from inductdb.exporters.html.intervals import Bin, bins_of
from inductdb.models import Discretization, FirstMatch, Line, Model, Node, Scorecard, Stored, Task
from inductdb.models.group_profiles import GroupProfile
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import Value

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
    is_weighted = target.weight_column is not None
    if not target.is_observed:
        profiles = _group_sizes(target) if len(statistics) == len(parts) else []  # an edit may not have been counted
        return Sample(sum(target.rows), statistics, profiles=profiles, is_weighted=is_weighted)
    confusion = None if target.predicts_number else _confusion_from_counts(stored.model)
    bins = _bins_from_counts(stored.as_kind(Scorecard).model) if stored.is_kind(Scorecard) else {}
    return Sample(sum(target.rows), statistics, confusion, bins=bins, is_weighted=is_weighted)


def _group_sizes(target: Task) -> list[GroupProfile]:
    weights = by_weight(target.training_counts)
    groups = zip(target.values, target.rows, weights, strict=True)
    return [GroupProfile(label, rows, weight / sum(weights), []) for label, rows, weight in groups if rows]


def _bins_from_counts(card: Scorecard) -> dict[int, Statistic]:
    _, *rows = table_rows(card)
    return {
        index: _mean_statistic(card.target, row.rows, row.actual)
        for index, row in enumerate(rows)
        if row.rows is not None
    }


def _kind_of(stored: Stored[Model]) -> _Kind:
    return next(kind for kind in _KINDS if stored.is_kind(kind.model_class))


def _part_statistic(target: Task, part: Any) -> Statistic:
    """Return a part's accuracy, or the actual risk or mean among its training rows."""
    rows = target.total(part.counts)
    if not target.predicts_number:
        weights = by_weight(part.counts)
        return Statistic.weighted_share(weights[target.values.index(part.label)], _tally(target, rows, sum(weights)))
    return _mean_statistic(target, rows, part.counts[1] if rows else None)


def _mean_statistic(target: Task, rows: int, mean: float | None) -> Statistic:
    if target.values and not target.role_columns:  # the mean is a plain proportion, so the counts give its interval
        return Statistic.share(round(rows * (mean or 0)), rows)
    return Statistic(rows, mean)


def _tally(target: Task, rows: int, weight: float) -> Tally:
    """The stored counts lack the squares of the weights, so a weighted share gets no interval from them."""
    return Tally(rows, weight, 0.0 if target.weight_column else rows)


def _confusion_from_counts(model: Model) -> Confusion | None:
    target = model.target
    if not model.leaves or any(leaf.counts is None for leaf in model.leaves) or not any(target.rows):
        return None
    terms: dict[tuple[Value, Value | None], list[Tally]] = defaultdict(list)
    # Every row starts as unanswered, and each leaf takes its rows from there.
    for actual, rows, weight in zip(target.values, target.rows, by_weight(target.training_counts), strict=True):
        terms[actual, None].append(_tally(target, rows, weight))
    for leaf in model.leaves:
        counts = leaf.counts or ()
        for actual, rows, weight in zip(target.values, counts, by_weight(counts), strict=True):
            if rows:
                terms[actual, leaf.label].append(_tally(target, rows, weight))
                terms[actual, None].append(_tally(target, -rows, -weight))
    cells = {pair: Tally.total(tallies) for pair, tallies in terms.items()}
    # The counts of an imported file may have been edited, and then not add up.
    return Confusion(target.values, cells) if all(cell.rows >= 0 for cell in cells.values()) else None
