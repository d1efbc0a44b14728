"""The data set, the binner and the bitmap index, against the same work done row by row."""

from dataclasses import replace

import numpy as np
import pytest

from inductdb.ees.binning import Binner
from inductdb.ees.bitmaps import pack, unpack
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.ees.index import Ees
from inductdb.models import Attribute, Classification
from inductdb.search.binned_tests import BinnedTest, covers, passing_rows, to_condition


def random_dataset(draw, rows, categories=7):
    X = np.array([draw.normal(size=rows), draw.integers(0, 5, rows), draw.integers(0, categories, rows)])
    X[draw.random(X.shape) < 0.1] = np.nan
    labels = np.sort(draw.integers(0, 3, rows))
    attributes = (
        Attribute("x", "DOUBLE"),
        Attribute("n", "INTEGER"),
        Attribute("k", "INTEGER", True, tuple(range(categories))),
    )
    target = Classification.of(Attribute("c", "INTEGER"), dict(enumerate(np.bincount(labels, minlength=3).tolist())))
    return Dataset.of_classes(attributes, target, X, labels)


def index_of(dataset, cuts=None, **settings):
    return Ees(dataset, Binner(**settings).fit(dataset, cuts))


@pytest.mark.parametrize("rows", [1, 15, 63, 64, 65, 192, 1000])
def test_the_bitmaps_give_the_rows_that_a_scan_gives(rows):
    draw = np.random.default_rng(rows)
    ees, n_covered = index_of(random_dataset(draw, rows)), 0
    for _ in range(100):
        masks = {at: draw.random(ees.n_bins[at] + 1) < draw.random() for at in draw.permutation(3)[: draw.integers(4)]}
        expected = np.ones(rows, dtype=bool)
        for attribute, mask in masks.items():
            expected &= mask[ees.binned[attribute]]
        [bitmap] = covers(ees.bitmaps, [tuple(BinnedTest.from_mask(*each) for each in masks.items())])
        assert unpack(bitmap)[ees.row_bits].tolist() == expected.tolist()
        assert unpack(bitmap).sum() == expected.sum()
        n_covered += expected.sum()
    assert n_covered


@pytest.mark.parametrize("settings", [{}, {"max_categories": 4}, {"round_thresholds": True, "n_quantiles": 9}])
def test_a_binned_test_and_its_condition_pass_the_same_rows(settings):
    draw = np.random.default_rng(0)
    ees = index_of(random_dataset(draw, 500), **settings)
    for attribute in [0, 1, 2] * 30:
        mask = draw.random(ees.n_bins[attribute] + 1) < 0.5
        if not ees.nominal[attribute]:
            start, stop = sorted(draw.integers(0, len(mask), 2))
            mask[:-1] = (np.arange(len(mask) - 1) >= start) & (np.arange(len(mask) - 1) < stop)
        if mask.any() and not mask.all():
            test = BinnedTest.from_mask(attribute, mask)
            assert matches(to_condition(ees, test), ees.dataset).tolist() == passing_rows(ees, test).tolist()


def test_given_cuts_are_the_thresholds_unless_they_leave_a_bin_empty():
    dataset = random_dataset(np.random.default_rng(0), 500)
    ees = index_of(dataset, {"x": np.array([-99, -0.5, 1.0, 99])})
    assert ees.bins[0].thresholds.tolist() == [-0.5, 1.0]
    assert ((ees.binned[0] == 1) == ((dataset.X[0] > -0.5) & (dataset.X[0] <= 1))).all()


def test_quantile_bins_have_about_equally_many_rows():
    ees = index_of(random_dataset(np.random.default_rng(0), 5000), max_bins=50)
    counts = np.bincount(ees.binned[0])[:-1]
    assert len(counts) == 50
    assert np.ptp(counts) <= 1


def test_a_very_common_value_does_not_use_up_the_bins():
    dataset = random_dataset(np.random.default_rng(0), 5000)
    dataset.X[0, ::10], dataset.X[0, np.arange(5000) % 10 > 0] = np.arange(500) + 1, 0
    assert index_of(dataset, max_bins=20).n_bins[0] <= 4
    assert index_of(dataset, max_bins=20, cap_common_values=True).n_bins[0] >= 12


def test_tail_focus_makes_the_outer_bins_smaller():
    counts = np.bincount(index_of(random_dataset(np.random.default_rng(0), 5000), max_bins=20, tail_focus=1).binned[0])
    assert max(counts[0], counts[-2]) < counts[10] / 5


def test_quantiles_within_each_class_give_a_rare_class_thresholds():
    dataset = random_dataset(np.random.default_rng(0), 3000)
    dataset = dataset.take((dataset.labels > 0) | (np.arange(3000) < 10))
    dataset.X[0, :10] = 100 + np.arange(10)
    by_class, overall = (index_of(dataset, max_bins=16, per_class=each).bins[0].thresholds for each in (True, False))
    assert ((by_class >= 100).sum(), (overall >= 100).sum()) == (4, 0)


def test_rare_categories_share_the_first_bin_unless_they_are_preferred():
    attribute, values = Attribute("k", "VARCHAR", True, tuple("abcde")), np.array([0.0] * 5 + [1] * 6 + [2, 3])
    binner, labels = Binner(min_category_rows=5), np.zeros(13, dtype=int)
    assert binner.nominal_bins(attribute, values, labels).category_bins.tolist() == [1, 2, 0, 0, 0]
    preferred = np.arange(5) == 3
    assert binner.nominal_bins(attribute, values, labels, preferred).category_bins.tolist() == [1, 2, 0, 3, 0]


def test_the_rows_of_a_group_stay_in_one_fold_also_in_a_subset():
    dataset = random_dataset(np.random.default_rng(0), 600)
    subset = replace(dataset, groups=np.arange(600) % 50).take(np.arange(0, 600, 3))
    assert len(set(zip(subset.groups, subset.folds(5, 0), strict=True))) == 50
    assert np.ptp(np.bincount(dataset.folds(5, 0))) == 0


@pytest.mark.parametrize("length", [0, 1, 64, 70])
def test_a_mask_is_the_same_after_packing(length):
    mask = np.random.default_rng(length).random(length) < 0.5
    assert unpack(pack(mask), length).tolist() == mask.tolist()
