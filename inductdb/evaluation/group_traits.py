"""Finds what sets each group of rows apart from all the rows.

A page may show these traits, so each is a share of the rows or a rounded median, and never one row's value.
"""

import math

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import stops
from inductdb.learners.clustering.space import category_codes, commonest_values, coordinates, known_values
from inductdb.models import Attribute, Domain, FirstMatch, terms_of
from inductdb.models.group_profiles import GroupProfile, Trait
from inductdb.sql_text import Value, literal, plain

_MIN_STRENGTH = 0.3  # in standard deviations; a smaller difference is hardly worth naming
_MAX_TRAITS = 6
_MAX_STEPS_PER_DEVIATION = 100  # a median is rounded to a power of ten that is at least the deviation over this
_TIME_STEPS = [1e6, 60e6, 3600e6, 86400e6]  # a second, a minute, an hour and a day, in microseconds
_NARROW_DEVIATION = 0.3  # a group in which a number varies less, relative to all the rows, is named by its range


def profile_groups(model: FirstMatch, dataset: Dataset, min_rows: int = 1) -> list[GroupProfile]:
    """Return the profile of each group that has rows. A trait needs `min_rows` effective rows of the group.

    The attributes that a group's own rule tests come first, and otherwise the strongest.
    """
    members: dict[Value, Mask] = {}
    tested: dict[Value, set[str | None]] = {}
    for node, rows in stops(model, dataset):
        if node.decides and node.label is not None and len(rows):
            members.setdefault(node.label, np.zeros(len(dataset), dtype=np.bool_))[rows] = True
            tested.setdefault(node.label, set()).update(term.column for term in terms_of(node.condition))
    weights = dataset.sample_weight
    traits: dict[Value, list[Trait]] = {label: [] for label in members}
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        column = (_Category if attribute.lists_values else _Number)(attribute, values, weights, min_rows)
        for label, is_member in members.items():
            strongest = max(column.traits(is_member), key=_size, default=None)
            if strongest and _size(strongest) >= _MIN_STRENGTH:
                traits[label].append(strongest)
    return [
        GroupProfile(
            label,
            round(dataset.source_rows[members[label]].sum()),
            float(weights[members[label]].sum() / weights.sum()),
            sorted(traits[label], key=lambda trait: (trait.attribute not in tested[label], -_size(trait)))[
                :_MAX_TRAITS
            ],
        )
        for label in sorted(members)
    ]


def _size(trait: Trait) -> float:
    return round(abs(trait.strength), 6)


class _Column:
    def __init__(self, attribute: Attribute, values: Floats, weights: Floats, min_rows: int) -> None:
        self._attribute, self._values, self._weights, self._min_rows = attribute, values, weights, min_rows

    def traits(self, group: Mask) -> list[Trait]:
        raise NotImplementedError

    def _is_enough(self, rows: Mask) -> bool:
        """Kish's effective number of rows is small if one heavy row outweighs the others."""
        weights = self._weights[rows]
        return bool(len(weights)) and round(weights.sum() ** 2 / (weights**2).sum(), 6) >= self._min_rows

    def _share_trait(self, group: Mask, passes: Mask, test: str) -> list[Trait]:
        """Return the trait of passing a test, if that is more common in the group than in all the rows."""
        overall = float(np.average(passes, weights=self._weights))
        share = float(np.average(passes[group], weights=self._weights[group]))
        if share <= overall or not self._is_enough(group & passes):
            return []
        # The difference is measured against 0.5, the largest deviation that passing or failing can have. Against its
        # actual deviation, a rare value would seem important.
        return [Trait(self._attribute.name, (share - overall) / 0.5, f"{share:.0%}", f"{overall:.0%}", test)]


class _Category(_Column):
    def __init__(self, attribute: Attribute, values: Floats, weights: Floats, min_rows: int) -> None:
        super().__init__(attribute, values, weights, min_rows)
        self._codes = category_codes(attribute, values)
        self._common = commonest_values(self._codes, weights)
        self._overall = self._shares(np.ones(len(values), dtype=np.bool_))

    def traits(self, group: Mask) -> list[Trait]:
        """The value that is named is the one whose share is furthest above that in all the rows."""
        values, code = self._attribute.values, self._common[(self._shares(group) - self._overall).round(9).argmax()]
        test = f"= {literal(values[code])}" if code < len(values) else "IS NULL"
        return self._share_trait(group, self._codes == code, test)

    def _shares(self, rows: Mask) -> Floats:
        totals = np.bincount(self._codes[rows], self._weights[rows], minlength=len(self._attribute.values) + 1)
        shares: Floats = totals[self._common] / totals.sum()
        return shares


class _Number(_Column):
    def __init__(self, attribute: Attribute, values: Floats, weights: Floats, min_rows: int) -> None:
        super().__init__(attribute, values, weights, min_rows)
        self._is_known = known_values(attribute, values)
        [self._standardised] = coordinates(attribute, values, weights)
        self._order = np.flatnonzero(self._is_known)[values[self._is_known].argsort(kind="stable")]
        self._step = self._rounding_step() if self._is_known.any() else 1.0

    def traits(self, group: Mask) -> list[Trait]:
        traits = self._share_trait(group, np.isnan(self._values), "IS NULL")
        for code in self._attribute.special:
            traits += self._share_trait(group, self._values == self._attribute.position(code), f"= {literal(code)}")
        if self._is_enough(group & self._is_known):
            traits += self._traits_of_amounts(group)
        return traits

    def _traits_of_amounts(self, group: Mask) -> list[Trait]:
        known, values = group & self._is_known, np.where(self._is_known, self._values, np.nan)
        strength = float(np.average(self._standardised[group], weights=self._weights[group]))
        if abs(strength) < _MIN_STRENGTH:
            if self._standardised[known].std() >= _NARROW_DEVIATION:
                return []
            low, high = (self._rounded(self._quantile(known, share)) for share in (0.1, 0.9))
            test = f"= {self._text(low)}" if low == high else f"from {self._text(low)} to {self._text(high)}"
            return self._share_trait(group, (values >= low) & (values <= high), test)
        median, overall = (self._rounded(self._quantile(rows, 0.5)) for rows in (known, self._is_known))
        if (median - overall) * np.sign(strength) > 0:
            return [Trait(self._attribute.name, strength, self._text(median), self._text(overall))]
        # The medians do not show the difference, as with a count that is mostly 0.
        operator, passes = (">", values > overall) if strength > 0 else ("<=", values <= overall)
        return self._share_trait(group, passes, f"{operator} {self._text(overall)}")

    def _quantile(self, rows: Mask, share: float) -> float:
        """Between two rows it is their mean, as the median of an even number of rows is."""
        order = self._order[rows[self._order]]
        running = self._weights[order].cumsum()
        below, above = running.searchsorted(running[-1] * (share + np.array([-1e-12, 1e-12])))
        return float(self._values[order[below]] / 2 + self._values[order[above]] / 2)

    def _rounding_step(self) -> float:
        """The deviation is taken from quantiles, so that no outlier decides it."""
        ranges = (
            self._quantile(self._is_known, 1 - tail) / 2 - self._quantile(self._is_known, tail) / 2
            for tail in (0.16, 0.02)
        )
        finest = (next(filter(None, ranges), 0.0) or 1.0) / _MAX_STEPS_PER_DEVIATION
        if self._attribute.domain in (Domain.TIME, Domain.TIMESTAMP):
            return next((step for step in _TIME_STEPS if step >= finest), _TIME_STEPS[-1])
        step: float = 10.0 ** math.ceil(math.log10(max(finest, 1e-300)))
        return step if self._attribute.domain is Domain.REAL else max(step, 1.0)

    def _rounded(self, position: float) -> float:
        return float(f"{np.rint(position / self._step) * self._step:.15g}") + 0.0

    def _text(self, position: float) -> str:
        if self._attribute.domain.numeric:
            return f"{position:.15g}"
        text = plain(self._attribute.value_at(position))
        return text.partition(" ")[0] if self._step == _TIME_STEPS[-1] else text
