"""Compares a column of new rows with its profile from training."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from inductdb import limits
from inductdb.evaluation.drift_tests import HistogramPair, percent
from inductdb.models import Attribute, Domain, Summary
from inductdb.sql_text import Value, literal
from inductdb.statements.drift.findings import Finding, no_drift
from inductdb.storage.histograms import ValueCounts, tolerances

# These divide a column's false-alarm rate: half goes to the test of all bins, and half to up to four of single bins.
_ALL_BINS, _ONE_BIN = 2, 8
_MIN_CHANGE = 0.05  # a share that moves less than this is not mentioned beside a larger change
_MIN_LISTED = 30  # a profile that lists fewer values than this has left out only rare ones
_MISSING = -1  # the index of the bin of missing values


def compare_ranges(attribute: Attribute, summary: Summary, counts: list[int]) -> Finding:
    """Compare a column whose profile is a histogram.

    The bins are: below the first edge, at it, up to each later edge, above the last, and missing.
    """
    shift, edges = HistogramPair(summary.counts or (), counts), summary.edges or []

    def format_edge(edge: float) -> str:
        is_real = attribute.domain is Domain.REAL
        return f"{edge:.12g}" if is_real else literal(attribute.value_at(math.floor(edge)))

    notes = []
    for index, side, extreme, edge in (0, "below", "least", edges[0]), (_MISSING - 1, "above", "greatest", edges[-1]):
        outside = shift.against_rest([index])
        if outside.is_new(_ONE_BIN):
            note = f"{side} {format_edge(edge)}, past the {extreme} before, in {outside}"
            notes.append(note.removesuffix(", against 0%"))
    is_out_of_range = bool(notes)

    has_moved = shift.is_drift_of_ranges(_ALL_BINS)
    present = HistogramPair(shift.before[:_MISSING], shift.now[:_MISSING])
    if has_moved and len(edges) > 1 and present.is_drift(1):
        # Report the edge above which the share of the rows has changed most.
        tails = {edge: present.against_rest(range(index + 2, len(edges) + 2)) for index, edge in enumerate(edges[:-1])}
        edge = max(tails, key=lambda edge: tails[edge].change)
        if tails[edge].change >= _MIN_CHANGE:
            notes.insert(0, f"above {format_edge(edge)} in {tails[edge]}")
    return _finding(shift.psi, shift.against_rest([_MISSING]), is_out_of_range or has_moved, notes)


def compare_values(attribute: Attribute, summary: Summary, current: ValueCounts) -> Finding:
    """Compare a column whose profile counts the rows of each value."""
    comparison = _ValueComparison(attribute, summary, current)
    shift = comparison.all_bins()
    unseen_note = comparison.unseen_note()
    has_moved = shift.is_drift(_ALL_BINS)
    moved_note = comparison.moved_note() if has_moved else None
    notes = [note for note in (unseen_note or comparison.risen_note(), moved_note) if note]
    finding = _finding(shift.psi, comparison.missing, has_moved or bool(unseen_note), notes)
    if comparison.unlisted and not comparison.before and not finding.note:
        return finding._replace(
            note="its values were too rare to export, so only large shifts show; add SINCE with earlier rows"
        )
    return finding


class _ValueComparison:
    """The number of rows with each value, in a profile (`before`) and in the new rows (`now`).

    A profile may not count every value separately. The others are pooled, in two counts. `known_unlisted` is the rows
    of values that the model knows, and occurs in files of format 2. `unlisted` is the rows of values that it does not
    know, because they were too many or were withheld from an export.
    """

    def __init__(self, attribute: Attribute, summary: Summary, current: ValueCounts) -> None:
        *listed, self.known_unlisted, self.unlisted, missing = counts = summary.counts or []
        self.before = dict(zip(map(attribute.coerce, summary.values or ()), listed, strict=True))
        seen = attribute.values if summary.seen is None else map(attribute.coerce, summary.seen)
        self.known = {*self.before, *seen}
        self.now, self.beyond_limit = _snap_to_known(attribute, current.rows, self.known), current.unlisted
        self.rows_before, self.rows = sum(counts), self.now.total() + current.unlisted + current.missing
        self.missing = self._against_rest(missing, current.missing)
        self.pooled_rows = self.known_unlisted + self.unlisted
        # No single pooled value had more rows than this.
        self.max_pooled_rows = self.pooled_rows
        if summary.values is not None:
            rarest_listed = min(listed) if len(listed) >= _MIN_LISTED else 0
            self.max_pooled_rows = min(max(limits.SHARED_ROWS - 1, rarest_listed), self.pooled_rows)

    def _against_rest(self, before: int, now: int) -> HistogramPair:
        """Return the shift of one bin with so many rows, against all the other rows."""
        return HistogramPair((before, self.rows_before - before), (now, self.rows - now))

    def _is_pooled(self, value: Value) -> bool:
        return value not in self.before and (value in self.known or self.unlisted > 0)

    @cached_property
    def _risen(self) -> list[Value]:
        """The pooled values that are now significantly more common than any pooled value can have been."""
        if not self.pooled_rows:
            return []
        candidates = [value for value, _ in self.now.most_common() if self._is_pooled(value)][:_MIN_LISTED]
        n_tests = _ONE_BIN * math.ceil(self.pooled_rows / self.max_pooled_rows)
        return [
            value
            for value in candidates
            if self._against_rest(self.max_pooled_rows, self.now[value]).has_risen(n_tests)
        ]

    def all_bins(self) -> HistogramPair:
        """Return a bin for each comparable value, one for the rest of the pool, and one for missing values."""
        before, rest = dict(self.before), self.pooled_rows
        for value in self._risen:
            before[value] = min(self.max_pooled_rows, rest)
            rest -= before[value]
        values = sorted({*before, *(value for value in self.now if not self._is_pooled(value))})
        now, missing = [self.now[value] for value in values], self.missing.now[0]
        return HistogramPair(
            [*(before.get(value, 0) for value in values), rest, self.missing.before[0]],
            [*now, self.rows - sum(now) - missing, missing],
        ).with_rare_bins_merged()

    def unseen_note(self) -> str | None:
        """Describe the values that the profile does not know, if significantly many rows have them."""
        unseen = {value: rows for value, rows in self.now.items() if value not in self.known}
        shift = self._against_rest(self.unlisted, sum(unseen.values()) + self.beyond_limit)
        if not unseen or not shift.has_doubled:
            return None
        example = literal(max(unseen, key=unseen.__getitem__))
        if self.unlisted:
            return f"rare or unseen values, such as {example}, in {shift}" if shift.is_significant(_ONE_BIN) else None
        # A column with many rare values brings unseen ones all the time, so the test needs the rows of every value.
        known_pooled = self.known - self.before.keys() if self.known_unlisted else set()
        before = self.before | dict.fromkeys(known_pooled, max(self.known_unlisted // max(len(known_pooled), 1), 1))
        before = {value: max(rows, 1) for value, rows in before.items()}  # small weights may count for no row at all
        values = list(before.keys() | self.now.keys())
        by_value = HistogramPair([before.get(value, 0) for value in values], [self.now[value] for value in values])
        is_significant = by_value.unseen_is_significant if any(by_value.before) else shift.is_significant
        note = f"unseen values, such as {example}, in {shift}".removesuffix(", against 0%")
        return note if is_significant(_ONE_BIN) else None

    def risen_note(self) -> str | None:
        """Describe the commonest of the pooled values that have risen, if there is one."""
        if not self._risen:
            return None
        before, now = map(percent, self._against_rest(self.max_pooled_rows, self.now[self._risen[0]]).shares)
        return f"{literal(self._risen[0])} in {now} of the rows, against {before} at most"

    def moved_note(self) -> str | None:
        """Describe the value whose share has moved most, if the listed values have drifted among themselves."""
        listed = HistogramPair(list(self.before.values()), [self.now[value] for value in self.before])
        if not listed.with_rare_bins_merged().is_drift(1):
            return None
        shifts = {value: self._against_rest(self.before[value], self.now[value]) for value in sorted(self.before)}
        value = max(shifts, key=lambda value: shifts[value].change)
        return f"{literal(value)} in {shifts[value]}"


def _snap_to_known(attribute: Attribute, rows: dict[Value, int], known: Collection[Value]) -> Counter[Value]:
    """Return the rows of each value. A number that differs from a known one only by FLOAT's rounding counts as it."""
    if attribute.domain is not Domain.REAL:
        return Counter(rows)
    known_numbers = sorted(number for number in map(attribute.position, known) if math.isfinite(number))
    margins = tolerances(attribute, known_numbers)
    snapped: Counter[Value] = Counter()
    for value, n_rows in rows.items():
        number = attribute.position(value)
        index = bisect(known_numbers, number)
        neighbours = range(max(index - 1, 0), min(index + 1, len(known_numbers)))
        matches = (known_numbers[i] for i in neighbours if abs(number - known_numbers[i]) <= margins[i])
        snapped[next(matches, number)] += n_rows
    return snapped


def _finding(psi: float, missing: HistogramPair, has_drifted: bool, notes: list[str]) -> Finding:
    """Return a column's finding, with a note on its missing values if they have changed too."""
    is_newly_missing = missing.is_new(_ONE_BIN)
    if not (has_drifted or is_newly_missing):
        return no_drift(psi, sum(missing.now))
    is_worth_a_note = missing.change >= _MIN_CHANGE or not notes
    if is_newly_missing or (is_worth_a_note and missing.is_significant(1)):
        notes.insert(0, f"missing in {missing}")
    return Finding(psi, True, "; ".join(notes) or "many shares have moved a little")
