"""The EES's kernels.

Node `first[a] + k` is the bitmap of the rows whose code for attribute `a` is below k. So the rows with
codes in [i, j) are the XOR of two nodes, whatever the width of the range.

A rule is a list of spans, each a pair of nodes. A rising pair keeps its range, and a falling pair removes
it, which makes a set of values out of one kept range and its holes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Ints, Words
from inductdb.ees.jit import ALL, ZERO, bit, inlined, kernel, popcount
from inductdb.ees.references import by_reference


@by_reference
class Bitmaps(NamedTuple):
    nodes: Words
    first: Ints  # each attribute's first node
    sizes: Ints  # each attribute's number of codes; one more code stands for a missing value
    rows: Words  # the bits that stand for rows
    class_start: Ints  # each class has whole words of its own, so that counting it needs no mask


@kernel
def fill_nodes(index: Bitmaps, codes: NDArray[np.int32], row_bits: Ints) -> None:
    for attribute in range(len(index.sizes)):
        first = index.first[attribute]
        for row in range(len(row_bits)):
            index.nodes[first + codes[attribute, row] + 1, row_bits[row] >> 6] |= bit(row_bits[row] & 63)
        for node in range(first + 1, first + index.sizes[attribute] + 2):
            before, current = index.nodes[node - 1], index.nodes[node]
            for word in range(len(current)):
                current[word] |= before[word]


@inlined
def cover(index: Bitmaps, spans: Ints, within: Words, covered: Words) -> bool:
    """Put in `covered` the rows of `within` that pass all spans. False as soon as none is left."""
    for word in range(len(covered)):
        covered[word] = within[word]
    for span in range(len(spans)):
        one, other = index.nodes[spans[span, 0]], index.nodes[spans[span, 1]]
        flip = ALL if spans[span, 0] > spans[span, 1] else ZERO
        left = ZERO
        for word in range(len(covered)):
            covered[word] &= one[word] ^ other[word] ^ flip
            left |= covered[word]
        if left == ZERO:
            return False
    return True


@inlined
def count_class(index: Bitmaps, bitmap: Words, label: int) -> int:
    words = bitmap[index.class_start[label] : index.class_start[label + 1]]
    total = 0
    for word in range(len(words)):
        total += popcount(words[word])
    return total


@kernel
def count_rules(index: Bitmaps, spans: Ints, rule_start: Ints, covered: Words, counts: Ints) -> None:
    """Fill `counts[rule, class]`, which starts at zero, with the rows that each rule covers."""
    for rule in range(len(counts)):
        if cover(index, spans[rule_start[rule] : rule_start[rule + 1]], index.rows, covered):
            for label in range(counts.shape[1]):
                counts[rule, label] = count_class(index, covered, label)
