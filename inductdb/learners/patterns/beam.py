"""Beam search for the subgroups in which some excesses add up to most."""

from collections.abc import Iterable

import numpy as np

from inductdb.arrays import Words
from inductdb.learners.patterns import tuning
from inductdb.learners.patterns.scanning import Aim, Best, merit, scan
from inductdb.learners.patterns.space import Choice, Description, Space, without
from inductdb.work import Work


class Beam:
    def __init__(self, space: Space, aim: Aim, within: Words, width: int, work: Work) -> None:
        self._space, self._aim, self._within, self._width, self._work = space, aim, within, width, work
        attributes = len(space.table.sizes)
        self._sums = np.empty(len(space.ees.bitmaps.cumulative), dtype=np.complex128)
        self._best = Best(np.empty((attributes, 2)), np.zeros((attributes, 2, 2 + tuning.MAX_VALUES), dtype=np.int64))
        self._refinements: dict[Description, list[Description]] = {}
        self._merits: dict[Description, float] = {}

    def search(self) -> list[Description]:
        """The best of each length, polished."""
        found: list[Description] = []
        beam: list[Description] = [()]
        for _ in range(tuning.MAX_TESTS):
            beam = self._leading(each for parent in beam for each in self._refined(parent))
            found += beam
        return self._ranked(map(self._polished, found))

    def _ranked(self, descriptions: Iterable[Description]) -> list[Description]:
        return sorted(dict.fromkeys(descriptions), key=lambda each: -self._merits[each])

    def _leading(self, descriptions: Iterable[Description]) -> list[Description]:
        """The best, but only one of those that differ in nothing but thresholds and values."""
        shapes: dict[tuple[tuple[int, ...], ...], Description] = {}
        for description in self._ranked(descriptions):
            shapes.setdefault(tuple(choice[:2] for choice in description), description)
        return list(shapes.values())[: self._width]

    def _polished(self, description: Description) -> Description:
        """Drop or replace one test at a time while that helps, since each was chosen before the later ones."""
        while len(description) > 1:
            parents = [without(description, choice) for choice in description]
            neighbours = [each for parent in parents for each in (*self._refined(parent)[:1], parent)]
            best = max(neighbours, key=self._merits.__getitem__)
            if self._merits[best] <= self._merits[description]:
                break
            description = best
        return description

    def _refined(self, parent: Description) -> list[Description]:
        """The best descriptions that have one test more, best first."""
        if parent not in self._refinements:
            self._work.check()
            space, aim, (merits, forms) = self._space, self._aim, self._best
            total = scan(space.table, aim, space.rows(parent) & self._within, self._sums, self._best)
            charge = aim.thrift * sum(map(space.cost, parent))
            self._merits.setdefault(parent, merit(total, aim.prior) - charge)
            for choice in parent:  # only a range has room for a second test
                merits[
                    choice.attribute, slice(None) if space.table.nominal[choice.attribute] else choice.negated
                ] = -np.inf
            refined = self._refinements[parent] = []
            for place in np.argsort(-merits, axis=None, kind="stable")[: self._width].tolist():
                attribute, negated = divmod(place, 2)
                if (found := merits.item(place)) > -np.inf:
                    missing, count, *codes = forms[attribute, negated].tolist()
                    listed = tuple(sorted(codes[:count])) if space.table.nominal[attribute] else ()
                    refined.append(tuple(sorted([*parent, Choice(attribute, negated, missing, count, listed)])))
                    self._merits.setdefault(refined[-1], found - charge)
        return self._refinements[parent]
