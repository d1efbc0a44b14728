"""What DRIFT reports of one column, of the rules, or of the predictions."""

from typing import NamedTuple

from inductdb.wording import how_many

_FEW_ROWS = 30  # below which all but a gross shift may be chance


class Finding(NamedTuple):
    psi: float | None
    drifted: bool | None  # None where it cannot be told
    note: str | None


UNKNOWN = Finding(None, None, "there is no profile to compare with; add SINCE with earlier rows")


def steady(psi: float, rows: int) -> Finding:
    return Finding(psi, False, f"only {how_many(rows, 'row')}, too few to tell much" if rows < _FEW_ROWS else None)
