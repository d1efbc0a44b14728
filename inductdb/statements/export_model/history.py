"""The versions that a model was made from, and the approvals of its name."""

from inductdb.binding.context import Context
from inductdb.exporters.html.evidence import History
from inductdb.models import Model, Stored
from inductdb.models.records import Record


def history_of(stored: Stored[Model], context: Context) -> History:
    versions = [context.knowledge.find(stored.name, stored.version)]
    while (parent := _parent(versions[-1], context)) and parent not in versions:
        versions.append(parent)
    return History(versions, versions[-1]["parent"], context.knowledge.approvals(stored.name))


def _parent(row: Record, context: Context) -> Record | None:
    if row["parent"] is None:
        return None
    name, _, version = row["parent"].rpartition("@")
    parent = next((each for each in context.knowledge.versions(name) if str(each["version"]) == version), None)
    # An imported model's parent lived in another database, whatever is named so here.
    if parent and row["imported"] and not (parent["imported"] and parent["created_at"] <= row["created_at"]):
        return None
    return parent
