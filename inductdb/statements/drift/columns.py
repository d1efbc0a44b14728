"""How a column differs from its profile."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection

from inductdb import limits
from inductdb.evaluation.stability import Shift
from inductdb.models import Attribute, Domain, Summary, Value, literal
from inductdb.statements.drift.findings import Finding, steady
from inductdb.storage.histograms import ValueCounts, tolerances

# Half of a column's false-alarm rate goes to the test of all its bins, and half to at most four tests of single ones.
_ALL_BINS, _ONE_BIN = 2, 8
_MIN_CHANGE = 0.05  # in a share of the rows, to be worth a mention beside a larger one
_MIN_LISTED = 30  # a profile with fewer values lists all that are not rare
_MISSING = -1  # the last bin


def of_edges(attribute: Attribute, summary: Summary, counts: list[int]) -> Finding:
    shift, edges = Shift(summary.counts or (), counts), summary.edges or []

    def spelt(edge: float) -> str:
        return literal(attribute.value_at(edge if attribute.domain is Domain.REAL else math.floor(edge)))

    ends = (0, "below", "least", edges[0]), (_MISSING - 1, "above", "greatest", edges[-1])
    notes = [
        f"{side} {spelt(edge)}, past the {end} before, in {shift.of([index])}".removesuffix(", against 0%")
        for index, side, end, edge in ends
        if shift.of([index]).is_new(_ONE_BIN)
    ]
    has_new, has_moved = bool(notes), shift.is_drift(_ALL_BINS)
    present = Shift(shift.before[:_MISSING], shift.now[:_MISSING])
    if has_moved and len(edges) > 1 and present.is_drift(1):
        tails = {edge: present.of(range(index + 2, len(edges) + 2)) for index, edge in enumerate(edges[:-1])}
        edge = max(tails, key=lambda edge: tails[edge].change)
        if tails[edge].change >= _MIN_CHANGE:
            notes.insert(0, f"above {spelt(edge)} in {tails[edge]}")
    return _finding(shift.psi, shift.of([_MISSING]), has_new or has_moved, notes)


def of_values(attribute: Attribute, summary: Summary, found: ValueCounts) -> Finding:
    *listed_rows, other_known, unlisted, missing_before = counts = summary.counts or []
    before = dict(zip(map(attribute.coerce, summary.values or ()), listed_rows, strict=True))
    known = {*before, *(attribute.values if summary.seen is None else map(attribute.coerce, summary.seen))}
    now = _snapped(attribute, found.rows, known)
    rows_before, rows = sum(counts), now.total() + found.unlisted + found.missing

    def single(earlier: int, later: int) -> Shift:
        return Shift((earlier, rows_before - earlier), (later, rows - later))

    # By Good and Turing, new rows bring unseen values about as often as the earlier rows had a value only once.
    singletons = listed_rows.count(1) + min(max(2 * len(known - before.keys()) - other_known, 0), other_known)
    unseen_rows = {value: size for value, size in now.items() if value not in known}
    unseen = single(unlisted + singletons, sum(unseen_rows.values()) + found.unlisted)
    notes = []
    if unseen_rows and unseen.has_doubled(_ONE_BIN):
        example = literal(max(unseen_rows, key=unseen_rows.__getitem__))
        kind = "rare or unseen" if unlisted else "unseen"
        notes.append(f"{kind} values, such as {example}, in {unseen}".removesuffix(", against 0%"))
    has_new = bool(notes)

    rest, risen = other_known + unlisted, []
    if rest and summary.values is not None:
        # The profile does not count these values one by one, but none of them had more rows than this.
        bound = min(rest, max(limits.SHARED_ROWS - 1, min(listed_rows) if len(before) >= _MIN_LISTED else 0))
        for value, size in now.most_common(len(before) + _MIN_LISTED):
            is_counted = value in before or (value not in known and not unlisted)
            if not is_counted and single(bound, size).has_doubled(_ONE_BIN * math.ceil(rest / bound)):
                risen.append(value)
    for value in risen:
        before[value] = min(bound, rest)
        rest -= before[value]
    own_bins = sorted(before.keys() | (now.keys() - known if not unlisted else ()))
    shift = Shift(
        [*(before.get(value, 0) for value in own_bins), rest, missing_before],
        [*(now[value] for value in own_bins), rows - found.missing - sum(now[v] for v in own_bins), found.missing],
    )
    merged = shift.with_rare_bins_merged()
    has_moved = merged.is_drift(_ALL_BINS)
    familiar = Shift(list(before.values()), [now[value] for value in before])
    if risen:
        value = risen[0]
        notes.append(
            f"{literal(value)} in {single(bound, now[value])}".replace("rows, against", "rows, against at most")
        )
    elif has_moved and familiar.with_rare_bins_merged().is_drift(1):
        value = max(sorted(before), key=lambda value: single(before[value], now[value]).change)
        notes.append(f"{literal(value)} in {single(before[value], now[value])}")
    finding = _finding(merged.psi, single(missing_before, found.missing), has_new or has_moved, notes)
    if unlisted and not before and not finding.drifted:
        return finding._replace(
            note=finding.note or "its profile lists no values, so little can be told; SINCE names rows to compare with"
        )
    return finding


def _snapped(attribute: Attribute, rows: dict[Value, int], known: Collection[Value]) -> Counter[Value]:
    """The rows of each value, where a fraction that is a known one but for a cast to or from FLOAT counts as that."""
    if attribute.domain is not Domain.REAL:
        return Counter(rows)
    numbers = sorted(number for number in map(attribute.position, known) if math.isfinite(number))
    margins, snapped = tolerances(attribute, numbers), Counter[Value]()
    for value, size in rows.items():
        number = attribute.position(value)
        index = bisect(numbers, number)
        neighbours = range(max(index - 1, 0), min(index + 1, len(numbers)))
        snapped[next((numbers[i] for i in neighbours if abs(number - numbers[i]) <= margins[i]), number)] += size
    return snapped


def _finding(psi: float, missing: Shift, has_drifted: bool, notes: list[str]) -> Finding:
    is_newly_missing = missing.is_new(_ONE_BIN)
    if not (has_drifted or is_newly_missing):
        return steady(psi, sum(missing.now))
    if is_newly_missing or ((missing.change >= _MIN_CHANGE or not notes) and missing.is_significant(1)):
        notes.insert(0, f"missing in {missing}")
    return Finding(psi, True, "; ".join(notes) or "many shares have moved a little")
