"""What each rule of an ordered list must except, so as to be true when read alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells
from inductdb.models.conditions import Condition, Term, terms_of
from inductdb.models.overlaps import Masks, Overlaps

MAX_OVERLAPS = 250_000  # each may be a line of text, and is compared with the others of its rule
_MAX_TRIED = 50  # partners for an exception; one that finds none stands alone, and is as true


def exceptions_of(conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> list[list[Condition]] | None:
    """For each condition, the earlier ones that share rows with it, less the tests that it implies itself.

    None if too many pairs overlap to list them.
    """
    overlaps, found = Overlaps(conditions, attributes), []
    masks, rivals = overlaps.masks, _rivals(overlaps)
    if rivals is None:
        return None
    for own, earlier in zip(masks, rivals, strict=True):
        kept: list[Condition] = []
        taken: dict[int, Masks] = {}  # by those
        for rival in earlier:
            shared = _shared(own, masks[rival])
            if not any(_holds(taken[each], shared) for each in rivals[rival] if each in taken):
                further = {term: shared[term] for term in masks[rival] if shared[term] != own.get(term)}
                kept.append(tuple(test for test in conditions[rival] if overlaps.places[test.term] in further))
                taken[rival] = further
        found.append(_joined(kept, overlaps.cells))
    return found


def _rivals(overlaps: Overlaps) -> list[list[int]] | None:
    """For each condition, the places of the earlier ones that share rows with it."""
    rivals, pairs = [], 0
    for place, own in enumerate(overlaps.masks):
        rivals.append([each for each in overlaps.before(place) if all(_shared(own, overlaps.masks[each]).values())])
        if (pairs := pairs + len(rivals[-1])) > MAX_OVERLAPS:
            return None
    return rivals


def _joined(exceptions: list[Condition], cells: Mapping[Term, Cells]) -> list[Condition]:
    """Exceptions on one and the same term as one, where that is a set of values or an interval."""
    unions: dict[Term, dict[int, int]] = defaultdict(dict)  # the cells of each, by the place of its first exception
    joined: dict[int, Condition] = {}
    grown = set()
    for place, condition in enumerate(exceptions):
        if len(terms_of(condition)) == 1:
            own = cells[condition[0].term]
            mask, others = own.mask(condition), unions[own.term]
            tried = islice(others.items(), _MAX_TRIED)
            fitting = (each for each, other in tried if own.nominal or own.can_spell(mask | other))
            first = next(fitting, place)
            others[first] = others.get(first, 0) | mask
            if first != place:
                grown.add((own.term, first))
                continue
        joined[place] = condition
    joined |= {first: cells[term].condition(unions[term][first]) for term, first in grown}
    return list(joined.values())


def _shared(one: Masks, other: Masks) -> Masks:
    return one | {term: mask & one.get(term, mask) for term, mask in other.items()}


def _holds(wider: Masks, narrower: Masks) -> bool:
    return all(term in narrower and not narrower[term] & ~mask for term, mask in wider.items())
