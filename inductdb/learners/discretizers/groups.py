"""Groups of neighbouring values, known by their rows of each class, and how they are merged."""

from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush

from inductdb.arrays import Ints

Counts = Sequence[int]  # the rows of each class in a group of neighbouring values
Starts = list[int]  # the first group of each interval


def union(one: Counts, other: Counts) -> Counts:
    return [a + b for a, b in zip(one, other, strict=True)]


def is_majority(label: int, counts: Counts) -> bool:
    return counts[label] == max(counts)


def merged(table: Ints, cost: Callable[[Counts, Counts], float | None], fewest: int = 1) -> Starts:
    """Join the cheapest pair of neighbours again and again. A pair that costs None stays apart."""
    groups: dict[int, Counts] = dict(enumerate(table.tolist()))
    after = {start: start + 1 for start in groups}
    before = {start + 1: start for start in groups}

    def offers(*lefts: int) -> list[tuple[float, int, int, int]]:
        pairs = ((left, after[left]) for left in lefts if left in groups and after[left] in groups)
        priced = ((cost(groups[left], groups[right]), left, right) for left, right in pairs)
        return [(price, left, right, after[right]) for price, left, right in priced if price is not None]

    queue = offers(*groups)
    heapify(queue)
    while queue and len(groups) > fewest:
        _, left, right, end = heappop(queue)
        is_current = left in groups and after[left] == right and after[right] == end  # neither has merged since
        if is_current:
            groups[left] = union(groups[left], groups.pop(right))
            after[left], before[end] = end, left
            for offer in offers(before.get(left, -1), left):
                heappush(queue, offer)
    return list(groups)
