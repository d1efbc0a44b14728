"""Finding which conditions of a long list may hold for the same row, without comparing each pair in turn."""

from collections.abc import Iterable, Sequence

import numpy as np

from inductdb.models.attributes import Attribute
from inductdb.models.cells import cells_of
from inductdb.models.conditions import Condition

# A condition as the mask of the cells that pass, by the index of each tested term. An index hashes faster than a term.
Masks = dict[int, int]


class Overlaps:
    """An index over a list of conditions.

    cells
        The cells of each term.
    term_index
        The index of each term.
    everything
        The mask of all the cells of each term, by its index.
    masks
        The masks of each condition.
    """

    def __init__(self, conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> None:
        self.cells = cells_of(conditions, attributes)
        self.term_index = {term: index for index, term in enumerate(self.cells)}
        self.everything = [cells.everything for cells in self.cells.values()]
        self.masks: list[Masks] = [
            {self.term_index[test.term]: self.cells[test.term].mask(condition) for test in condition}
            for condition in conditions
        ]
        conditions_by_term: list[list[int]] = [[] for _ in self.cells]
        for index, masks in enumerate(self.masks):
            for term in masks:
                conditions_by_term[term].append(index)
        # For each term, the indexes of the n conditions that test it, and their sketches in shape (3, n).
        self._conditions_by_term = [np.array(indexes) for indexes in conditions_by_term]
        self._sketches = [
            np.array([_sketch(self.masks[index][term]) for index in indexes], dtype=np.uint64).T
            for term, indexes in enumerate(conditions_by_term)
        ]

    def before(self, index: int) -> list[int]:
        """Return the earlier conditions that share cells with this one on every term, and perhaps a few others."""
        may_overlap = np.ones(len(self.masks), dtype=np.bool_)
        for term, mask in self.masks[index].items():
            start, stop, word = map(np.uint64, _sketch(mask))
            starts, stops, words = self._sketches[term]
            may_overlap[self._conditions_by_term[term]] &= (starts < stop) & (start < stops) & (words & word > 0)
        return [int(earlier) for earlier in np.flatnonzero(may_overlap[:index])]


def _sketch(mask: int) -> tuple[int, int, int]:
    """Return three numbers that summarize a mask of any length.

    The first cell and the one after the last tell disjoint ranges apart. The OR of the mask's 64-bit words tells most
    disjoint sets apart.
    """
    words = np.frombuffer(mask.to_bytes(8 * (mask.bit_length() // 64 + 1), "little"), dtype="<u8")
    lowest_bit = mask & -mask
    return max(lowest_bit.bit_length() - 1, 0), mask.bit_length(), int(np.bitwise_or.reduce(words))
