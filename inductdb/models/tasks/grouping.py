"""The task of CLUSTER. Its classes are numbered groups, and a row's actual class is whichever the rules give it."""

from dataclasses import dataclass, replace
from typing import Self

from inductdb import limits
from inductdb.errors import Error
from inductdb.models.attributes import Attribute
from inductdb.models.node import Node
from inductdb.models.records import Record, Records
from inductdb.models.tasks.classification import Classification
from inductdb.sql_text import Value, literal
from inductdb.wording import how_many

_ROLE = "groups"  # the row of induct.roles that tells this task from one of classes


@dataclass(frozen=True)
class Grouping(Classification):
    """No source has a column for its target, so `bind` computes that column with the model itself."""

    is_observed = False

    @classmethod
    def of_groups(cls, name: str, n_groups: int, weight_column: Attribute | None) -> Self:
        task = cls.of(Attribute(name, "INTEGER"), dict.fromkeys(range(1, n_groups + 1), 0))
        return replace(task, weight_column=weight_column)

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def describe(self, node: Node) -> str:
        correct, wrong = self.outcome(node)
        return super().describe(node) if correct is None or wrong else how_many(correct, "row")

    def admit_answer(self, answer: Value) -> Self:
        if not (isinstance(answer, int) and 1 <= answer <= limits.CLASSES):
            raise Error(f"a group has a number from 1 to {limits.CLASSES:,}, not {literal(answer)}")
        return super().admit_answer(answer)

    def role_records(self) -> list[Record]:
        return [{"role": _ROLE, "attribute": self.name, "type": self.type, "numbers": []}, *super().role_records()]

    @classmethod
    def from_records(cls, column: Attribute, records: Records) -> Self | None:
        return super().from_records(column, records) if _ROLE in cls._roles_in(records) else None
