"""What each rule of an ordered list must except, so as to be true when read alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells
from inductdb.models.conditions import Condition, Term, terms_of
from inductdb.models.overlaps import Masks, Overlaps


def exceptions_of(conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> Iterator[list[Condition]]:
    """For each condition, the earlier ones that share rows with it, less the tests that it implies itself."""
    overlaps = Overlaps(conditions, attributes)
    cells, places = overlaps.cells, overlaps.places
    for place, own in enumerate(overlaps.masks):
        kept: list[Condition] = []
        taken: list[Masks] = []  # by those
        for condition, earlier in ((conditions[at], overlaps.masks[at]) for at in overlaps.before(place)):
            shared = own | {term: mask & own.get(term, mask) for term, mask in earlier.items()}
            if all(shared.values()) and not any(_holds(each, shared) for each in taken):
                further = {term: shared[term] for term in earlier if shared[term] != own.get(term)}
                kept.append(tuple(test for test in condition if places[test.term] in further))
                taken.append(further)
        yield _joined(kept, cells)


def _joined(exceptions: list[Condition], cells: Mapping[Term, Cells]) -> list[Condition]:
    """Exceptions on one and the same term as one, where that is a set of values or an interval."""
    joined: list[Condition] = []
    for condition in exceptions:
        for place, other in enumerate(joined if len(terms_of(condition)) == 1 else ()):
            own = cells[condition[0].term]
            union = own.mask(condition) | own.mask(other)
            if terms_of(other) == (own.term,) and (own.nominal or own.can_spell(union)):
                joined[place] = own.condition(union)
                break
        else:
            joined.append(condition)
    return joined


def _holds(wider: Masks, narrower: Masks) -> bool:
    return all(term in narrower and not narrower[term] & ~mask for term, mask in wider.items())
