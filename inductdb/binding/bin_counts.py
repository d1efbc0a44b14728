"""Counts the bins of a scorecard that was stored without their counts, as by an older release."""

from dataclasses import replace
from typing import TypeVar, cast

from inductdb.binding.context import Context
from inductdb.binding.counting import recount, rows_to_count_if_usable
from inductdb.binding.recorded_sources import find_training_source
from inductdb.models import Model, Scorecard, Stored, condition_text

M = TypeVar("M", bound=Model)


def ensure_bin_counts(stored: Stored[M], context: Context) -> Stored[M]:
    """Return a scorecard with all its bins counted, if some are not and the training rows can still be found."""
    if not stored.is_kind(Scorecard):
        return stored
    stored_card = stored.as_kind(Scorecard)
    card = stored_card.model
    counted_bins = {text for text, *_ in card.bin_counts}
    if card.lines[0].counts and all(condition_text(bin_.tests) in counted_bins for bin_ in card.bins):
        return stored
    source = find_training_source(stored, context)
    rows = source and rows_to_count_if_usable(stored_card, source, context)
    return replace(stored, model=cast(M, recount(card, rows, context))) if rows else stored
