"""The first and last rows of a result, which is as much as a terminal or a notebook displays."""

from collections.abc import Sequence
from dataclasses import dataclass

TextRow = Sequence[str | None]


@dataclass(frozen=True)
class Excerpt:
    columns: Sequence[str]
    numeric: Sequence[bool]  # whether each column holds numbers
    first: Sequence[TextRow]
    last: Sequence[TextRow]  # empty if `first` holds all the rows
    total: int  # the number of rows in the whole result

    @property
    def hidden(self) -> int:
        """The number of rows that are left out between the first and the last ones."""
        return self.total - len(self.first) - len(self.last)
