"""The questions that a model can answer. A new one is a module, and a line here."""

from inductdb.models.tasks.classification import Classification, NoTarget
from inductdb.models.tasks.estimate import Estimate
from inductdb.models.tasks.quantity import Quantity
from inductdb.models.tasks.risk import Risk
from inductdb.models.tasks.task import Task

# The first to claim a model's rows reads them.
TASKS: tuple[type[Task], ...] = (NoTarget, Risk, Quantity, Classification)

__all__ = ["TASKS", "Classification", "Estimate", "NoTarget", "Quantity", "Risk", "Task"]
