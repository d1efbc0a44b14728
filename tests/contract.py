"""The learners that the shared tests run on, each with every task that it supports.

All lists here come from the registry, so a new learner inherits every shared test that applies to it.

One table serves all tasks if its target c holds 0 and 1. That is two classes, the risk of 1, and a quantity, and
`decisions` rounds any of their predictions back to 0 or 1.
"""

from typing import NamedTuple

import pytest
from support import predictions

from inductdb.learners.registry import METHODS, methods_for
from inductdb.models import Predictor, RuleFamily

ROLES = {"class": "TARGET c", "risk": "TARGET c RISK 1", "quantity": "QUANTITY c"}


class LearnerTask(NamedTuple):
    """A learner, and one of the tasks that it supports."""

    name: str
    task: str

    def __str__(self):
        return f"{self.name}-{self.task}"

    @property
    def roles(self):
        return ROLES[self.task]

    @property
    def kind(self):
        return METHODS[self.name].model_type.kind

    def takes(self, option):
        """Return whether the learner has an option, or learns through rules whose learner has it."""
        options = METHODS[self.name].options
        return option in options or ("rules" in options and option in METHODS["anneal"].options)

    def call(self, **options):
        """Return the learner's call as text. Options that it lacks go to the learner of its rules."""
        declared = METHODS[self.name].options
        settings = [f"{name} = {value}" for name, value in options.items() if name in declared]
        if for_rules := [f"{name} = {value}" for name, value in options.items() if name not in declared]:
            settings.append(f"rules = anneal({', '.join(for_rules)})")
        return f"{self.name}({', '.join(settings)})"

    def learn(self, db, clauses="", *, source="t", **options):
        """Learn the model m, and return the notices as one text."""
        result = db.execute(f"LEARN {self.call(**options)} FROM {source} {self.roles} {clauses} AS m")
        return "\n".join(result.notices)


def _tasks_of(method):
    tasks = ["class"] if method.model_type.gives_classes else []
    return [*tasks, "risk", "quantity"] if method.predicts_numbers else tasks


LEARNER_TASKS = [LearnerTask(method.name, task) for method in methods_for(Predictor) for task in _tasks_of(method)]
LEARNERS = [method.name for method in methods_for(Predictor)]
RULE_LEARNERS = [method.name for method in methods_for(RuleFamily)]
CLASS_LEARNERS = [learner.name for learner in LEARNER_TASKS if learner.task == "class"]


def for_each(learners):
    """Return a mark that runs a test once for each of some learners with their tasks, which it gets as `learner`."""
    assert learners, "the test would never run"
    return pytest.mark.parametrize("learner", learners, ids=str)


def for_each_learner_with(option, tasks=tuple(ROLES)):
    return for_each([learner for learner in LEARNER_TASKS if learner.takes(option) and learner.task in tasks])


for_each_learner_and_task = for_each(LEARNER_TASKS)
for_each_class_learner = for_each([learner for learner in LEARNER_TASKS if learner.task == "class"])
for_each_estimate = for_each([learner for learner in LEARNER_TASKS if learner.task != "class"])
# For what a statement does before or after the search, where the task makes no difference.
for_each_learner = for_each([LearnerTask(method.name, _tasks_of(method)[0]) for method in methods_for(Predictor)])


def decisions(db, source):
    """Return the predictions of the model m, rounded to 0 or 1. A row without an answer gives None."""
    return [None if prediction is None else round(prediction) for prediction in predictions(db, source)]
