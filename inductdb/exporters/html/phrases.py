"""The words in which a page names what a model predicts.

A class such as 1 or TRUE would mean nothing on its own, so it is named with its column.
"""

from inductdb.models import Domain, Duration, Rate, Task, Value, literal, plain


def needs_column(label: Value, target: Task) -> bool:
    """Return whether a class is named with its column. Text needs none, nor does what stands for unknown classes."""
    return target.domain is not Domain.TEXT and label in target.values


def class_name(label: Value, target: Task) -> str:
    """Return a class as a heading or a cell shows it: `good`, or `default = 1`."""
    return class_in_sentence(label, target) if needs_column(label, target) else plain(label)


def class_in_sentence(label: Value, target: Task) -> str:
    """Return a class as it stands among other words: `'good'`, or `default = 1`."""
    return f"{target.name} = {literal(label)}" if needs_column(label, target) else literal(label)


def subject(target: Task) -> str:
    """Return what is predicted, such as "claims per years" or "risk that default is 1"."""
    if isinstance(target, Rate):
        return f"{target.name} per {target.exposure_column.name}"
    if not (target.predicts_number and target.values):
        return target.name
    risk = f"risk that {target.name} is {literal(target.values[0])}"
    return f"{risk} {deadline(target)}" if isinstance(target, Duration) else risk


def deadline(target: Duration) -> str:
    return f"by the time {target.duration_column.name} reaches {literal(target.horizon)}"
