"""What a revision is bound by, and what it hands back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from inductdb.learners.registry import METHODS, Learner
from inductdb.models import Condition, Predictor, terms_of

P = TypeVar("P", bound=Predictor)


@dataclass(frozen=True)
class Remit:
    settings: Mapping[str, Any]  # the options that the model was made under, where it has any
    kept: Collection[int]  # the numbers of the rules that must stay
    keeps_all: bool
    fixed: Collection[int] = ()  # the kept rules whose estimate or points a person wrote, and which therefore stay

    def learner(self, name: str) -> Learner[Any]:
        return Learner.of(name, **{key: value for key, value in self.settings.items() if key in METHODS[name].options})

    def excess(self, option: str, count: int) -> int:
        """By how much a count passes the limit that an option sets."""
        return max(count - int(self.settings.get(option, count)), 0)

    def excess_of(self, condition: Condition) -> int:
        lists = (len(test.operands) for test in condition if test.operator in ("IN", "NOT IN"))
        too_many_values = sum(self.excess("max_values", values) for values in lists)
        return self.excess("max_conditions", len(terms_of(condition))) + too_many_values


class Revision(NamedTuple, Generic[P]):
    model: P
    origins: dict[int, int]  # for each of its parts that descends from a stored one, that one's number
