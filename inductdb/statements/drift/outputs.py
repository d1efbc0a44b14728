"""Compares the shares of a model's rules, and its predictions, between two sets of rows."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from inductdb.evaluation.drift_tests import HistogramPair, percent
from inductdb.models import Outputs, Predictor
from inductdb.sql_text import Value, literal
from inductdb.statements.drift.findings import Finding, no_drift
from inductdb.wording import listed

# A mean can move by an amount that matters while the PSI stays small, so it has thresholds of its own.
_MIN_ODDS_RATIO = 1.2  # for a mean risk or a class's share, as from 30% to 34%
_MIN_CLASS_CHANGE = 0.01  # for a class's share of the rows
_MIN_DEVIATIONS = 0.15  # for the mean of a quantity, in standard deviations of the predictions
# Half of the false-alarm rate goes to the mean, and a quarter each to all the bins and to the unanswered rows.
_MEAN, _ALL_BINS, _UNANSWERED = 2, 4, 4
_MAX_SCORES = 100  # if there are more different predictions, neighbours are merged for the test of the mean


def compare_parts(model: Predictor, before: Outputs, now: Outputs) -> Finding:
    """Compare the shares of the rows that each rule, leaf or line takes.

    The lines of a scorecard overlap, so each is tested on its own, and the largest PSI is reported.
    """
    shifts = {
        number: HistogramPair((earlier, before.rows - earlier), (later, now.rows - later))
        for number, earlier, later in zip(model.answers, before.part_rows, now.part_rows, strict=True)
    }
    # Half of the false-alarm rate goes to the shares, and half to the parts that no longer fire.
    n_tests = 2 * len(shifts)
    if model.parts_overlap:
        psi = max(shift.psi for shift in shifts.values())
        has_moved = any(shift.is_drift(n_tests) for shift in shifts.values())
    else:
        # The last bin holds the rows that no rule takes.
        histograms = ([*outputs.part_rows, outputs.rows - sum(outputs.part_rows)] for outputs in (before, now))
        all_parts = HistogramPair(*histograms).with_rare_bins_merged()
        psi, has_moved = all_parts.psi, all_parts.is_drift(2)
    silent = [number for number, shift in shifts.items() if not shift.now[0] and shift.is_significant(n_tests)]
    if not (has_moved or silent):
        return no_drift(psi, now.rows)
    notes = []
    if len(silent) == 1:
        notes.append(f"{model.part} {silent[0]} no longer fires")
    elif silent:
        notes.append(f"{model.part}s {listed(silent)} no longer fire")
    firing = [number for number in shifts if number not in silent]
    if has_moved and firing:
        number = max(firing, key=lambda number: shifts[number].change)
        notes.append(f"{model.part} {number} takes {shifts[number]}")
    return Finding(psi, True, "; ".join(notes))


def compare_predictions(model: Predictor, before: Outputs, now: Outputs) -> Finding:
    """Compare the mean prediction or the shares of the classes, the unanswered rows, and the whole distribution.

    The last bin of `shift` holds the rows that get no answer.
    """
    if model.parts_overlap:
        shift = HistogramPair(before.counts or (), now.counts or ())
        answered = HistogramPair(shift.before[:-1], shift.now[:-1])
        note = _mean_note(model, answered, _bin_scores(before.edges or []), before.mean, now.mean)
    else:
        earlier, later = (_rows_by_answer(model, outputs) for outputs in (before, now))
        answers = sorted(earlier)
        answered = HistogramPair([earlier[answer] for answer in answers], [later[answer] for answer in answers])
        shift = HistogramPair(
            [*answered.before, before.rows - earlier.total()], [*answered.now, now.rows - later.total()]
        )
        if model.target.predicts_number:
            scores = list(map(model.target.answer.position, answers))
            means = (float(np.average(scores, weights=counts)) if any(counts) else None for counts in answered)
            note = _mean_note(model, *_merge_neighbours(answered, scores), *means)
        else:
            note = _class_note(shift, answers)
    notes = [note] if note else []
    unanswered = shift.against_rest([-1])
    merged = shift.with_rare_bins_merged()
    if unanswered.has_risen(_UNANSWERED):
        notes.insert(0, f"no answer in {unanswered}")
    is_drift = shift.is_drift_of_ranges if model.parts_overlap else merged.is_drift
    if not notes and is_drift(_ALL_BINS):
        is_unanswered = unanswered.is_drift(1)
        notes.append(f"no answer in {unanswered}" if is_unanswered else "the predictions are spread differently")
    return Finding(merged.psi, True, "; ".join(notes)) if notes else no_drift(merged.psi, now.rows)


def _rows_by_answer(model: Predictor, outputs: Outputs) -> Counter[Value]:
    rows: Counter[Value] = Counter()
    for answer, n_rows in zip(model.answers.values(), outputs.part_rows, strict=True):
        if answer is not None:
            rows[answer] += n_rows
    return rows


def _bin_scores(edges: Sequence[float]) -> list[float]:
    """Return a typical prediction for each bin: below the first edge, at it, up to each later one, and beyond."""
    if len(edges) < 2:
        return [float(index) for index in range(len(edges) + 2)]
    first, last = 2 * edges[0] - edges[1], 2 * edges[-1] - edges[-2]
    return [first, edges[0], *((low + high) / 2 for low, high in pairwise(edges)), last]


def _merge_neighbours(shift: HistogramPair, scores: list[float]) -> tuple[HistogramPair, list[float]]:
    """Return at most _MAX_SCORES bins, and the mean score of each."""
    group_size = math.ceil(len(scores) / _MAX_SCORES) or 1
    starts = range(0, len(scores), group_size)
    before, now = ([sum(counts[start : start + group_size]) for start in starts] for counts in shift)
    return HistogramPair(before, now), [float(np.mean(scores[start : start + group_size])) for start in starts]


def _mean_note(
    model: Predictor, shift: HistogramPair, scores: list[float], before: float | None, now: float | None
) -> str | None:
    """Describe the change in the mean prediction, if it is significant and large enough to matter."""
    if before is None or now is None or not (any(shift.before) and any(shift.now)):
        return None
    if model.target.values:  # a risk names its value, and a quantity has none
        matters = _odds_differ(before, now)
        note = f"the mean risk is {percent(now)}, against {percent(before)}"
    else:
        deviation = math.sqrt(np.cov(scores, aweights=shift.before, bias=True))
        matters = abs(now - before) > _MIN_DEVIATIONS * deviation
        note = f"the mean prediction is {now:,.6g}, against {before:,.6g}"
    return note if matters and shift.mean_is_significant(scores, _MEAN) else None


def _class_note(shift: HistogramPair, classes: Sequence[Value]) -> str | None:
    """Describe the class that has gained most, among those whose share has moved significantly."""
    shifts = {label: shift.against_rest([index]) for index, label in enumerate(classes)}
    # With two classes and no unanswered rows, the two shares mirror each other, so they make only one test.
    is_one_test = len(classes) <= 2 and not shift.before[-1] and not shift.now[-1]
    n_tests = _MEAN if is_one_test else _MEAN * len(classes)
    for label in sorted(classes, key=lambda label: shifts[label].shares[0] - shifts[label].shares[1]):
        class_shift = shifts[label]
        if (
            class_shift.change >= _MIN_CLASS_CHANGE
            and _odds_differ(*class_shift.shares)
            and class_shift.is_significant(n_tests)
        ):
            return f"{literal(label)} is predicted for {class_shift}"
    return None


def _odds_differ(before: float, now: float) -> bool:
    low, high = sorted((before * (1 - now), now * (1 - before)))
    return high > _MIN_ODDS_RATIO * low
