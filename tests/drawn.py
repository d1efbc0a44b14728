"""Data sets drawn at random for any of the three tasks, to hand straight to a learner."""

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.ees.sampling import canonical_order
from inductdb.learners.registry import Learner
from inductdb.models import Attribute, Classification
from inductdb.models.tasks.quantity import Quantity
from inductdb.models.tasks.risk import Risk
from inductdb.work import Work

TASKS = ["class", "risk", "quantity"]


def numbers(count, trends=()):
    return [Attribute(f"x{at}", "DOUBLE", trend=trends[at] if at < len(trends) else 0) for at in range(count)]


def codes(count):
    return Attribute("code", "INTEGER", True, tuple(range(count)))


def dataset_for(task, attributes, values, actual):
    values, actual = np.array(values, dtype=np.float64), np.array(actual, dtype=np.float64)
    labels = (np.zeros_like(actual) if task == "quantity" else actual).astype(np.int32)
    if task == "quantity":
        target = Quantity.of(Attribute("y", "DOUBLE"), len(actual), actual.mean(), actual.std())
    elif task == "risk":
        target = Risk.of(Attribute("y", "INTEGER"), 1, len(actual), int(actual.sum()))
    else:
        rows = tuple(np.bincount(labels).tolist())
        target = Classification("y", "INTEGER", True, tuple(range(len(rows))), rows, (1.0,) * len(rows))
    order = canonical_order(np.vstack([values, actual]), labels)
    return Dataset(tuple(attributes), target, values.take(order, axis=1), labels[order], actual[order])


def noisy(task, attributes, values, signal, draw):
    """The signal with logistic noise is the quantity, and its sign the class. So it is a risk's log odds."""
    amounts = signal + draw.logistic(size=len(signal))
    return dataset_for(task, attributes, values, amounts if task == "quantity" else amounts > 0)


def learned(dataset, work=None, **options):
    return Learner.of("anneal", **options).fit(dataset, work or Work())
