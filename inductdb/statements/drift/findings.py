"""What has moved, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from inductdb.evaluation.stability import Shift
from inductdb.models import Attribute, Predictor, Value, literal
from inductdb.wording import how_many, listed

_FEW_ROWS = 30  # below which all but a gross shift may be chance
_LEAST_CHANGE = 0.05  # in a share of the rows, to be worth a mention beside a larger one
_MISSING = -1  # the last bin


class Finding(NamedTuple):
    psi: float | None
    drifted: bool
    note: str | None


def of_edges(shift: Shift, attribute: Attribute, edges: list[float]) -> Finding:
    below, above = shift.of([0]), shift.of([_MISSING - 1])
    notes = [
        f"{side} {literal(attribute.value_at(edge))}, the {end} before, in {beyond}".removesuffix(", against 0%")
        for beyond, side, end, edge in ((below, "below", "least", edges[0]), (above, "above", "greatest", edges[-1]))
        if beyond.is_new
    ]
    present = Shift(shift.before[:_MISSING], shift.now[:_MISSING])
    if any(present.before) and any(present.now) and present.is_drift():
        tails = {edge: present.of(range(place + 2, len(edges) + 2)) for place, edge in enumerate(edges[:-1])}
        if tails and _change(tails[edge := max(tails, key=lambda edge: _change(tails[edge]))]) >= _LEAST_CHANGE:
            notes.insert(0, f"above {literal(attribute.value_at(edge))} in {tails[edge]}")
    return _finding(shift, below.is_new or above.is_new, notes)


def of_values(shift: Shift, attribute: Attribute, values: list[str], example: Value | None) -> Finding:
    new, notes = shift.of([_MISSING - 1]), []
    if new.is_new and example is not None:
        notes.append(f"unseen values, such as {literal(example)}, in {new}".removesuffix(", against 0%"))
    known = Shift(shift.before[: _MISSING - 1], shift.now[: _MISSING - 1])
    if any(known.before) and any(known.now) and known.is_drift():
        names = [*(literal(attribute.coerce(each)) for each in values), "a rare value"]
        place = max(range(len(names)), key=lambda place: _change(shift.of([place])))
        notes.append(f"{names[place]} in {shift.of([place])}")
    return _finding(shift, new.is_new, notes)


def _finding(shift: Shift, has_new: bool, notes: list[str]) -> Finding:
    missing = shift.of([_MISSING])
    if not (has_new or missing.is_new or shift.is_drift()):
        return _steady(shift.psi, sum(shift.now))
    if missing.is_new or (missing.is_significant() and (_change(missing) >= _LEAST_CHANGE or not notes)):
        notes.insert(0, f"missing in {missing}")
    return Finding(shift.psi, True, "; ".join(notes) or "many shares have moved a little")


def of_parts(model: Predictor, before: dict[int, int], rows_before: int, now: dict[int, int], rows: int) -> Finding:
    """The lines of a card overlap, so each is judged alone, and the one that moved most gives the index."""
    parts = {n: Shift((before[n], max(rows_before - before[n], 0)), (now[n], rows - now[n])) for n in before}
    if model.parts_overlap:
        psi, moved = max(each.psi for each in parts.values()), any(each.is_drift(len(parts)) for each in parts.values())
    else:
        unknown = max(rows_before - sum(before.values()), 0), rows - sum(now.values())
        whole = Shift([*before.values(), unknown[0]], [*now.values(), unknown[1]])
        psi, moved = whole.psi, whole.is_drift()
    silent = [number for number, each in parts.items() if not each.now[0] and each.is_significant(len(parts))]
    if not (moved or silent):
        return _steady(psi, rows)
    notes = list(_silent_parts(model.part, silent))
    if moved and (firing := {number: each for number, each in parts.items() if number not in silent}):
        number = max(firing, key=lambda number: _change(firing[number]))
        notes.append(f"{model.part} {number} takes {firing[number]}")
    return Finding(psi, True, "; ".join(notes))


def _silent_parts(part: str, numbers: list[int]) -> Iterator[str]:
    if numbers:
        yield (
            f"{part} {numbers[0]} no longer fires" if len(numbers) == 1 else f"{part}s {listed(numbers)} no longer fire"
        )


def _steady(psi: float, rows: int) -> Finding:
    return Finding(psi, False, f"only {how_many(rows, 'row')}, too few to tell much" if rows < _FEW_ROWS else None)


def _change(shift: Shift) -> float:
    before, now = shift.shares
    return abs(now - before)
