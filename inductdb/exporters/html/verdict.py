"""Puts the checks of VALIDATE into the words and the order of a page."""

from collections.abc import Sequence
from typing import NamedTuple

from inductdb import limits
from inductdb.models.checks import MEASURE_NAMES, Check

_TITLES = {
    "baseline": "Better than a constant",
    "overlap": "Held out from training",
    "calibration": "Right on average",
    "overfit": "As good as in training",
    "unanswered": "Answers every row",
    "drift": "Rows like those in training",
    "rule": "Each {} holds",
}
_FAILURES = {
    "baseline": "It is no better than a constant",
    "overlap": "The rows are not held out",
    "calibration": "It is wrong on average",
    "overfit": "It does clearly worse than in training",
    "unanswered": "It leaves more rows unanswered",
    "drift": "The rows have drifted",
}


class Group(NamedTuple):
    """The checks of one group of `by`. It has no calibration or impact where those do not apply."""

    segment: str
    rows: int
    measure: Check
    calibration: Check | None
    impact: Check | None

    @property
    def has_failed(self) -> bool:
        return any(check and check.passed is False for check in (self.measure, self.calibration))


class Verdict:
    def __init__(self, checks: Sequence[Check], unit: str) -> None:
        """`unit` is what the model's parts are called."""
        self._checks, self._unit = checks, unit
        self._overall = [check for check in checks if check.segment is None]
        self.measures = [check for check in self._overall if check.name in MEASURE_NAMES]
        self.failed_parts = {check.part: check for check in self._overall if check.part is not None}

    def find(self, name: str) -> Check | None:
        return next((check for check in self._overall if check.name == name), None)

    @property
    def tests(self) -> list[tuple[str, Check]]:
        """The title and the first row of each check that can fail, the gravest first."""
        return [(title.format(self._unit), check) for name, title in _TITLES.items() if (check := self.find(name))]

    @property
    def failures(self) -> list[tuple[str, Check]]:
        """A sentence for each failed check of the whole model. Failed parts and groups are listed apart."""
        return [(_FAILURES[check.name], check) for _, check in self.tests if check.passed is False and not check.part]

    def count(self, passed: bool | None) -> int:
        return sum(check.passed is passed for _, check in self.tests)

    @property
    def groups(self) -> list[Group]:
        hidden = self.small_groups
        return [group for group in self._all_groups() if group not in hidden]

    @property
    def small_groups(self) -> list[Group]:
        """The groups that have too few rows to be named.

        If those are very few in all, subtracting the others from the whole would reveal them. So one more is hidden.
        """
        by_size = sorted(self._all_groups(), key=lambda group: group.rows)
        small = [group for group in by_size if group.rows < limits.SHARED_ROWS]
        return by_size[: len(small) + 1] if 0 < sum(group.rows for group in small) < limits.GROUP_ROWS else small

    @property
    def failed_groups(self) -> list[Group]:
        return [group for group in self._all_groups() if group.has_failed]

    def _all_groups(self) -> list[Group]:
        by_segment: dict[str, list[Check]] = {}
        for check in self._checks:
            if check.segment is not None:
                by_segment.setdefault(check.segment, []).append(check)
        groups = []
        for segment, (measure, *others) in by_segment.items():
            named = {check.name: check for check in others}
            groups.append(Group(segment, measure.rows, measure, named.get("calibration"), named.get("impact")))
        return groups
