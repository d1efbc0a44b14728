"""The `cuts` option, which restricts a learner to the thresholds of a discretization."""

from collections.abc import Mapping

import numpy as np

from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.learners.options import PointsOptions, RuleOptions
from inductdb.models import Stored
from inductdb.sql_text import fold_case
from inductdb.work import Work


def allowed_cuts(options: RuleOptions | PointsOptions, dataset: Dataset, work: Work) -> Cuts:
    """Return the thresholds that the option allows. If it names a discretizer, that is fitted to the data set now."""
    if options.cuts is None:
        return {}
    if isinstance(options.cuts, Mapping):  # the thresholds themselves, restored from a training spec
        cuts = options.cuts
    else:
        model = options.cuts.model if isinstance(options.cuts, Stored) else options.cuts.fit(dataset, work.silent())
        cuts = {name: model.cuts(name) for name in model.inputs}
    ordered = {fold_case(attribute.name): attribute for attribute in dataset.attributes if not attribute.nominal}
    return {
        attribute.name: np.unique([attribute.position(attribute.coerce(cut)) for cut in thresholds])
        for name, thresholds in cuts.items()
        if (attribute := ordered.get(fold_case(name)))
    }
