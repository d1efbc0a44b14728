"""AQ's star: the rules that cover one seed row, specialised against the rows of other classes.

The EES's bitmaps serve here as Python integers, since a star takes few steps on each.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import and_
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from inductdb.ees.index import Cuts, Ees, bitmap_of
from inductdb.learners.selectors import Selector
from inductdb.models import Term


class Limit(NamedTuple):
    """One step of specialisation, with the rows that it lets through."""

    attribute: int
    kind: Literal["above", "upto", "only", "except", "missing", "present"]
    value: float
    rows: int


class Complex(NamedTuple):
    limits: tuple[Limit, ...]
    rows: int

    @property
    def conditions(self) -> int:
        return len({limit.attribute for limit in self.limits})


class Space:
    """The examples as sets of rows, and the limits that tell rows apart."""

    def __init__(self, ees: Ees, cuts: Cuts, seed: int) -> None:
        self.ees, self.examples = ees, ees.examples
        self._exact = [attribute.name not in cuts for attribute in self.examples.attributes]
        self._nodes = [int.from_bytes(node.tobytes(), "little") for node in ees.bitmaps.nodes]
        self._first: list[int] = ees.bitmaps.first.tolist()
        self._draw = Random(seed).random
        self.everything = self.rows_at(np.arange(len(self.examples)))

    def rows_at(self, places: np.ndarray) -> int:
        return int.from_bytes(bitmap_of(self.ees.slots[places], self.ees.words).tobytes(), "little")

    def pick(self, rows: int) -> int:
        """The place of one of some rows, at random."""
        skipped = int(self._draw() * rows.bit_length())
        rest = rows >> skipped
        return int(self.ees.slots.searchsorted(skipped + (rest & -rest).bit_length() - 1))

    def only(self, place: int) -> int:
        return 1 << int(self.ees.slots[place])

    def complex(self, limits: Iterable[Limit]) -> Complex:
        limits = tuple(limits)
        return Complex(limits, reduce(and_, (limit.rows for limit in limits), self.everything))

    def _coded(self, attribute: int, start: int, stop: int) -> int:
        return self._nodes[self._first[attribute] + start] ^ self._nodes[self._first[attribute] + stop]

    def bound(self, attribute: int, kind: Literal["above", "upto"], code: int) -> Limit:
        """The limit at the upper edge of a code."""
        coding = self.ees.codings[attribute]
        assert coding.edges is not None
        span = (0, code + 1) if kind == "upto" else (code + 1, coding.size)
        return Limit(attribute, kind, coding.edges[code], self._coded(attribute, *span))

    def against(self, seed: int, other: int) -> Iterator[Limit]:
        """Extension-against: for each attribute, limits that keep the seed and turn another row away."""
        codes, values = (self.ees.codes[:, [seed, other]].tolist(), self.examples.values[:, [seed, other]].tolist())
        for attribute, ((own, its), (value, its_value)) in enumerate(zip(codes, values, strict=True)):
            size = self.ees.codings[attribute].size
            if own == its:
                if self._exact[attribute] and abs(value - its_value) > 0:  # one code may hold many values
                    yield self._between(attribute, value, its_value)
            elif own == size:
                yield Limit(attribute, "missing", 0, self._coded(attribute, size, size + 1))
            elif self.ees.nominal[attribute]:
                yield Limit(attribute, "only", value, self._coded(attribute, own, own + 1))
                others = self._coded(attribute, 0, size) & ~self._coded(attribute, its, its + 1)
                yield Limit(attribute, "present" if its == size else "except", its_value, others)
            elif its == size:
                yield Limit(attribute, "present", 0, self._coded(attribute, 0, size))
            else:
                yield self.bound(attribute, "upto" if own < its else "above", (own + its - 1) // 2)

    def _between(self, attribute: int, kept: float, refused: float) -> Limit:
        values = self.examples.values[attribute]
        if kept < refused:
            return Limit(attribute, "upto", kept, self.rows_at(values <= kept))
        return Limit(attribute, "above", refused, self.rows_at(values > refused))

    def selectors(self, found: Complex) -> list[Selector]:
        selectors: dict[int, Selector] = {}
        for place, kind, value, _ in sorted(found.limits):
            attribute = self.examples.attributes[place]
            legal = np.arange(len(attribute.values))
            each = selectors.get(
                place, Selector(Term.of(attribute.name), allowed=legal >= 0 if attribute.nominal else None)
            )
            if each.allowed is not None:
                allowed = {"only": legal == value, "except": legal != value}.get(kind, kind == "present")
                each = replace(each, allowed=each.allowed & allowed)
            elif kind in ("above", "missing"):
                each = replace(each, low=value if kind == "above" else np.inf)
            elif kind == "upto" and each.high is None:
                each = replace(each, high=value)
            selectors[place] = replace(each, missing=kind == "missing")
        return list(selectors.values())
