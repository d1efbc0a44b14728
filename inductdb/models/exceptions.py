"""What each rule of an ordered list must except, so as to be true when read alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells, cells_of
from inductdb.models.conditions import Condition, Term, terms_of

Masks = dict[int, int]  # the cells that pass, by the place of each term tested
MOST_OVERLAPS = 250_000  # each may be a line of text, and is compared with the others of its rule
_MOST_TRIED = 50  # partners for an exception; one that finds none stands alone, and is as true


def exceptions_of(conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> Iterator[list[Condition]]:
    """For each condition, the earlier ones that share rows with it, less the tests that it implies itself."""
    cells = cells_of(conditions, attributes)
    places = {term: place for place, term in enumerate(cells)}
    masks: list[Masks] = [{} for _ in conditions]
    for own, condition in zip(masks, conditions, strict=True):
        for test in condition:
            place = places[test.term]
            own[place] = own.get(place, -1) & cells[test.term].mask((test,))
    overlaps = _overlaps(masks)
    for own, rivals in zip(masks, overlaps, strict=True):
        kept: list[Condition] = []
        taken: dict[int, Masks] = {}  # by those
        for rival in rivals:
            shared = own | {term: mask & own.get(term, mask) for term, mask in masks[rival].items()}
            if not any(_holds(taken[each], shared) for each in overlaps[rival] if each in taken):
                further = {term: shared[term] for term in masks[rival] if shared[term] != own.get(term)}
                kept.append(tuple(test for test in conditions[rival] if places[test.term] in further))
                taken[rival] = further
        yield _joined(kept, cells)


def _overlaps(masks: Sequence[Masks]) -> list[list[int]]:
    """For each condition, the places of the earlier ones that share rows with it."""
    # Most pairs are told apart by the first and last cells that they pass, for all conditions at once.
    ends = defaultdict(list)
    for place, own in enumerate(masks):
        for term, mask in own.items():
            ends[term].append((place, (mask & -mask).bit_length(), mask.bit_length()))
    spans = {term: np.array(rows).T for term, rows in ends.items()}
    is_possible = np.array([all(own.values()) for own in masks])
    overlaps, pairs = [], 0
    for place, own in enumerate(masks):
        is_near = is_possible & is_possible[place]
        for term, mask in own.items():
            others, first, last = spans[term]
            is_near[others[(first > mask.bit_length()) | (last < (mask & -mask).bit_length())]] = False
        near = np.flatnonzero(is_near[:place]).tolist()
        overlaps.append([each for each in near if _meet(own, masks[each])])
        if (pairs := pairs + len(overlaps[-1])) > MOST_OVERLAPS:
            raise Error(
                f"more than {MOST_OVERLAPS:,} pairs of these rules overlap, too many to list as exceptions; "
                "leave out the notation to get them in order"
            )
    return overlaps


def _joined(exceptions: list[Condition], cells: Mapping[Term, Cells]) -> list[Condition]:
    """Exceptions on one and the same term as one, where that is a set of values or an interval."""
    unions: dict[Term, dict[int, int]] = defaultdict(dict)  # the cells of each, by the place of its first exception
    joined: dict[int, Condition] = {}
    grown = set()
    for place, condition in enumerate(exceptions):
        if len(terms_of(condition)) == 1:
            own = cells[condition[0].term]
            mask, others = own.mask(condition), unions[own.term]
            tried = islice(others.items(), _MOST_TRIED)
            fitting = (each for each, other in tried if own.nominal or own.can_spell(mask | other))
            first = next(fitting, place)
            others[first] = others.get(first, 0) | mask
            if first != place:
                grown.add((own.term, first))
                continue
        joined[place] = condition
    joined |= {first: cells[term].condition(unions[term][first]) for term, first in grown}
    return list(joined.values())


def _meet(one: Masks, other: Masks) -> bool:
    return all(mask & one.get(term, mask) for term, mask in other.items())


def _holds(wider: Masks, narrower: Masks) -> bool:
    return all(term in narrower and not narrower[term] & ~mask for term, mask in wider.items())
