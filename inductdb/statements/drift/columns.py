"""How a column differs from its profile."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from inductdb import limits
from inductdb.evaluation.stability import Shift, percent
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
    has_new, has_moved = bool(notes), shift.is_drift_of_ranges(_ALL_BINS)
    present = Shift(shift.before[:_MISSING], shift.now[:_MISSING])
    if has_moved and len(edges) > 1 and present.is_drift(1):
        tails = {edge: present.of(range(index + 2, len(edges) + 2)) for index, edge in enumerate(edges[:-1])}
        edge = max(tails, key=lambda edge: tails[edge].change)
        if tails[edge].change >= _MIN_CHANGE:
            notes.insert(0, f"above {spelt(edge)} in {tails[edge]}")
    return _finding(shift.psi, shift.of([_MISSING]), has_new or has_moved, notes)


def of_values(attribute: Attribute, summary: Summary, found: ValueCounts) -> Finding:
    values = _ValueComparison(attribute, summary, found)
    whole, unseen = values.all_bins(), values.unseen_note()
    has_moved = whole.is_drift(_ALL_BINS)
    moved = values.moved_note() if has_moved else None
    notes = [note for note in (unseen, None if unseen else values.risen_note(), moved) if note]
    finding = _finding(whole.psi, values.missing, has_moved or bool(unseen), notes)
    if values.unlisted and not values.before and not finding.note:
        return finding._replace(
            note="its values were too rare to export, so only large shifts show; add SINCE with earlier rows"
        )
    return finding


class _ValueComparison:
    """The rows of each value, in a profile and now.

    A profile may not count every value. It pools the values that it knows but does not list, which format 2
    has, and those that it does not know, since they were withheld from an export or were too many.
    """

    def __init__(self, attribute: Attribute, summary: Summary, found: ValueCounts) -> None:
        *listed, self.known_unlisted, self.unlisted, missing = counts = summary.counts or []
        self.before = dict(zip(map(attribute.coerce, summary.values or ()), listed, strict=True))
        seen = attribute.values if summary.seen is None else map(attribute.coerce, summary.seen)
        self.known = {*self.before, *seen}
        self.now, self.beyond_limit = _snapped(attribute, found.rows, self.known), found.unlisted
        self.rows_before, self.rows = sum(counts), self.now.total() + found.unlisted + found.missing
        self.missing = self._single(missing, found.missing)
        self.pooled_rows = self.known_unlisted + self.unlisted
        # No single pooled value had more rows than this.
        self.max_pooled_rows = max(limits.SHARED_ROWS - 1, min(listed) if len(listed) >= _MIN_LISTED else 0)
        self.max_pooled_rows = (
            self.pooled_rows if summary.values is None else min(self.max_pooled_rows, self.pooled_rows)
        )

    def _single(self, before: int, now: int) -> Shift:
        return Shift((before, self.rows_before - before), (now, self.rows - now))

    def _is_pooled(self, value: Value) -> bool:
        return value not in self.before and (value in self.known or self.unlisted > 0)

    @cached_property
    def _risen(self) -> list[Value]:
        """The pooled values that are now more common than any one of them can have been."""
        if not self.pooled_rows:
            return []
        candidates = [value for value, _ in self.now.most_common() if self._is_pooled(value)][:_MIN_LISTED]
        tests = _ONE_BIN * math.ceil(self.pooled_rows / self.max_pooled_rows)
        return [value for value in candidates if self._single(self.max_pooled_rows, self.now[value]).has_risen(tests)]

    def all_bins(self) -> Shift:
        before, rest = dict(self.before), self.pooled_rows
        for value in self._risen:
            before[value] = min(self.max_pooled_rows, rest)
            rest -= before[value]
        values = sorted({*before, *(value for value in self.now if not self._is_pooled(value))})
        now, missing = [self.now[value] for value in values], self.missing.now[0]
        return Shift(
            [*(before.get(value, 0) for value in values), rest, self.missing.before[0]],
            [*now, self.rows - sum(now) - missing, missing],
        ).with_rare_bins_merged()

    def unseen_note(self) -> str | None:
        unseen = {value: rows for value, rows in self.now.items() if value not in self.known}
        shift = self._single(self.unlisted, sum(unseen.values()) + self.beyond_limit)
        if not unseen or not shift.has_doubled:
            return None
        example = literal(max(unseen, key=unseen.__getitem__))
        if self.unlisted:
            return f"rare or unseen values, such as {example}, in {shift}" if shift.is_significant(_ONE_BIN) else None
        # A column with many rare values brings unseen ones all the time, so the test weighs every value's rows.
        others = self.known - self.before.keys() if self.known_unlisted else set()
        before = self.before | dict.fromkeys(others, max(self.known_unlisted // max(len(others), 1), 1))
        values = list(before.keys() | self.now.keys())
        each_value = Shift([before.get(value, 0) for value in values], [self.now[value] for value in values])
        is_significant = each_value.unseen_is_significant if any(each_value.before) else shift.is_significant
        note = f"unseen values, such as {example}, in {shift}".removesuffix(", against 0%")
        return note if is_significant(_ONE_BIN) else None

    def risen_note(self) -> str | None:
        if not self._risen:
            return None
        before, now = map(percent, self._single(self.max_pooled_rows, self.now[self._risen[0]]).shares)
        return f"{literal(self._risen[0])} in {now} of the rows, against {before} at most"

    def moved_note(self) -> str | None:
        """The value whose share has moved most, if the listed values have moved among themselves."""
        listed = Shift(list(self.before.values()), [self.now[value] for value in self.before])
        if not listed.with_rare_bins_merged().is_drift(1):
            return None
        shifts = {value: self._single(self.before[value], self.now[value]) for value in sorted(self.before)}
        value = max(shifts, key=lambda value: shifts[value].change)
        return f"{literal(value)} in {shifts[value]}"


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
