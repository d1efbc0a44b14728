"""The index against its row-by-row twin."""

import numpy as np
import pytest

from inductdb.ees.examples import Examples
from inductdb.ees.index import Ees
from inductdb.ees.scan import scan
from inductdb.models import Attribute, Classification


def random_examples(draw, rows):
    values = np.array([draw.normal(size=rows), draw.integers(0, 5, rows), draw.integers(0, 7, rows)])
    values[draw.random(values.shape) < 0.1] = np.nan
    labels = np.sort(draw.integers(0, 3, rows)).astype(np.int32)
    attributes = (
        Attribute("x", "DOUBLE"),
        Attribute("n", "INTEGER"),
        Attribute("k", "VARCHAR", True, tuple("abcdefg")),
    )
    target = Classification(
        "c", "INTEGER", True, (0, 1, 2), tuple(np.bincount(labels, minlength=3).tolist()), (1.0,) * 3
    )
    return Examples(attributes, target, values, labels)


@pytest.mark.parametrize("rows", [1, 15, 63, 64, 65, 192, 1000, 5000])
def test_the_index_counts_what_a_scan_counts(rows):
    draw = np.random.default_rng(rows)
    ees = Ees(random_examples(draw, rows))
    rules = [
        {
            int(at): draw.random(ees.codings[at].size + 1) < draw.random()
            for at in draw.permutation(3)[: draw.integers(4)]
        }
        for _ in range(200)
    ]
    counts = ees.count(rules)
    assert counts.any()
    assert counts.tolist() == scan(ees, rules).tolist()


def test_codes_stand_for_the_values_between_cuts():
    examples = random_examples(np.random.default_rng(0), 500)
    ees = Ees(examples, {"x": np.array([-0.5, 1.0])})
    inside = (examples.values[0] > -0.5) & (examples.values[0] <= 1)
    [counts] = ees.count([{0: np.array([False, True, False, False])}])
    assert counts.tolist() == np.bincount(examples.labels[inside]).tolist()


def test_the_codes_of_an_attribute_are_bounded():
    assert Ees(random_examples(np.random.default_rng(0), 5000)).codings[0].size == 256
