"""How the shares of a model's rules, and its predictions, differ between two sets of rows."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from inductdb.evaluation.stability import Shift, percent
from inductdb.models import Outputs, Predictor, Value, literal
from inductdb.statements.drift.findings import Finding, steady
from inductdb.wording import listed

# A mean can move by an amount that matters while the index stays small, so it has thresholds of its own.
_MIN_ODDS_RATIO = 1.2  # of a mean risk or of a class's share, as from 30% to 34%
_MIN_CLASS_CHANGE = 0.01  # in a class's share of the rows
_MIN_DEVIATIONS = 0.15  # of the predictions of a quantity
# Half of the false-alarm rate goes to the mean, and a quarter each to all the bins and to the unanswered rows.
_MEAN, _ALL_BINS, _UNANSWERED = 2, 4, 4
_MAX_SCORES = 100  # in the test of a mean; more predictions than these are grouped with their neighbours


def of_parts(model: Predictor, before: Outputs, now: Outputs) -> Finding:
    """The lines of a card overlap, so each is judged alone, and the one that moved most gives the index."""
    parts = {
        number: Shift((earlier, before.rows - earlier), (later, now.rows - later))
        for number, earlier, later in zip(model.answers, before.part_rows, now.part_rows, strict=True)
    }
    # Half of the false-alarm rate goes to the shares, and half to the parts that no longer fire.
    tests = 2 * len(parts)
    if model.parts_overlap:
        psi, moved = max(each.psi for each in parts.values()), any(each.is_drift(tests) for each in parts.values())
    else:
        whole = Shift(*([*each.part_rows, each.rows - sum(each.part_rows)] for each in (before, now)))
        whole = whole.with_rare_bins_merged()
        psi, moved = whole.psi, whole.is_drift(2)
    silent = [number for number, each in parts.items() if not each.now[0] and each.is_significant(tests)]
    if not (moved or silent):
        return steady(psi, now.rows)
    notes = []
    if len(silent) == 1:
        notes.append(f"{model.part} {silent[0]} no longer fires")
    elif silent:
        notes.append(f"{model.part}s {listed(silent)} no longer fire")
    if moved and (firing := {number: each for number, each in parts.items() if number not in silent}):
        number = max(firing, key=lambda number: firing[number].change)
        notes.append(f"{model.part} {number} takes {firing[number]}")
    return Finding(psi, True, "; ".join(notes))


def of_predictions(model: Predictor, before: Outputs, now: Outputs) -> Finding:
    if model.parts_overlap:
        shift = Shift(before.counts or (), now.counts or ())
        answered = Shift(shift.before[:-1], shift.now[:-1])
        note = _mean_note(model, answered, _bin_scores(before.edges or []), before.mean, now.mean)
    else:
        earlier, later = (_rows_by_answer(model, each) for each in (before, now))
        answers = sorted(earlier)
        answered = Shift([earlier[each] for each in answers], [later[each] for each in answers])
        shift = Shift([*answered.before, before.rows - earlier.total()], [*answered.now, now.rows - later.total()])
        if model.target.predicts_number:
            scores = list(map(model.target.answer.position, answers))
            means = (float(np.average(scores, weights=side)) if any(side) else None for side in answered)
            note = _mean_note(model, *_grouped(answered, scores), *means)
        else:
            note = _class_note(shift, answers)
    notes, unanswered, merged = [note] if note else [], shift.of([-1]), shift.with_rare_bins_merged()
    if unanswered.has_risen(_UNANSWERED):
        notes.insert(0, f"no answer in {unanswered}")
    is_drift = shift.is_drift_of_ranges if model.parts_overlap else merged.is_drift
    if not notes and is_drift(_ALL_BINS):
        is_unanswered = unanswered.is_drift(1)
        notes.append(f"no answer in {unanswered}" if is_unanswered else "the predictions are spread differently")
    return Finding(merged.psi, True, "; ".join(notes)) if notes else steady(merged.psi, now.rows)


def _rows_by_answer(model: Predictor, outputs: Outputs) -> Counter[Value]:
    rows: Counter[Value] = Counter()
    for answer, size in zip(model.answers.values(), outputs.part_rows, strict=True):
        if answer is not None:
            rows[answer] += size
    return rows


def _bin_scores(edges: Sequence[float]) -> list[float]:
    """A typical prediction for each bin: below the first edge, at it, up to each other one, and above the last."""
    if len(edges) < 2:
        return [float(index) for index in range(len(edges) + 2)]
    first, last = 2 * edges[0] - edges[1], 2 * edges[-1] - edges[-2]
    return [first, edges[0], *((low + high) / 2 for low, high in pairwise(edges)), last]


def _grouped(shift: Shift, scores: list[float]) -> tuple[Shift, list[float]]:
    size = math.ceil(len(scores) / _MAX_SCORES) or 1
    starts = range(0, len(scores), size)
    before, now = ([sum(side[start : start + size]) for start in starts] for side in shift)
    return Shift(before, now), [float(np.mean(scores[start : start + size])) for start in starts]


def _mean_note(
    model: Predictor, shift: Shift, scores: list[float], before: float | None, now: float | None
) -> str | None:
    if before is None or now is None or not (any(shift.before) and any(shift.now)):
        return None
    if model.target.values:
        matters, note = _odds_differ(before, now), f"the mean risk is {percent(now)}, against {percent(before)}"
    else:
        deviation = math.sqrt(np.cov(scores, aweights=shift.before, bias=True))
        matters = abs(now - before) > _MIN_DEVIATIONS * deviation
        note = f"the mean prediction is {now:,.6g}, against {before:,.6g}"
    return note if matters and shift.mean_is_significant(scores, _MEAN) else None


def _class_note(shift: Shift, classes: Sequence[Value]) -> str | None:
    """Of the classes whose share has moved, the one that gained most."""
    shifts = {label: shift.of([index]) for index, label in enumerate(classes)}
    tests = _MEAN * (len(classes) if len(classes) > 2 or shift.before[-1] or shift.now[-1] else 1)
    for label in sorted(classes, key=lambda label: shifts[label].shares[0] - shifts[label].shares[1]):
        own = shifts[label]
        if own.change >= _MIN_CLASS_CHANGE and _odds_differ(*own.shares) and own.is_significant(tests):
            return f"{literal(label)} is predicted for {own}"
    return None


def _odds_differ(before: float, now: float) -> bool:
    low, high = sorted((before * (1 - now), now * (1 - before)))
    return high > _MIN_ODDS_RATIO * low
