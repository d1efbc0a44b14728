"""Bottom-up merging of neighbouring intervals, each of which is known only by its class counts."""

from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush

from inductdb.arrays import Ints

ClassCounts = Sequence[int]  # the number of rows of each class in one interval
Starts = list[int]  # for each interval, the index in a table of class counts at which it begins


def add_counts(left: ClassCounts, right: ClassCounts) -> ClassCounts:
    return [a + b for a, b in zip(left, right, strict=True)]


def majority_label(counts: ClassCounts) -> int:
    return counts.index(max(counts))


def is_majority(label: int, counts: ClassCounts) -> bool:
    """Whether a class has the most rows, alone or in a tie."""
    return counts[label] == max(counts)


def merge_neighbours(
    table: Ints, merge_cost: Callable[[ClassCounts, ClassCounts], float | None], min_intervals: int = 1
) -> Starts:
    """Repeatedly merge the two neighbours that cost least to merge. Two whose cost is None are never merged.

    `table` has shape (n_intervals, n_classes).
    """
    # The intervals form a doubly linked list, in which each is identified by its start.
    counts: dict[int, ClassCounts] = dict(enumerate(table.tolist()))
    following = {start: start + 1 for start in counts}
    preceding = {start + 1: start for start in counts}

    def merges_with_next(*starts: int) -> list[tuple[float, int, int, int]]:
        """Return the allowed merges, each as its cost, the starts of both intervals, and the end of the second."""
        merges = []
        for left in starts:
            if left in counts and (right := following[left]) in counts:
                cost = merge_cost(counts[left], counts[right])
                if cost is not None:
                    merges.append((cost, left, right, following[right]))
        return merges

    queue = merges_with_next(*counts)
    heapify(queue)
    while queue and len(counts) > min_intervals:
        _, left, right, end = heappop(queue)
        both_are_unchanged = left in counts and following[left] == right and following[right] == end
        if both_are_unchanged:
            counts[left] = add_counts(counts[left], counts.pop(right))
            following[left], preceding[end] = end, left
            for merge in merges_with_next(preceding.get(left, -1), left):
                heappush(queue, merge)
    return list(counts)
