"""Equal-frequency intervals, which hold equally many rows as far as tied values allow."""

from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.columns import discretize
from inductdb.learners.options import EqualOptions
from inductdb.models import Discretization
from inductdb.work import Work


def fit(dataset: Dataset, options: EqualOptions, work: Work) -> Discretization:
    return discretize(dataset, work, lambda column: column.cuts_in(column.quantile_gaps(options.bins)))
