"""Warnings that a user should read before trusting a newly learned model."""

from collections.abc import Iterator

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.evaluation.attribute_strength import leak_reason, strength
from inductdb.learners.registry import Learner
from inductdb.models import Predictor
from inductdb.search.response import with_extreme_row_capped
from inductdb.sql_text import identifier, literal
from inductdb.wording import listed

_FEW_NEGATIVE_ROWS = 0.005  # as a share of the rows
_LEAK_SAMPLE_ROWS = 10_000  # a leak is so strong that these show it


def model_warnings(model: Predictor, learner: Learner[Predictor], dataset: Dataset) -> Iterator[str]:
    """Yield warnings of an empty model, classes that are never predicted, target leakage, and tests of dates."""
    if not model.conditions:
        yield f"no pattern in the rows is stronger than chance, so every row gets the same {model.target.answer_noun}"
    if not model.target.predicts_number:
        yield from _unpredicted_class_warnings(model, learner)
    if not learner.method.model_type.gives_classes:
        yield from _capped_row_warnings(dataset)
        if not learner.setting("form"):
            yield from _few_negative_rows_warnings(dataset)
    sample = dataset.sample(np.arange(len(dataset)), _LEAK_SAMPLE_ROWS, 0)
    for name in model.inputs:
        index = sample.attribute_index[name]
        if reason := leak_reason(sample, index, strength(sample, index)):
            column = identifier(name)
            yield f"{column} may leak the target: {reason}; if it is known only afterwards, IGNORE ({column})"
    if dates := [identifier(name) for name, attribute in model.inputs.items() if attribute.domain.has_date]:
        if dataset.durations is None:
            yield (
                f"the model tests the date in {listed(dates)}, and new rows may lie beyond all that it has seen; "
                "IGNORE it, or learn from its month, its weekday or an age"
            )
        else:
            yield (
                f"the model tests the date in {listed(dates)}, which may leak the target: a date on which watching "
                "began or ended says how long it lasted; IGNORE it"
            )


def _capped_row_warnings(dataset: Dataset) -> Iterator[str]:
    capped = with_extreme_row_capped(dataset)
    if capped is not dataset:
        actual, counted = (
            rows.estimate.round_estimate(rows.estimate.mean_of(rows.observations)) for rows in (dataset, capped)
        )
        yield (
            f"one row is so much of the total {identifier(dataset.target.name)} that it would move every prediction, "
            f"so it is cut down to the size of the next; "
            f"the card's mean is {literal(counted)}, and the rows' is {literal(actual)}"
        )


def _few_negative_rows_warnings(dataset: Dataset) -> Iterator[str]:
    if not dataset.is_never_negative and np.mean(dataset.y < 0) < _FEW_NEGATIVE_ROWS:
        yield (
            f"{identifier(dataset.target.name)} is negative in a few rows, so the card can neither multiply nor have a "
            "floor; if those are refunds or errors, leave them out in a query"
        )


def _unpredicted_class_warnings(model: Predictor, learner: Learner[Predictor]) -> Iterator[str]:
    target = model.target
    if unpredicted := [label for label in target.values if label not in model.answers.values()]:
        rarest = min(unpredicted, key=lambda label: target.rows[target.values.index(label)])
        weights_hint = "" if learner.setting("weights") else ", and weights = balanced favours rare classes"
        yield (
            f"{listed(map(literal, unpredicted))} {'is' if len(unpredicted) == 1 else 'are'} never predicted; "
            f"RISK {literal(rarest)} ranks the rows by how likely it is{weights_hint}"
        )
