"""A stored model: a model with its name and version, where it came from, and a profile of its training data."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final, Generic, Literal, TypeVar, cast

from inductdb.errors import Error
from inductdb.models.codes import Codes
from inductdb.models.kinds import KINDS
from inductdb.models.macro_sql import macro_definitions
from inductdb.models.model import Model, Predictor, SeenValues
from inductdb.models.spec import TrainingSpec
from inductdb.wording import how_many, listed, one_line

M = TypeVar("M", bound=Model)
M_co = TypeVar("M_co", bound=Model, covariant=True)

APPROVED: Final = "approved"
LATEST: Final = "latest"
Version = int | Literal["approved", "latest"] | None  # what follows @ in a model's name; None if nothing does


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a version came from, as induct.models shows it."""

    operator: str  # the learner or the operation that made it
    source: str | None
    parent: str | None  # the version that it was derived from
    options: str  # a JSON object
    statement: str
    fidelity: float | None  # for a tree made from rules, the share of rows on which it agrees with them
    training_rows: int | None
    fingerprint: str | None  # a hash of the training rows
    created_at: datetime
    seconds: float
    imported: bool = False  # whether it came from a file, so that `source` is text of unknown origin

    @property
    def exact(self) -> bool:
        """Whether it is exact. Only a tree that approximates the rules which it was made from is not."""
        return json.loads(self.options).get("exact") is not False


@dataclass(frozen=True)
class Summary:
    """The distribution of a tested attribute over all the rows of the source.

    If the rows have weights, every figure is weighted, and the counts are of effective rows (Kish).

    missing
        The share of the rows in which it is missing.
    mean, deviation
        The mean and the standard deviation, if it is numeric. Special codes are left out of both.
    seen
        Its values, if the attribute does not list them as legal values. ORDERED text does not.
    values, edges, counts
        Its histogram. With `values`, `counts` has the rows of each of them, then those of other values that were seen,
        and then those of values that are listed nowhere. With `edges`, it has the rows below the first edge, up to
        each edge, and above the last. In both cases the last count is of the missing values.
    shareable_edges
        The edges that an export may hold, since they single out no rows.
    """

    attribute: str
    missing: float
    mean: float | None
    deviation: float | None
    seen: list[str] | None = None
    values: list[str] | None = None
    edges: list[float] | None = None
    counts: list[int] | None = None
    shareable_edges: list[float] | None = None


@dataclass(frozen=True)
class Outputs:
    """The distribution of a model's outputs over all the rows of its source, including those that have no target.

    Weighted rows are counted as in a Summary.
    """

    rows: int
    part_rows: list[int]  # the number of rows of each rule, leaf or line, in their order
    # A scorecard's predictions do not follow from those counts, so they have a histogram, laid out as in a Summary.
    mean: float | None = None
    edges: list[float] | None = None
    counts: list[int] | None = None


@dataclass(frozen=True)
class Stored(Generic[M_co]):
    name: str
    version: int
    model: M_co
    provenance: Provenance
    spec: TrainingSpec
    summaries: tuple[Summary, ...] = ()  # one for each tested attribute; a model from format 1 has none
    is_approved: bool = False  # whether it is now name@approved
    outputs: Outputs | None = None  # None if it was stored without access to its source, or before format 3

    def __post_init__(self) -> None:
        # A summary that was read from a file has plain text for its name, where the model may have a related term.
        names = {name: name for name in self.model.inputs}
        summaries = (replace(each, attribute=names.get(each.attribute, each.attribute)) for each in self.summaries)
        object.__setattr__(self, "summaries", tuple(summaries))

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def seen(self) -> SeenValues:
        """The training values of each column. A model that is being exported may list only the common ones."""
        return {summary.attribute: summary.seen or summary.values or () for summary in self.summaries}

    @property
    def codes(self) -> dict[str, Codes]:
        return self.model.codes(self.model.inputs.values(), self.seen)

    def macros(self) -> list[str]:
        return macro_definitions(self.model, self.seen) if isinstance(self.model, Predictor) else []

    def is_kind(self, kind: type[Model]) -> bool:
        return isinstance(self.model, kind)

    def as_kind(self, kind: type[M]) -> "Stored[M]":
        """Return this model typed as a kind, or as a base class of several. Raise an error if it is of another kind."""
        if not self.is_kind(kind):
            suitable = (model_class for model_class in KINDS.values() if issubclass(model_class, kind))
            needed = listed((f"a {model_class.noun}" for model_class in suitable), "or")
            raise Error(f"{self.name} is a {self.model.noun}; this needs {needed}")
        return cast(Stored[M], self)

    @property
    def summary(self) -> str:
        """One line with the model's name, size and origin."""
        model, provenance = self.model, self.provenance
        size = how_many(model.size, *model.units)
        facts = [f"{size} for {model.target.title}" if model.target.columns else size]
        if model.conditions is not None:
            facts.append(how_many(model.conditions, "condition"))
        if provenance.training_rows is not None:
            facts.append(how_many(provenance.training_rows, "row"))
        if not provenance.exact:
            facts.append("not exact")
        if provenance.fidelity is not None:
            facts.append(f"fidelity {provenance.fidelity:.6g}")
        return one_line(f"{self}: {', '.join(facts)}")

    def display_text(self, depth: int | None = None) -> str:
        """Return the text that a statement displays for this model."""
        text = self.model.compact_text() if depth is None else self.model.text(depth)
        return f"-- {self.summary}\n{text}"
