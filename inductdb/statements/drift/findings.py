"""A row of DRIFT's result, which is about one column, the rules, or the predictions."""

from typing import NamedTuple

from inductdb.wording import how_many

_FEW_ROWS = 30  # with fewer rows, only a gross shift can be significant


class Finding(NamedTuple):
    psi: float | None
    drifted: bool | None  # None if there is nothing to compare with
    note: str | None


UNKNOWN = Finding(None, None, "there is no profile to compare with; add SINCE with earlier rows")


def no_drift(psi: float, n_rows: int) -> Finding:
    return Finding(psi, False, f"only {how_many(n_rows, 'row')}, too few to tell much" if n_rows < _FEW_ROWS else None)
