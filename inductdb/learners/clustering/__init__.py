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

from typing import NamedTuple

import numpy as np

from inductdb.ees.binning import Binner
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.errors import Error
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.group_count import count_groups
from inductdb.learners.clustering.rule_search import RuleSearch
from inductdb.learners.clustering.space import points_of
from inductdb.learners.common.special_codes import on_real_columns, with_codes_apart
from inductdb.models import Condition
from inductdb.search.binned_tests import to_selector
from inductdb.search.selectors import passing, plainest_condition
from inductdb.work import Work


class Clusters(NamedTuple):
    conditions: list[Condition]  # of the rules in their order. The last is empty, since it is the ELSE.
    are_real: bool  # False if the number of groups was to be chosen, and the rows showed none


def find_clusters(dataset: Dataset, n_groups: int | None, work: Work) -> Clusters:
    rng, are_real = np.random.default_rng(0), True
    space = points_of(dataset)
    if n_groups is None:
        found = count_groups(space, rng, work)
        n_groups, are_real = max(found, 2), found > 1
    searched = with_codes_apart(dataset)
    ees = Ees(searched, Binner(max_bins=tuning.MAX_BINS, max_categories=tuning.MAX_TESTED_CATEGORIES).fit(searched))
    rules = RuleSearch(ees, space).best_rules(n_groups, rng, work)
    if len(rules) + 1 < n_groups:
        found_text = f"only {len(rules) + 1} groups" if rules else "no groups"
        raise Error(f"short rules can tell {found_text} apart in these rows, and not {n_groups}")

    conditions, remaining = [], np.ones(len(dataset), dtype=np.bool_)
    for rule in rules:
        selectors = [to_selector(ees, test) for test in rule]
        condition = plainest_condition(selectors, searched, {}, np.flatnonzero(remaining))
        conditions.append(on_real_columns(condition, dataset))
        remaining &= ~passing(selectors, searched)
    return Clusters([*conditions, ()], are_real)
