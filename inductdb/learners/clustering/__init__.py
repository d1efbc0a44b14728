"""Conceptual clustering: groups of similar rows, each of which is defined by one short rule.

The idea is that of Michalski and Stepp's CLUSTER/2 (1983). The measure is that of k-means: the weighted squared
distance of the rows to the means of their groups. As in Lloyd's algorithm, the search takes turns at moving the means
and at reassigning the rows. But a row can be reassigned only by changing a rule, so the groups are always exactly what
the rules say.

space.py         turns the rows into points, so that no outlier or skewed amount rules the distances
kmeans.py        plain k-means, which gives the search its first means
group_count.py   chooses the number of groups, and tells whether there are any real ones
rule_search.py   the search for the rules
tuning.py        the tuned numbers
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.binning import Binner
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.errors import Error
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.group_count import real_groups
from inductdb.learners.clustering.rule_search import RuleSearch
from inductdb.learners.clustering.space import n_coordinates, points_of
from inductdb.learners.common.special_codes import on_real_columns, with_codes_apart
from inductdb.models import Attribute, Condition
from inductdb.search.binned_tests import to_selector
from inductdb.search.selectors import passing, plainest_condition
from inductdb.work import Work


class Clusters(NamedTuple):
    conditions: list[Condition]  # of the rules in their order. The last is empty, since it is the ELSE.
    are_real: bool  # False if the number of groups was to be chosen, and the rows showed none


def sample_size(attributes: Sequence[Attribute]) -> int:
    """Return the most rows to cluster."""
    fitting = tuning.SAMPLE_CELLS // sum(map(n_coordinates, attributes))
    return max(min(fitting, tuning.SAMPLE_ROWS), tuning.MIN_SAMPLE_ROWS)


def find_clusters(dataset: Dataset, n_groups: int | None, work: Work) -> Clusters:
    """Without `n_groups`, the number is chosen."""
    rng, space = np.random.default_rng(0), points_of(dataset)
    means = None if n_groups else real_groups(space, rng, work)
    if means is not None:
        # Halving a column of noise can lower the distance more than parting two real groups does, so it is left out.
        differs = means.var(axis=0) > tuning.MIN_BETWEEN_SHARE * space.points.var(axis=0)
        space, means = space._replace(points=space.points * differs), means * differs
    searched = with_codes_apart(dataset)
    ees = _index(searched)
    rules = RuleSearch(ees, space).best_rules(n_groups or (2 if means is None else len(means)), means, rng, work)
    if not rules:
        raise Error("no short rule can divide these rows into groups, since nearly all of them are alike")
    if n_groups and len(rules) + 1 < n_groups:
        raise Error(f"short rules can tell only {len(rules) + 1} groups apart in these rows, and not {n_groups}")

    conditions, remaining = [], np.ones(len(dataset), dtype=np.bool_)
    for rule in rules:
        selectors = [to_selector(ees, test) for test in rule]
        condition = plainest_condition(selectors, searched, {}, np.flatnonzero(remaining))
        conditions.append(on_real_columns(condition, dataset))
        remaining &= ~passing(selectors, searched)
    return Clusters([*conditions, ()], are_real=bool(n_groups) or means is not None)


def _index(dataset: Dataset) -> Ees:
    binner = Binner(max_bins=tuning.QUANTILES + 1, max_categories=tuning.MAX_TESTED_CATEGORIES)
    cuts = {
        attribute.name: np.union1d(binner.thresholds(attribute, values, dataset.labels), _widest_gaps(values))
        for attribute, values in zip(dataset.attributes, dataset.X, strict=True)
        if not attribute.nominal
    }
    return Ees(dataset, binner.fit(dataset, cuts))


def _widest_gaps(values: Floats) -> Floats:
    """Return the value below each of the widest gaps. A quantile seldom falls just where one group ends."""
    ordered = np.sort(values[np.isfinite(values)])
    n_extreme = max(round(tuning.MIN_GROUP_SHARE * len(ordered)) - 1, 0)  # these are too few to be a group
    inner = ordered[n_extreme : len(ordered) - n_extreme]
    return inner[np.argsort(-np.diff(inner / 2), kind="stable")[: tuning.WIDEST_GAPS]]
