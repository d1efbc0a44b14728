"""Where a model came from, for the top of whatever it is exported as."""

from inductdb.models import Model, Stored
from inductdb.wording import one_line


def provenance_facts(stored: Stored[Model]) -> dict[str, str]:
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
    """Lines of comment. The first two hold no text of the user's, where Python would read an encoding."""
    facts = (f"{name}: {one_line(fact)}" for name, fact in provenance_facts(stored).items())
    lines = ["Exported by inductdb.", "", stored.summary, *facts]
    # The full stop keeps a last backslash from joining the next line to the comment, as it would in Spark.
    return [f"{comment} {line}{'.' * line.endswith(chr(92))}".rstrip() for line in lines]
