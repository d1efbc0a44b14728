"""Lines that people write, as a scorecard."""

from inductdb.binding.context import Context
from inductdb.binding.vocabulary import Vocabulary
from inductdb.models import Line, Scorecard, literal
from inductdb.models.cells import cells_of

_MISFIT = 0.1  # of the mean


def checked_card(vocabulary: Vocabulary, lines: list[Line], context: Context) -> Scorecard:
    card = Scorecard.of(vocabulary.attributes, vocabulary.target, lines).with_ranks_as_lists()
    for number, line in enumerate(card.lines):
        if not all(each.mask(line.condition) for each in cells_of([line.condition], card.attributes).values()):
            context.notice(f"line {number} never adds: its tests contradict each other")
    return card


def notice_misfits(card: Scorecard, labelled: str, context: Context) -> None:
    """Of a card that was just counted on these rows."""
    if not any(card.target.rows):
        return
    for number, line in enumerate(card.lines):
        if line.counts and not card.target.total(line.counts):
            context.notice(f"line {number} applies to no row")
        elif (twin := [each.subject for each in card.lines].index(line.subject)) < number and line.tests:
            context.notice(f"line {number} has the same condition as line {twin}, and both add")
    outcomes = card.outcome_query(labelled)
    [(predicted,)] = context.engine.run(f"SELECT sum(n * prediction) / sum(n) FROM ({outcomes})")
    if abs(predicted - card.target.mean) > _MISFIT * abs(card.target.mean):
        own, actual = (literal(card.target.shortened(each)) for each in (predicted, card.target.mean))
        context.notice(f"the card's mean {card.target.noun} on these rows is {own}, not {actual}; SET START shifts it")
