"""What sets one group of rows apart from all the rows, as CLUSTER prints it and a model's page shows it."""

from typing import NamedTuple

from inductdb.sql_text import Value, identifier
from inductdb.wording import percent


class Trait(NamedTuple):
    """One attribute of a group beside that of all the rows: their medians, or the shares that pass a test.

    `strength` is the difference in standard deviations. It is above 0 if the group has more.
    """

    attribute: str
    strength: float
    in_group: str
    overall: str
    value_test: str | None = None  # for a share, such as "= 'red'" or "IS NULL"

    @property
    def subject(self) -> str:
        name = identifier(self.attribute)
        if self.value_test:
            return f"{name} {self.value_test}"
        return f"{'high' if self.strength > 0 else 'low'} {name}"

    def __str__(self) -> str:
        return f"{self.subject} ({self.in_group} against {self.overall})"


class GroupProfile(NamedTuple):
    label: Value
    rows: int
    share: float  # of the weight of all the rows
    traits: list[Trait]  # There are none if the group is like the rest, or too small to describe.

    def line(self, width: int) -> str:
        """Return the profile in one line, with the first trait and as many others as fit."""
        first, *others = list(map(str, self.traits)) or ["nothing stands out"]
        line = f"group {self.label}, {percent(self.share)}: {first}"
        for trait in others:
            if len(f"{line}, {trait}") > width:
                break
            line += f", {trait}"
        return line
