"""What DRIFT reports of one column, of the rules, or of the predictions."""

from typing import NamedTuple

from inductdb.wording import how_many

_FEW_ROWS = 30  # below which all but a gross shift may be chance


class Finding(NamedTuple):
    psi: float | None
    drifted: bool
    note: str | None


UNKNOWN = Finding(None, False, "its training rows are gone, and were not counted; SINCE names others")


def steady(psi: float, rows: int) -> Finding:
    return Finding(psi, False, f"only {how_many(rows, 'row')}, too few to tell much" if rows < _FEW_ROWS else None)
