"""The `cuts` option of the learners."""

import numpy as np

from inductdb.ees.examples import Examples
from inductdb.ees.index import Cuts
from inductdb.learners.options import PointsOptions, RuleOptions
from inductdb.models import Discretization, Stored, caseless
from inductdb.work import Work


def allowed_cuts(options: RuleOptions | PointsOptions, examples: Examples, work: Work) -> Cuts:
    """The thresholds that the `cuts` option allows: a stored discretization's, or those of one fitted now."""
    if options.cuts is None:
        return {}
    model: Discretization = (
        options.cuts.model if isinstance(options.cuts, Stored) else options.cuts.fit(examples, work.silent())
    )
    ordered = {caseless(each.name): each for each in examples.attributes if not each.nominal}
    return {
        own.name: np.unique([own.position(own.coerce(cut)) for cut in model.cuts(each.name)])
        for each in model.attributes
        if (own := ordered.get(caseless(each.name)))
    }
