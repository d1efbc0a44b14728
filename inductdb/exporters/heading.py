"""Writes the comment at the top of an export, which says what the model predicts and where it came from."""

from inductdb.models import Model, Stored, Task
from inductdb.sql_text import identifier
from inductdb.wording import one_line

# A task's own noun would mislead for these: the prediction of a duration is not a length of time.
_PREDICTION_NOUNS = {"rate": "amount for one unit of exposure", "duration": "chance of the event by the horizon"}
_ROLE_NAMES = {"weight": "Weighted by", "exposure": "Exposure", "duration": "Duration"}


def prediction_noun(task: Task) -> str:
    """Return what a task's prediction is, in words that hold no text from the user."""
    return _PREDICTION_NOUNS.get(task.noun, task.noun)


def _task_facts(task: Task) -> dict[str, str]:
    """Return what the model's summary leaves unclear. That is nothing if the task has only a target."""
    facts = {_ROLE_NAMES[role]: identifier(column.name) for role, column in task.role_columns.items()}
    if task.noun in _PREDICTION_NOUNS:
        return {"Prediction": f"the {prediction_noun(task)}, which is {task.title}", **facts}
    return facts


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
    all_facts = _task_facts(stored.model.target) | _provenance_facts(stored)
    facts = (f"{name}: {one_line(fact)}" for name, fact in all_facts.items())
    # Python looks for an encoding declaration in the first two lines, so they hold no text from the user.
    lines = ["Exported by inductdb.", "", stored.summary, *facts]
    # In Spark, a final backslash would make the next line part of the comment.
    lines = [f"{line}." if line.endswith("\\") else line for line in lines]
    return [f"{comment} {line}".rstrip() for line in lines]
