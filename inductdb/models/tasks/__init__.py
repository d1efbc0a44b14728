"""Tasks: what a model is asked to predict.

task             asks for                                       a rule's answer
Classification   one of the target's values                     a class
Risk             the probability of one value of the target     a number, 0 to 1
Duration         the probability of an event within a horizon   a number, 0 to 1
Quantity         a number, which is regression                  a number
Rate             a number for each unit of an exposure          a number
Grouping         nothing: its rules define groups of rows       a group's number
NoTarget         nothing, as in unsupervised discretization     none

Those that answer with a number share the base class `Estimate`. Any task may have a column of sampling weights. A task
declares everything that depends on it, so other code calls its methods and does not ask which task it has. These are
the words that those methods use:

columns      The source columns that the task reads: the target, and those with the roles weight, exposure, duration.
observations What those columns hold for a row.
stratum      A group of rows that samples and folds keep in proportion, such as a class.
counts       The statistics that a rule, a node or a line keeps of its training rows. They are the number of rows of
             each class, or for an estimate the number of rows and their mean.
answer       What a rule or a leaf predicts. `Node.label` holds it.
actual       The true value of a row, with which a prediction is compared.
outputs      The columns that PREDICT adds.
outcomes     A model's predictions and the actual values, aggregated by rule. The measures are computed from them.
measure      One form of TEST's result, such as BY RULE.

To add a task, derive from `Task` in a new module, and add it to TASKS.
"""

from inductdb.models.tasks.classification import Classification
from inductdb.models.tasks.duration import Duration
from inductdb.models.tasks.estimate import Estimate
from inductdb.models.tasks.grouping import Grouping
from inductdb.models.tasks.no_target import NoTarget
from inductdb.models.tasks.quantity import Quantity
from inductdb.models.tasks.rate import Rate
from inductdb.models.tasks.risk import Risk
from inductdb.models.tasks.task import Observations, Task

# A stored model has the first of these tasks whose `from_records` recognizes its rows.
TASKS: tuple[type[Task], ...] = (NoTarget, Risk, Duration, Quantity, Rate, Grouping, Classification)

__all__ = [
    "TASKS",
    "Classification",
    "Duration",
    "Estimate",
    "Grouping",
    "NoTarget",
    "Observations",
    "Quantity",
    "Rate",
    "Risk",
    "Task",
]
