"""The questions that a model can answer. A new one is a module, and a line here."""

from inductdb.models.questions.classification import Classification, Unlabelled
from inductdb.models.questions.estimate import Estimate
from inductdb.models.questions.quantity import Quantity
from inductdb.models.questions.question import Question
from inductdb.models.questions.risk import Risk

# The first to claim a model's rows reads them.
QUESTIONS: tuple[type[Question], ...] = (Unlabelled, Risk, Quantity, Classification)

__all__ = ["QUESTIONS", "Classification", "Estimate", "Quantity", "Question", "Risk", "Unlabelled"]
