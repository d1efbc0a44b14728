"""A model with its name and its history."""

import json
from dataclasses import dataclass
from datetime import datetime

from inductdb.models.classifiers import Classifier
from inductdb.models.discretization import Discretization

AnyModel = Classifier | Discretization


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
class Stored:
    name: str
    version: int
    model: AnyModel
    provenance: Provenance

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"
