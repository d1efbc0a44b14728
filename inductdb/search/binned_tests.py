"""A test as the searches hold it: an attribute, and the set of its bins that pass."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from inductdb.arrays import Ints, Mask, Words
from inductdb.ees.binning import ABSENT
from inductdb.ees.bitmaps import Bitmaps, cover
from inductdb.ees.index import Ees
from inductdb.jit import kernel
from inductdb.models import Condition, Term
from inductdb.search.selectors import Selector


class BinnedTest(NamedTuple):
    """Bit k of `bins` is set if the rows in bin k pass. The bins that pass are a range if the attribute is ordered.

    The bit after the last bin stands for missing values. `bins` is a Python integer, so it can be of any length.
    """

    attribute: int
    bins: int

    @classmethod
    def from_mask(cls, attribute: int, passes: Mask) -> Self:
        return cls(int(attribute), int.from_bytes(np.packbits(passes, bitorder="little").tobytes(), "little"))


Conjunction = tuple[BinnedTest, ...]  # sorted; a row must pass all of them


def bin_mask(ees: Ees, test: BinnedTest) -> Mask:
    """Return whether each bin passes a test. The last element stands for missing values."""
    length = ees.bins[test.attribute].n_bins + 1
    as_bytes = np.frombuffer(test.bins.to_bytes((length + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(as_bytes, count=length, bitorder="little").view(np.bool_)


def passing_rows(ees: Ees, test: BinnedTest) -> Mask:
    rows: Mask = bin_mask(ees, test).take(ees.binned[test.attribute])
    return rows


def passes_missing(ees: Ees, test: BinnedTest) -> bool:
    return bool(test.bins >> ees.bins[test.attribute].n_bins)


def value_bins(ees: Ees, test: BinnedTest) -> int:
    """Return the bits of the bins that pass, without that of missing values."""
    return test.bins & ((1 << ees.bins[test.attribute].n_bins) - 1)


def bin_range(ees: Ees, test: BinnedTest) -> tuple[int, int]:
    """Return the first bin that passes and the one after the last. Both are 0 if only missing values pass."""
    bins = value_bins(ees, test)
    lowest_bit = bins & -bins
    return max(lowest_bit.bit_length() - 1, 0), bins.bit_length()


def is_negated(ees: Ees, test: BinnedTest) -> bool:
    """Whether a nominal test is written with NOT IN: because rare values pass it, or because that list is shorter."""
    bins = ees.bins[test.attribute]
    if bins.has_rare_bin:
        return bool(test.bins & 1)
    return 2 * value_bins(ees, test).bit_count() > bins.n_bins


def to_selector(ees: Ees, test: BinnedTest) -> Selector:
    """Return the test in terms of the attribute's values."""
    bins, term = ees.bins[test.attribute], Term.of(ees.dataset.attributes[test.attribute].name)
    missing = passes_missing(ees, test)
    if bins.category_bins is not None:
        allowed = bin_mask(ees, test)[bins.category_bins] & (bins.category_bins != ABSENT)
        return Selector(term, allowed=allowed, missing=missing)
    assert bins.thresholds is not None
    start, stop = bin_range(ees, test)
    if start == stop:
        return Selector(term, low=np.inf, missing=missing)
    low = bins.thresholds[start - 1] if start > 0 else None
    high = bins.thresholds[stop - 1] if stop < bins.n_bins else None
    return Selector(term, low, high, missing=missing)


def to_condition(ees: Ees, test: BinnedTest, *, negated: bool | None = None) -> Condition:
    """Return the test as people read it. Unless `negated` is given, `is_negated` chooses between IN and NOT IN."""
    selector, category_bins = to_selector(ees, test), ees.bins[test.attribute].category_bins
    attribute = ees.dataset.attributes[test.attribute]
    if category_bins is None:
        return selector.as_range(attribute)
    negated = is_negated(ees, test) if negated is None else negated
    return selector.as_list(attribute, negated=negated, among=category_bins != ABSENT)


def covers(bitmaps: Bitmaps, conjunctions: Sequence[Conjunction]) -> Words:
    """Return the bitmap of the rows that pass each conjunction, in shape (n_conjunctions, n_words)."""
    spans: list[int] = []
    starts = [0]
    for conjunction in conjunctions:
        for attribute, bins in conjunction:
            spans += _spans(bitmaps.offsets.item(attribute), bins)
        starts.append(len(spans) // 2)
    covered = np.empty((len(conjunctions), len(bitmaps.all_rows)), dtype=np.uint64)
    _fill_covers(bitmaps, np.array(spans, dtype=np.int64).reshape(-1, 2), np.array(starts), covered)
    return covered


@lru_cache(maxsize=20_000)
def _spans(offset: int, bins: int) -> tuple[int, ...]:
    """Return a set of bins as flattened spans (see ees/bitmaps.py): the range that holds them, and then its gaps."""
    changes = bins ^ (bins << 1)  # a bit wherever a run of passing bins begins or ends
    ends = []
    while changes:
        ends.append(offset + (changes & -changes).bit_length() - 1)
        changes &= changes - 1
    if not ends:
        return offset, offset
    spans = [ends[0], ends[-1]]
    for gap_start, gap_stop in zip(ends[1:-1:2], ends[2::2], strict=True):
        spans += gap_stop, gap_start
    return tuple(spans)


@kernel
def _fill_covers(bitmaps: Bitmaps, spans: Ints, starts: Ints, covered: Words) -> None:
    """Conjunction k has the spans from starts[k] up to starts[k + 1]. `covered` has shape (n_conjunctions, n_words)."""
    for conjunction in range(len(covered)):
        cover(bitmaps, spans[starts[conjunction] : starts[conjunction + 1]], bitmaps.all_rows, covered[conjunction])
