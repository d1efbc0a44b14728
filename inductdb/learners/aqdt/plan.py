"""The settings of one conversion, which come from the clauses of AQDT or from the options of the learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from inductdb.learners.options import CRITERIA, MAX_LEAVES
from inductdb.sql_text import Value

Lef = Sequence[tuple[str, float]]  # criteria in order, each with its tolerance as a share of the best score
PUBLISHED_LEF: Lef = tuple((criterion, 0.0) for criterion in CRITERIA)


@dataclass(frozen=True)
class Plan:
    lef: Lef = ()  # empty unless the user gave one
    compact: bool = True  # whether values share a branch where they can, or each value gets its own
    costs: Mapping[str, float] = field(default_factory=dict)  # the cost of measuring some columns; the others cost 1
    without: frozenset[str] = frozenset()  # the columns that the tree may not test
    priors: Mapping[Value, float] = field(default_factory=dict)  # the share of every class, or empty to keep the rows'
    max_leaves: int = MAX_LEAVES
    fidelity: float | None = None  # the share of rows on which the tree must agree; None asks for an exact tree
    keeps_unknown: bool = False  # whether rows that the rules leave unknown must stay unknown
    legal_only: bool = False  # whether missing and unseen values get no branch
    monotone: Mapping[str, int] = field(default_factory=dict)  # the trend that the rules follow in some columns
