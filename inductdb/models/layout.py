"""How a model's text is broken into lines."""

from inductdb.models.conditions import Condition

LINE_WIDTH = 80
_LONGEST_TEST = 72  # that fits a line after ELSE IF


def annotated(statements: list[list[str]], notes: list[str]) -> list[str]:
    """Each statement's phrases as lines, with the notes in one column beside them."""
    room = LINE_WIDTH - 2 - max(map(len, notes))
    blocks = [wrapped(phrases, room) for phrases in statements]
    column = max((len(block[-1]) for block in blocks if len(block[-1]) <= room), default=0)
    lines = []
    for (*first, last), note in zip(blocks, notes, strict=True):
        lines += [*first, f"{last:<{column}}  {note}"]
    return lines


def wrapped(phrases: list[str], room: int, indent: str = "    ") -> list[str]:
    """Lines of whole phrases. Only the last needs to leave room for the counts."""
    lines = [phrases[0]]
    for number, phrase in enumerate(phrases[1:], 2):
        if len(lines[-1]) + 1 + len(phrase) <= (room if number == len(phrases) else LINE_WIDTH):
            lines[-1] += f" {phrase}"
        else:
            lines.append(indent + phrase)
    return lines


def condition_phrases(condition: Condition, opening: str) -> list[str]:
    """The pieces between which a condition's line may break: its tests, and the values of a long list."""
    phrases = []
    for place, test in enumerate(condition):
        first, *others = test.pieces() if len(str(test)) > _LONGEST_TEST else [str(test)]
        phrases += [f"{'AND' if place else opening} {first}", *others]
    return phrases
