"""Measures the groups of CLUSTER on some rows, for their page."""

from dataclasses import replace

from inductdb import limits
from inductdb.binding.columns import bind
from inductdb.binding.context import Context
from inductdb.binding.counting import recount
from inductdb.binding.sources import Relation
from inductdb.errors import Error
from inductdb.evaluation.group_traits import profile_groups
from inductdb.exporters.html.evidence import Sample
from inductdb.exporters.html.kinds import sample_from_counts
from inductdb.learners.clustering import sample_size
from inductdb.models import FirstMatch, Stored
from inductdb.models.related.terms import TermName
from inductdb.storage.column_batches import Selection
from inductdb.storage.encoding import load_dataset
from inductdb.storage.profile import with_legal_values


def measure_groups(stored: Stored[FirstMatch], source: Relation, context: Context) -> Sample:
    """Return the sizes of the groups, and their traits among those of the model's attributes that the source has."""
    model = stored.model
    links = {name.term.link for name in model.inputs if isinstance(name, TermName)}

    def is_available(name: str) -> bool:
        # The page must not depend on a related table that the rules do not need.
        return name.term.link in links if isinstance(name, TermName) else source.column(name) is not None

    attributes = [
        attribute for attribute in model.attributes if attribute.name in model.inputs or is_available(attribute.name)
    ]
    rows = bind(model, [*attributes, model.target], source, stored.name, context, stored.seen).labelled(model.target)
    counted = recount(model, rows, context)
    if not any(counted.target.rows):
        raise Error(f"no row of {source.title} falls into a group", source.at)
    attributes = with_legal_values(context.engine, Selection(rows), attributes)
    dataset = load_dataset(context.engine, rows, attributes, counted.target, sample_size(attributes), 0)
    traits = {profile.label: profile.traits for profile in profile_groups(model, dataset, limits.SHARED_ROWS)}
    sample = sample_from_counts(replace(stored, model=counted))
    return replace(sample, profiles=[each._replace(traits=traits.get(each.label, [])) for each in sample.profiles])
