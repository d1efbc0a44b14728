"""The `cuts` option of the learners."""

from collections.abc import Mapping

import numpy as np

from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.learners.options import PointsOptions, RuleOptions
from inductdb.models import Stored, caseless
from inductdb.work import Work


def allowed_cuts(options: RuleOptions | PointsOptions, dataset: Dataset, work: Work) -> Cuts:
    """The thresholds that the `cuts` option allows: a stored discretization's, or those of one fitted now."""
    if options.cuts is None:
        return {}
    if isinstance(options.cuts, Mapping):  # as a training spec holds them
        cuts = options.cuts
    else:
        model = options.cuts.model if isinstance(options.cuts, Stored) else options.cuts.fit(dataset, work.silent())
        cuts = {name: model.cuts(name) for name in model.inputs}
    ordered = {caseless(each.name): each for each in dataset.attributes if not each.nominal}
    return {
        attribute.name: np.unique([attribute.position(attribute.coerce(cut)) for cut in thresholds])
        for name, thresholds in cuts.items()
        if (attribute := ordered.get(caseless(name)))
    }
