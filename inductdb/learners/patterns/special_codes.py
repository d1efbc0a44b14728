"""Searching columns that have special codes. Each becomes two attributes, as in learners/common/special_codes.py."""

import math
from collections.abc import Collection
from dataclasses import replace

from inductdb.ees.dataset import Dataset
from inductdb.learners.common.special_codes import on_real_columns, with_codes_apart
from inductdb.models import Condition, Test
from inductdb.models.conditions import terms_of

_FAILED_BY_NAN = ("=", "IN", "<", "<=", "BETWEEN")  # in SQL, where NaN is a number above infinity


def searchable(dataset: Dataset, with_nan: Collection[str]) -> tuple[Dataset, set[str]]:
    """Return the data set with its codes set apart, and those of the columns with NaN that have no codes.

    In a column with both, no test may accept a missing value, since SQL would not take NaN for one.
    """
    with_codes = [attribute.name for attribute in dataset.attributes if attribute.special]
    if not with_codes:
        return dataset, set(with_nan)
    apart = with_codes_apart(dataset)
    added = zip(with_codes, apart.attributes[len(dataset.attributes) :], strict=True)
    barred = apart.missing_fails_all_tests | {attribute.name for name, attribute in added if name in with_nan}
    return replace(apart, missing_fails_all_tests=barred), set(with_nan).difference(with_codes)


def for_source(condition: Condition, dataset: Dataset, with_nan: Collection[str]) -> Condition:
    """Return a condition on the `searchable` data set as one on the real columns, which `dataset` has."""
    condition, written = on_real_columns(condition, dataset), list[Test]()
    for term in terms_of(condition):
        tests = [test for test in condition if test.term == term]
        has_codes_and_nan = term.column in with_nan and dataset.attributes_by_name[term.column or ""].special
        if has_codes_and_nan and not any(test.operator in _FAILED_BY_NAN for test in tests):
            tests.append(Test(term, "<=", (math.inf,)))
        written += tests
    return tuple(written)
