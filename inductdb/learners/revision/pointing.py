"""From the best points of a card to those that it may have: true to its trends, and short."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from inductdb.arrays import Floats
from inductdb.learners.revision import tuning
from inductdb.learners.revision.fitting import Gaussian
from inductdb.models import Attribute, Line
from inductdb.models.card_trends import follows_trend


def held_to_trends(
    best: Gaussian, lines: Sequence[Line], stored: Sequence[float], attributes: Mapping[str, Attribute]
) -> tuple[Gaussian, bool]:
    """Points for lines of one point each, and whether they follow the trends.

    Of the lines that go against one when read alone, the worst is held at 0, until the card complies. Bands
    follow a trend only together, so a column that has any keeps its stored points instead.
    """

    def scored(places: Sequence[int], points: Sequence[float]) -> list[Line]:
        return [replace(lines[place], points=float(points[place]) / lines[place].most) for place in places]

    trending = [attribute for attribute in attributes.values() if attribute.trend]
    for _ in range(len(lines) + 1):
        points, everything = best.points.tolist(), range(len(lines))
        broken = next((each for each in trending if not follows_trend(scored(everything, points), each)), None)
        if broken is None:
            return best, True
        own = [place for place in everything if broken.name in lines[place].columns]
        if all(any(follows_trend([replace(lines[at], points=sign)], broken) for sign in (1.0, -1.0)) for at in own):
            against = [place for place in own if not follows_trend(scored([place], points), broken)]
            best = best.holding(max(against, key=lambda place: abs(points[place])), 0.0)
        else:
            for place in own:
                best = best.holding(place, stored[place])
    return best, False


def rounded(best: Gaussian, lines: Sequence[Line], units: Floats, *, is_chance: bool) -> list[float]:
    """Each line's points, of which its unit makes a margin of 1. The largest go first; the rest make up for them."""
    written, signs = [0.0] * len(lines), np.sign(best.points)
    for place in sorted(range(len(lines)), key=lambda place: -abs(best.points[place])):
        exact = float(best.points[place] * units[place])
        if exact * signs[place] <= 0:  # making up for others must not turn a line round
            written[place] = 0.0
        elif is_chance and not lines[place].slope:
            written[place] = float(round(exact))
        else:
            short, long = (float(f"{exact:.{digits}g}") for digits in (2, 3))
            is_enough = ((short - exact) / units[place]) ** 2 < 2 * tuning.DIGIT_NATS * best.covariance[place, place]
            written[place] = short if is_enough else long
        best = best.holding(place, written[place] / units[place])
    return written
