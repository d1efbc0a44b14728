"""Lists the versions that a model was made from, and the approvals of its name."""

from inductdb.binding.context import Context
from inductdb.exporters.html.evidence import History
from inductdb.models import Model, Stored
from inductdb.statements.export_model.sharing import shareable_source


def load_history(stored: Stored[Model], context: Context, *, with_statements: bool) -> History:
    versions = context.knowledge.lineage(stored.name, stored.version)
    if not with_statements:
        versions = [row | {"statement": "", "source": shareable_source(row["source"], context)} for row in versions]
    return History(versions, versions[-1]["parent"], context.knowledge.approvals(stored.name))
