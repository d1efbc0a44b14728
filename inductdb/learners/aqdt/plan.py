"""What the user wants of a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from inductdb.learners.options import CRITERIA, MAX_LEAVES
from inductdb.models import Value

Lef = Sequence[tuple[str, float]]  # criteria with their tolerances
PUBLISHED_LEF: Lef = tuple((criterion, 0.0) for criterion in CRITERIA)


@dataclass(frozen=True)
class Plan:
    lef: Lef = ()  # as the user named it
    compact: bool = True
    costs: Mapping[str, float] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    priors: Mapping[Value, float] = field(default_factory=dict)  # a share for every class, or none
    max_leaves: int = MAX_LEAVES
    fidelity: float | None = None  # None asks for an exact tree
    keeps_unknown: bool = False
    legal_only: bool = False
    monotone: Mapping[str, int] = field(default_factory=dict)  # the trends that the rules follow
