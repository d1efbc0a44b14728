"""As much of a result as a person will look at."""

from collections.abc import Sequence
from dataclasses import dataclass

TextRow = Sequence[str | None]


@dataclass(frozen=True)
class Excerpt:
    columns: Sequence[str]
    numeric: Sequence[bool]
    first: Sequence[TextRow]
    last: Sequence[TextRow]  # empty unless rows are hidden
    total: int

    @property
    def hidden(self) -> int:
        return self.total - len(self.first) - len(self.last)
