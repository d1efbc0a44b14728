"""A model with its name and its history."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Final, Generic, Literal, TypeVar, cast

from inductdb.errors import Error
from inductdb.models.codes import Codes
from inductdb.models.kinds import KINDS
from inductdb.models.model import Model, SeenValues
from inductdb.models.spec import TrainingSpec
from inductdb.wording import how_many, listed, one_line

M = TypeVar("M", bound=Model)
M_co = TypeVar("M_co", bound=Model, covariant=True)

APPROVED: Final = "approved"
LATEST: Final = "latest"
Version = int | Literal["approved", "latest"] | None  # None for a bare name


@dataclass(frozen=True, kw_only=True)
class Provenance:
    operator: str
    source: str | None
    parent: str | None
    options: str  # a JSON object
    statement: str
    fidelity: float | None
    training_rows: int | None
    fingerprint: str | None
    created_at: datetime
    seconds: float
    imported: bool = False  # from a file, so that its source is text of unknown origin

    @property
    def exact(self) -> bool:
        """False for a tree that only approximates the rules that it was made from."""
        return json.loads(self.options).get("exact") is not False


@dataclass(frozen=True)
class Summary:
    """What a tested attribute was like in all the rows of the source. Only numbers have a mean and a deviation."""

    attribute: str
    missing: float  # as a share of the rows
    mean: float | None
    deviation: float | None
    seen: list[str] | None = None  # its values, where they are not its legal ones: ORDERED text has none
    # Its profile: the rows of each of `values`, of other values among those seen, and of values that are not listed
    # anywhere; or the rows below the first of `edges`, up to each, and above the last. The missing ones come last.
    values: list[str] | None = None
    edges: list[float] | None = None
    counts: list[int] | None = None
    shareable_edges: list[float] | None = None  # those that an export may hold, since they single out no rows


@dataclass(frozen=True)
class Outputs:
    """What a model did with all the rows of its source, also with those that have no target."""

    rows: int
    part_rows: list[int]  # of each rule, leaf or line, in their order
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
    summaries: tuple[Summary, ...] = ()  # a model from format 1 has none
    is_approved: bool = False  # whether it is now name@approved
    outputs: Outputs | None = None  # unless it was stored without its source at hand, or before format 3

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def seen(self) -> SeenValues:
        """A model that is being exported may list only its common values, in its profile."""
        return {summary.attribute: summary.seen or summary.values or () for summary in self.summaries}

    @property
    def codes(self) -> dict[str, Codes]:
        return self.model.codes(self.model.inputs.values(), self.seen)

    def macros(self) -> list[str]:
        return self.model.macros(self.seen)

    def suits(self, kind: type[Model]) -> bool:
        return isinstance(self.model, kind)

    def taken_as(self, kind: type[M]) -> "Stored[M]":
        """This model, for something that takes only one kind, or those kinds that share a base."""
        if not self.suits(kind):
            needed = listed((f"a {each.noun}" for each in KINDS.values() if issubclass(each, kind)), "or")
            raise Error(f"{self.name} is a {self.model.noun}; this needs {needed}")
        return cast(Stored[M], self)

    @property
    def summary(self) -> str:
        """One line on what it is."""
        model, provenance = self.model, self.provenance
        size = how_many(model.size, *model.units)
        facts = [f"{size} for {model.target.title}" if model.target.name else size]
        if model.conditions is not None:
            facts.append(how_many(model.conditions, "condition"))
        if provenance.training_rows is not None:
            facts.append(how_many(provenance.training_rows, "row"))
        if not provenance.exact:
            facts.append("not exact")
        if provenance.fidelity is not None:
            facts.append(f"fidelity {provenance.fidelity:.6g}")
        return one_line(f"{self}: {', '.join(facts)}")

    def shown(self, depth: int | None = None) -> str:
        return f"-- {self.summary}\n{self.model.glance() if depth is None else self.model.text(depth)}"
