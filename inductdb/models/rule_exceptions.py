"""The exceptions that make each rule of an ordered list true when it is read alone.

A rule applies only to the rows that no earlier rule takes. Its exceptions describe those other rows, as in
"if age > 30, except where income <= 1000".
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from inductdb.models.attributes import Attribute
from inductdb.models.cells import Cells
from inductdb.models.conditions import Condition, terms_of
from inductdb.models.overlaps import Masks, Overlaps
from inductdb.models.terms import Term

MAX_OVERLAPS = 250_000  # each may become a line of text, and is compared with the others of its rule
_MAX_MERGE_ATTEMPTS = 50  # for one exception; if it is not merged, it stands alone and is still true


def exceptions_of(conditions: Sequence[Condition], attributes: Iterable[Attribute]) -> list[list[Condition]] | None:
    """Return, for each condition, the earlier ones that share rows with it, without the tests that it implies itself.

    Return None if too many pairs overlap to list them.
    """
    overlaps = Overlaps(conditions, attributes)
    masks, overlapping = overlaps.masks, _find_overlapping(overlaps)
    if overlapping is None:
        return None
    all_exceptions = []
    for rule, rule_masks in enumerate(masks):
        exceptions: list[Condition] = []
        excepted: dict[int, Masks] = {}  # the masks of each of those, by the index of the earlier rule
        for earlier in overlapping[rule]:
            shared = _intersect(rule_masks, masks[earlier])
            if any(_contains(excepted[index], shared) for index in overlapping[earlier] if index in excepted):
                continue  # An exception that is already listed covers these rows.
            narrower = {term: shared[term] for term in masks[earlier] if shared[term] != rule_masks.get(term)}
            exceptions.append(tuple(test for test in conditions[earlier] if overlaps.term_index[test.term] in narrower))
            excepted[earlier] = narrower
        all_exceptions.append(_merge(exceptions, overlaps.cells))
    return all_exceptions


def _find_overlapping(overlaps: Overlaps) -> list[list[int]] | None:
    """Return, for each condition, the indexes of the earlier ones that share rows with it, or None if too many do."""
    overlapping, n_pairs = [], 0
    for index, masks in enumerate(overlaps.masks):
        candidates = overlaps.before(index)
        overlapping.append([other for other in candidates if all(_intersect(masks, overlaps.masks[other]).values())])
        n_pairs += len(overlapping[-1])
        if n_pairs > MAX_OVERLAPS:
            return None
    return overlapping


def _merge(exceptions: list[Condition], cells_by_term: Mapping[Term, Cells]) -> list[Condition]:
    """Merge the exceptions that test only one and the same term, where their union is a set or an interval."""
    unions: dict[Term, dict[int, int]] = defaultdict(dict)  # the mask of each, by the index of its first exception
    kept: dict[int, Condition] = {}
    enlarged = set()
    for index, condition in enumerate(exceptions):
        if len(terms_of(condition)) == 1:
            cells = cells_by_term[condition[0].term]
            mask, term_unions = cells.mask(condition), unions[cells.term]
            candidates = islice(term_unions.items(), _MAX_MERGE_ATTEMPTS)
            mergeable = (first for first, union in candidates if cells.nominal or cells.is_expressible(mask | union))
            first = next(mergeable, index)
            term_unions[first] = term_unions.get(first, 0) | mask
            if first != index:
                enlarged.add((cells.term, first))
                continue
        kept[index] = condition
    kept |= {first: cells_by_term[term].condition(unions[term][first]) for term, first in enlarged}
    return list(kept.values())


def _intersect(left: Masks, right: Masks) -> Masks:
    return left | {term: mask & left.get(term, mask) for term, mask in right.items()}


def _contains(outer: Masks, inner: Masks) -> bool:
    return all(term in inner and not inner[term] & ~mask for term, mask in outer.items())
