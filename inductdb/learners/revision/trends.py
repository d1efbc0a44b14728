"""Keeping a card's refitted coefficients true to MONOTONE."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from inductdb.arrays import Floats
from inductdb.models import Attribute, Line
from inductdb.models.card_trends import follows_trend
from inductdb.search.linear import Posterior


def enforce_trends(
    posterior: Posterior, lines: Sequence[Line], stored: Floats, attributes: Iterable[Attribute]
) -> tuple[Posterior, bool]:
    """Fix coefficients until the card follows its trends. Return the result, and whether that succeeded.

    Each of the `lines` has what it would add to the raw prediction with a coefficient of 1, and `stored` has the stored
    coefficients. Of the lines that go against a trend, the largest is fixed at 0 and the others are refitted, as in an
    active-set method. A band such as `x BETWEEN 1 AND 2` follows a trend only together with other lines, so all the
    lines of a column that has a band get their stored coefficients instead.
    """

    def with_points(indexes: Iterable[int]) -> list[Line]:
        coefficients = posterior.coefficients.tolist()
        return [replace(lines[index], points=lines[index].points * coefficients[index]) for index in indexes]

    monotone_attributes = [attribute for attribute in attributes if attribute.trend]
    for _ in range(len(lines) + 1):
        card = with_points(range(len(lines)))
        violated = next((attribute for attribute in monotone_attributes if not follows_trend(card, attribute)), None)
        if violated is None:
            return posterior, True
        on_column = [index for index, line in enumerate(lines) if violated.name in line.columns]
        if any(_is_band(lines[index], violated) for index in on_column):
            for index in on_column:
                posterior = posterior.given(index, stored[index])
        else:
            against = [index for index in on_column if not follows_trend([card[index]], violated)]
            posterior = posterior.given(max(against, key=lambda index: abs(posterior.coefficients[index])), 0.0)
    return posterior, False


def _is_band(line: Line, attribute: Attribute) -> bool:
    """Whether a line alone goes against the trend with positive points and with negative points alike."""
    return not any(follows_trend([replace(line, points=sign)], attribute) for sign in (1.0, -1.0))
