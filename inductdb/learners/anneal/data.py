"""What a chain reads and never changes: the indexed rows, the penalties and the constraints."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb import limits
from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.bitmaps import Bitmaps, build_bitmaps
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.jit import by_reference
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import Bands
from inductdb.learners.options import AnnealOptions
from inductdb.search.losses import LOSSES, Loss
from inductdb.search.min_rows import min_rows_needed

_MIN_RULE_PENALTY = 1e-6  # never 0, because a score of 0 marks a rule that takes no row

# Facts about an attribute. `trend` is 1 or -1 under MONOTONE. A range of an ordered ENUM is printed as a list of
# values.
_FACTS = np.dtype(
    [("trend", np.int8), ("has_rare_bin", np.bool_), ("has_missing", np.bool_), ("is_ordered_enum", np.bool_)]
)


@by_reference
class ChainData(NamedTuple):
    """The labels of the index are either the real classes, or the bands of a numeric target."""

    bitmaps: Bitmaps
    binned: NDArray[np.uint16]  # (n_attributes, 64 * n_words): the bins of the row that each bit stands for
    nominal: Mask  # (n_attributes,)
    facts: NDArray[np.void]  # (n_attributes,), of the type _FACTS
    class_counts: Ints  # (n_labels,)
    weights: Floats  # (n_labels,): what one row counts for in the loss
    source_rows: Floats  # (n_labels,): the rows of the source that one row represents
    uses_bands: bool

    # The loss of real classes
    n_predicted_classes: int  # only the ELSE may predict a later class
    class_lengths: Floats  # by number of rows: the two parts of the code length of a rule's classes under a
    total_lengths: Floats  # Dirichlet-multinomial distribution, which is total_lengths[n] - sum(class_lengths[n_class])

    # The loss of bands
    loss: int  # its index in LOSSES
    min_mean: float  # the range of that loss's predictions
    max_mean: float
    gain_margin: float  # how far from those ends a rule's mean is held when a row's gain is estimated
    band_means: Floats  # (n_labels,)
    band_constants: Floats  # (n_labels,): the part of a row's loss that does not depend on the prediction
    counts_errors: bool  # whether the means are probabilities from which a class is predicted, so that errors matter

    # The penalties
    log_factorials: Floats  # (most bins of an attribute + 1,)
    attribute_length: float  # the description length of a test's attribute
    list_factor: float  # multiplies the length of each listed value after the first
    penalty_weight: float  # the penalty for a nat of a test's description length
    rule_penalty: float

    # The constraints and the search
    min_rows: float  # the fewest source rows that a rule may take
    max_values: int  # the most values that a test may list
    has_trends: bool
    words_sampled: int  # about this many words of each label are read when a test is chosen
    start_temperature: float


def class_data(ees: Ees, binned: Ints, labels: Ints, options: AnnealOptions) -> ChainData:
    """Return the data for learning classes. The rows are those of the index, perhaps followed by synthetic ones."""
    dataset = ees.dataset
    data = _data_without_loss(ees, binned, labels, len(dataset.class_counts), options)
    total_weight = _total_weight(dataset, len(labels))
    return data._replace(
        weights=dataset.class_weights * (total_weight / (dataset.class_weights * data.class_counts).sum()),
        source_rows=dataset.sampling_factors * (len(dataset) / len(labels)),
        class_lengths=_log_rising_factorials(1 / np.count_nonzero(data.class_counts), total_weight + 2),
        total_lengths=_log_rising_factorials(1, total_weight + 2),
    )


def band_data(ees: Ees, bands: Bands, loss: Loss, loss_scale: float, options: AnnealOptions) -> ChainData:
    """Return the data for learning means. The loss is scaled, so that the penalties and temperatures need not be."""
    data = _data_without_loss(ees, ees.binned, bands.labels, len(bands.means), options)
    return data._replace(
        weights=bands.weights * loss_scale,
        source_rows=ees.dataset.sampling_factors[bands.strata],
        uses_bands=True,
        loss=LOSSES.index(loss),
        min_mean=loss.mean_range[0],
        max_mean=loss.mean_range[1],
        gain_margin=_gain_margin(bands, loss),
        band_means=bands.means,
        band_constants=loss.constant_term(bands.means),
        rule_penalty=_MIN_RULE_PENALTY,
        attribute_length=data.attribute_length + tuning.CONDITION_NATS,
        words_sampled=max(tuning.BAND_WORDS_FACTOR * data.words_sampled // len(bands.means), 1),
        start_temperature=tuning.BAND_START_TEMPERATURE,
    )


def _gain_margin(bands: Bands, loss: Loss) -> float:
    mean = float(np.average(bands.means, weights=bands.weights * np.bincount(bands.labels)))
    return min(tuning.GAIN_MARGIN, tuning.GAIN_MARGIN_SHARE * min(mean - loss.mean_range[0], loss.mean_range[1] - mean))


def _data_without_loss(ees: Ees, binned: Ints, labels: Ints, n_labels: int, options: AnnealOptions) -> ChainData:
    dataset, bitmaps, row_bits = ees.dataset, ees.bitmaps, ees.row_bits
    if labels is not dataset.labels:
        bitmaps, row_bits = build_bitmaps(binned, ees.n_bins, labels, n_labels)
    binned_by_bit = np.zeros((len(binned), 64 * len(bitmaps.all_rows)), dtype=np.uint16)
    binned_by_bit[:, row_bits] = binned
    facts = [
        (attribute.trend, bins.has_rare_bin, has_missing, attribute.is_ranked and bool(attribute.declared_order))
        for attribute, bins, has_missing in zip(dataset.attributes, ees.bins, ees.has_missing, strict=True)
    ]
    penalty_weight, unset = options.simplicity * tuning.PENALTY_WEIGHT, np.empty(0)
    heating = max(len(dataset) / tuning.HEATING_ROWS, 1) ** tuning.HEATING_EXPONENT
    return ChainData(
        bitmaps=bitmaps,
        binned=binned_by_bit,
        nominal=ees.nominal,
        facts=np.array(facts, dtype=_FACTS),
        class_counts=np.bincount(labels, minlength=n_labels),
        weights=unset,
        source_rows=unset,
        uses_bands=False,
        n_predicted_classes=n_labels - dataset.has_other_class,
        class_lengths=unset,
        total_lengths=unset,
        loss=0,
        min_mean=0.0,
        max_mean=0.0,
        gain_margin=0.0,
        band_means=unset,
        band_constants=unset,
        counts_errors=False,
        log_factorials=_log_rising_factorials(1, ees.n_bins.max()),
        attribute_length=math.log(len(binned)),
        list_factor=1.0,
        penalty_weight=penalty_weight,
        rule_penalty=tuning.RULE_NATS * penalty_weight + _MIN_RULE_PENALTY,
        min_rows=min_rows_needed(dataset, options.min_rows),
        max_values=options.max_values or limits.NOMINAL_VALUES,
        has_trends=any(attribute.trend for attribute in dataset.attributes),
        words_sampled=max(tuning.MIN_WORDS_SAMPLED, math.isqrt(len(bitmaps.all_rows))),
        start_temperature=tuning.START_TEMPERATURE * heating,
    )


def _total_weight(real: Dataset, n_rows: int) -> int:
    """Return what the real rows and any synthetic ones count for together.

    Weights add no evidence, so the real rows count for their effective sample size (Kish). Otherwise the search would
    fit the noise in heavy rows. Synthetic rows add their share of all rows to that, so they can at most double it.
    """
    effective_rows = len(real) ** 2 / (real.class_weights**2 * real.class_counts).sum()
    return int(round(effective_rows) * (2 - len(real) / n_rows))


def _log_rising_factorials(start: float, count: int) -> Floats:
    """Return the logarithms of 1, start, start * (start + 1), and so on, up to `count` factors."""
    return np.append(0.0, np.log(start + np.arange(count)).cumsum())
