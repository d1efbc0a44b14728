"""What a revision must respect, and what it returns. This module does not import numba."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from inductdb.learners.registry import METHODS, Learner
from inductdb.models import Condition, Predictor, terms_of

P = TypeVar("P", bound=Predictor)


@dataclass(frozen=True)
class Constraints:
    """The numbers here are those of the stored model's rules or lines."""

    settings: Mapping[str, Any]  # the options that the stored model was learned with, such as `max_rules`
    kept_conditions: Collection[int]  # these must keep their conditions (KEEP RULES)
    keeps_all: bool  # KEEP ALL: only the answers or the points are fitted again
    fixed_answers: Collection[int] = ()  # those of them whose estimate or points a person wrote, which stay too

    def learner(self, name: str) -> Learner[Any]:
        """Return a learner with those of the settings that it takes."""
        return Learner.of(name, **{key: value for key, value in self.settings.items() if key in METHODS[name].options})

    def excess(self, option: str, count: int) -> int:
        """Return by how much a count exceeds the limit that an option sets, if that is set."""
        return max(count - int(self.settings.get(option, count)), 0)

    def condition_excess(self, condition: Condition) -> int:
        """Return by how much a condition exceeds `max_conditions` and `max_values` together."""
        list_lengths = (len(test.operands) for test in condition if test.operator in ("IN", "NOT IN"))
        too_many_values = sum(self.excess("max_values", length) for length in list_lengths)
        return self.excess("max_conditions", len(terms_of(condition))) + too_many_values


class Revision(NamedTuple, Generic[P]):
    model: P
    origins: dict[int, int]  # from the number of each rule or line to that of the stored one that it descends from
