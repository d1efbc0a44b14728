"""The questions that a model can answer. A new one is a module, and a line here."""

from inductdb.models.questions.classification import Classification, Unlabelled
from inductdb.models.questions.question import Question

QUESTIONS: tuple[type[Question], ...] = (Unlabelled, Classification)  # the first to claim a model's rows reads them

__all__ = ["QUESTIONS", "Classification", "Question", "Unlabelled"]
