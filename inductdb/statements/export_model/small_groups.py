"""Withholds the statistics of a rule, a line or a bin that has so few rows that they would reveal a person's values."""

from dataclasses import replace
from typing import cast

from inductdb import limits
from inductdb.models import FirstMatch, Predictor, Scorecard, Stored, Task, condition_text
from inductdb.models.node import Counts
from inductdb.models.tasks.classification import WeightedRows
from inductdb.models.tasks.estimate import MeanCounts

_MAX_RESCALINGS = 100


def without_small_groups(stored: Stored[Predictor]) -> Stored[Predictor]:
    """Return a model with the same predictions, but without the mean or the total weight of a small group."""
    task = stored.model.target
    shared = replace(stored, model=stored.model.without_means_below(limits.GROUP_ROWS))
    if shared.is_kind(Scorecard):
        card = _without_revealing_bins(shared.as_kind(Scorecard).model, stored.as_kind(Scorecard).model)
        lines = tuple(replace(line, counts=_with_average_weight(line.counts, task)) for line in card.lines)
        return replace(shared, model=replace(card, lines=lines))
    model = shared.as_kind(FirstMatch).model
    root = model.root.map_nodes(lambda node: replace(node, counts=_with_average_weight(node.counts, task)))
    return replace(shared, model=replace(model, root=root))


def _without_revealing_bins(card: Scorecard, original: Scorecard) -> Scorecard:
    """Withhold the counts of the bins beside one whose mean is withheld, unless a line shows them anyway.

    The bins of a column make up all the rows, so the others and START would give that mean away by subtraction.
    """
    withheld = {text for text, *_ in original.bin_counts} - {text for text, *_ in card.bin_counts}
    columns = {bin_.columns for bin_ in card.bins if condition_text(bin_.tests) in withheld}
    of_lines = {line.tests for line in card.lines}
    revealing = {
        condition_text(bin_.tests) for bin_ in card.bins if bin_.columns in columns and bin_.tests not in of_lines
    }
    return replace(card, bin_counts=tuple(counts for counts in card.bin_counts if counts[0] not in revealing))


def _with_average_weight(counts: Counts | None, task: Task) -> Counts | None:
    """Return a small group's counts as if its rows together had the weight and the exposure of average rows."""
    if not counts or not task.role_columns or not 0 < task.total(counts) < limits.GROUP_ROWS:
        return counts
    if not isinstance(counts, WeightedRows):
        return cast(MeanCounts, counts)._replace(size=float(task.total(counts)))
    # The shares are the confidence of PREDICT, so the total is nudged until rounding leaves them exactly as they are.
    shares = [weight / sum(counts.weights) for weight in counts.weights]
    for step in range(_MAX_RESCALINGS):
        weights = [share * sum(counts) * (1 + step * 1e-9) for share in shares]
        if [weight / sum(weights) for weight in weights] == shares:
            break
    return WeightedRows(counts, weights)
