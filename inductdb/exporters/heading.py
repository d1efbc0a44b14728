"""Writes the comment at the top of an export, which says where the model came from."""

from inductdb.models import Model, Stored
from inductdb.wording import one_line


def _provenance_facts(stored: Stored[Model]) -> dict[str, str]:
    provenance = stored.provenance
    facts = {
        "Approved": "yes" if stored.is_approved else "no",
        "Statement": provenance.statement,
        "Source": provenance.source,
        "Made from": provenance.parent,
        "Fingerprint of the rows": provenance.fingerprint,
        "Created": f"{provenance.created_at:%Y-%m-%d %H:%M:%S} UTC",
    }
    return {name: fact for name, fact in facts.items() if fact}


def heading(stored: Stored[Model], comment: str) -> list[str]:
    """Return the lines of the heading, each starting with the language's `comment` marker."""
    facts = (f"{name}: {one_line(fact)}" for name, fact in _provenance_facts(stored).items())
    # Python looks for an encoding declaration in the first two lines, so they hold no text from the user.
    lines = ["Exported by inductdb.", "", stored.summary, *facts]
    # In Spark, a final backslash would make the next line part of the comment.
    lines = [f"{line}." if line.endswith("\\") else line for line in lines]
    return [f"{comment} {line}".rstrip() for line in lines]
