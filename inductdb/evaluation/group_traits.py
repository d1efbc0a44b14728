"""Finds what sets each group of rows apart from all the rows."""

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import stops
from inductdb.learners.clustering.space import commonest_values, coordinates, known_values
from inductdb.models import Attribute, FirstMatch, Value, literal, plain
from inductdb.models.group_profiles import GroupProfile, Trait
from inductdb.wording import rounded

_MIN_STRENGTH = 0.3  # in standard deviations; a smaller difference is hardly worth naming
_MAX_TRAITS = 6


def profile_groups(model: FirstMatch, dataset: Dataset, min_rows: int = 1) -> list[GroupProfile]:
    """Return the profile of each group that has rows. Only what at least `min_rows` of its rows show is told."""
    members: dict[Value, Mask] = {}
    for node, rows in stops(model, dataset):
        if node.decides and node.label is not None and len(rows):
            members.setdefault(node.label, np.zeros(len(dataset), dtype=np.bool_))[rows] = True
    weights = dataset.sample_weight
    traits: dict[Value, list[Trait]] = {label: [] for label in members}
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        column = (_Category if attribute.nominal else _Number)(attribute, values, weights)
        for label, is_member in members.items():
            if (trait := column.trait(is_member, min_rows)) and abs(trait.strength) >= _MIN_STRENGTH:
                traits[label].append(trait)
    return [
        GroupProfile(
            label,
            round(dataset.source_rows[members[label]].sum()),
            float(weights[members[label]].sum() / weights.sum()),
            sorted(traits[label], key=lambda trait: -round(abs(trait.strength), 6))[:_MAX_TRAITS],
        )
        for label in sorted(members)
    ]


class _Number:
    def __init__(self, attribute: Attribute, values: Floats, weights: Floats) -> None:
        self._attribute, self._values, self._weights = attribute, values, weights
        self._is_known = known_values(attribute, values)
        self._standardised = coordinates(attribute, values, weights)
        self._order = np.flatnonzero(self._is_known)[values[self._is_known].argsort(kind="stable")]

    def trait(self, rows: Mask, min_rows: int) -> Trait | None:
        known = rows & self._is_known
        if known.sum() < min_rows:
            return None
        strength = float(np.average(self._standardised[0, rows], weights=self._weights[rows]))
        in_group, overall = self._median(known), self._median(self._is_known)
        if in_group == overall and self._attribute.domain.numeric:  # as for a count that is mostly 0
            means = (np.average(self._values[each], weights=self._weights[each]) for each in (known, self._is_known))
            mean, overall = map(_short, means)
            in_group = f"mean {mean}"
        return Trait(self._attribute.name, strength, in_group, overall)

    def _median(self, rows: Mask) -> str:
        order = self._order[rows[self._order]]
        running = self._weights[order].cumsum()
        median = self._values[order[running.searchsorted(running[-1] / 2)]]
        return _short(median) if self._attribute.domain.numeric else plain(self._attribute.value_at(median))


class _Category:
    def __init__(self, attribute: Attribute, values: Floats, weights: Floats) -> None:
        self._attribute, self._weights = attribute, weights
        self._codes = np.nan_to_num(values, nan=len(attribute.values)).astype(np.intp)
        self._common = commonest_values(self._codes, weights)
        self._overall = self._totals(np.ones(len(values), dtype=np.bool_), weights) / weights.sum()

    def trait(self, rows: Mask, min_rows: int) -> Trait | None:
        """The value that is named is the one whose share is furthest above that in all the rows."""
        shares = self._totals(rows, self._weights) / self._weights[rows].sum()
        excess = np.where(self._totals(rows, np.ones(len(rows))) >= min_rows, shares - self._overall, 0).round(9)
        best = int(excess.argmax())
        if excess[best] <= 0:
            return None
        values, code, overall = self._attribute.values, self._common[best], self._overall[best]
        test = f"= {literal(values[code])}" if code < len(values) else "IS NULL"
        # A flag deviates by at most 0.5. Its own deviation would make much of a rare value.
        return Trait(self._attribute.name, float(excess[best] / 0.5), f"{shares[best]:.0%}", f"{overall:.0%}", test)

    def _totals(self, rows: Mask, weights: Floats) -> Floats:
        totals = np.bincount(self._codes[rows], weights[rows], minlength=len(self._attribute.values) + 1)
        return totals[self._common].astype(np.float64)


def _short(number: float) -> str:
    """Keep three digits, but all those of a year."""
    return f"{number:.0f}" if 1000 <= number < 10_000 else rounded(float(f"{number:.3g}"))
