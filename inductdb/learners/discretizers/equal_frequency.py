"""Intervals of as many rows each as ties allow."""

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.columns import discretized
from inductdb.learners.options import EqualOptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: EqualOptions, work: Work) -> Discretization:
    return discretized(dataset, work, lambda column: column.cuts_in(column.quantile_gaps(options.bins)))
