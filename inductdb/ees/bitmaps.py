"""The bitmaps of the index, and the kernels that combine them.

For each attribute and each k, the index holds the bitmap of the rows whose bin is below k. The rows in the bins from
i up to but not including j are then the XOR of two bitmaps, however wide that range is.

Kernels take a conjunction of tests as a list of spans. A span is a pair of indexes into `Bitmaps.cumulative`. If the
first is the lower, the span keeps the rows in its range, and otherwise it removes them. Any set of bins is thus one
kept range, followed by a removed range for each gap in the set.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Ints, Mask, Words
from inductdb.jit import ALL, ZERO, bit, by_reference, inlined, kernel, popcount


@by_reference
class Bitmaps(NamedTuple):
    """Each class has whole words of its own, so that its rows can be counted without a mask."""

    cumulative: Words  # (sum(n_bins + 2), n_words): entry offsets[a] + k has the rows whose bin of attribute a is < k
    offsets: Ints  # (n_attributes,): where each attribute's entries of `cumulative` begin
    n_bins: Ints  # (n_attributes,): not counting the bin of missing values, which comes last
    all_rows: Words  # (n_words,): the bits that stand for rows; the others pad each class to whole words
    class_start: Ints  # (n_classes + 1,): the first word of each class, and then n_words


def build_bitmaps(binned: Ints, n_bins: Ints, labels: Ints, n_classes: int) -> tuple[Bitmaps, Ints]:
    """Return the bitmaps of some binned rows, of shape (n_attributes, n_rows), and the bit that stands for each row."""
    counts = np.bincount(labels, minlength=n_classes)
    class_start = np.append(0, np.cumsum((counts + 63) // 64))
    padding_before_class = 64 * class_start[:-1] - (np.cumsum(counts) - counts)
    row_bits = np.empty(len(labels), dtype=np.int64)
    row_bits[labels.argsort(kind="stable")] = np.arange(len(labels)) + np.repeat(padding_before_class, counts)
    return bitmaps_in_layout(binned, n_bins, row_bits, class_start), row_bits


def bitmaps_in_layout(binned: Ints, n_bins: Ints, row_bits: Ints, class_start: Ints) -> Bitmaps:
    """Return the bitmaps of some binned rows, given the bit of each row and the first word of each class."""
    n_words, entries = int(class_start[-1]), n_bins + 2
    cumulative = np.zeros((int(entries.sum()), n_words), dtype=np.uint64)
    bitmaps = Bitmaps(cumulative, np.cumsum(entries) - entries, n_bins, bitmap_of(row_bits, n_words), class_start)
    _fill_cumulative(bitmaps, binned.astype(np.int32, copy=False), row_bits)
    return bitmaps


def pack(mask: Mask) -> Words:
    """Return a mask as a bitmap, in which bit k stands for element k."""
    padded = np.append(mask, np.zeros(-len(mask) % 64, dtype=np.bool_))
    return np.packbits(padded, bitorder="little").view(np.uint64)


def unpack(bitmap: Words, length: int | None = None) -> Mask:
    """Return the first `length` bits of a bitmap, or all of them, as a mask."""
    return np.unpackbits(bitmap.view(np.uint8), count=length, bitorder="little").view(np.bool_)


def bitmap_of(set_bits: Ints, n_words: int) -> Words:
    mask = np.zeros(64 * n_words, dtype=np.bool_)
    mask[set_bits] = True
    return pack(mask)


def count_bits(bitmap: Words) -> int:
    return int(np.bitwise_count(bitmap).sum())


@kernel
def _fill_cumulative(bitmaps: Bitmaps, binned: NDArray[np.int32], row_bits: Ints) -> None:
    """Fill `bitmaps.cumulative`, which starts as zeros. `binned` has shape (n_attributes, n_rows)."""
    for attribute in range(len(bitmaps.n_bins)):
        offset = bitmaps.offsets[attribute]
        for row in range(len(row_bits)):
            word, position = row_bits[row] >> 6, row_bits[row] & 63
            bitmaps.cumulative[offset + binned[attribute, row] + 1, word] |= bit(position)
        for entry in range(offset + 1, offset + bitmaps.n_bins[attribute] + 2):
            previous, current = bitmaps.cumulative[entry - 1], bitmaps.cumulative[entry]
            for word in range(len(current)):
                current[word] |= previous[word]


@inlined
def cover(bitmaps: Bitmaps, spans: Ints, within: Words, covered: Words) -> bool:
    """Write to `covered` the rows of `within` that pass all the spans, and return whether any is left.

    `spans` has shape (n_spans, 2), and both bitmaps have shape (n_words,).
    """
    for word in range(len(covered)):
        covered[word] = within[word]
    for span in range(len(spans)):
        first, second = bitmaps.cumulative[spans[span, 0]], bitmaps.cumulative[spans[span, 1]]
        inversion = ALL if spans[span, 0] > spans[span, 1] else ZERO
        remaining = ZERO
        for word in range(len(covered)):
            covered[word] &= first[word] ^ second[word] ^ inversion
            remaining |= covered[word]
        if remaining == ZERO:
            return False
    return True


@inlined
def count_class(bitmaps: Bitmaps, rows: Words, label: int) -> int:
    """Count the rows of one class in a bitmap."""
    words = rows[bitmaps.class_start[label] : bitmaps.class_start[label + 1]]
    total = 0
    for word in range(len(words)):
        total += popcount(words[word])
    return total
