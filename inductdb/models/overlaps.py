"""Which conditions of a long list may hold of the same row, found without comparing each pair in turn."""

from collections.abc import Iterable, Sequence

import numpy as np

from inductdb.models.attributes import Attribute
from inductdb.models.cells import cells_of
from inductdb.models.conditions import Condition

Masks = dict[int, int]  # the cells that pass, by the place of each term tested; places are quicker than terms


class Overlaps:
    def __init__(self, conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> None:
        self.cells = cells_of(conditions, attributes)
        self.places = {term: place for place, term in enumerate(self.cells)}
        self.everything = [each.everything for each in self.cells.values()]
        self.masks: list[Masks] = [
            {self.places[test.term]: self.cells[test.term].mask(each) for test in each} for each in conditions
        ]
        # For each term, the conditions that test it, and a sketch of each one's cells.
        testers: list[list[int]] = [[] for _ in self.cells]
        for place, masks in enumerate(self.masks):
            for term in masks:
                testers[term].append(place)
        self._testers = [np.array(each) for each in testers]
        self._sketches = [
            np.array([_sketch(self.masks[place][term]) for place in each], dtype=np.uint64).T
            for term, each in enumerate(testers)
        ]

    def before(self, place: int) -> list[int]:
        """The earlier conditions that share cells with this one on every term, and perhaps a few others."""
        may_meet = np.ones(len(self.masks), dtype=np.bool_)
        for term, mask in self.masks[place].items():
            first, end, folded = map(np.uint64, _sketch(mask))
            firsts, ends, foldeds = self._sketches[term]
            may_meet[self._testers[term]] &= (firsts < end) & (first < ends) & (foldeds & folded > 0)
        return [int(each) for each in np.flatnonzero(may_meet[:place])]


def _sketch(mask: int) -> tuple[int, int, int]:
    """Where some cells begin and end, which tells ranges apart; and they folded into a word, which tells sets apart."""
    words = np.frombuffer(mask.to_bytes(8 * (mask.bit_length() // 64 + 1), "little"), dtype="<u8")
    return max((mask & -mask).bit_length() - 1, 0), mask.bit_length(), int(np.bitwise_or.reduce(words))
