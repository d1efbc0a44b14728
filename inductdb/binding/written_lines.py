"""Lines that people write, as a scorecard."""

from inductdb.binding.context import Context
from inductdb.binding.vocabulary import Vocabulary
from inductdb.models import Line, Scorecard
from inductdb.models.cells import cells_of


def checked_card(vocabulary: Vocabulary, lines: list[Line], context: Context) -> Scorecard:
    card = Scorecard.of(vocabulary.attributes, vocabulary.target, lines).with_ranks_spelt()
    for number, line in enumerate(card.lines):
        if not all(each.mask(line.condition) for each in cells_of([line.condition], card.attributes).values()):
            context.notice(f"line {number} never adds: its tests contradict each other")
    return card
