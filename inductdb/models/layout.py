"""Breaking a model's text into lines. A phrase is a piece of text that is never broken."""

from inductdb.models.conditions import Condition

LINE_WIDTH = 80
_MAX_TEST_WIDTH = 72  # that fits on a line after ELSE IF


def with_comments(statements: list[list[str]], comments: list[str]) -> list[str]:
    """Return the lines for some lists of phrases, with a comment after each. The comments are aligned."""
    width = LINE_WIDTH - 2 - max(map(len, comments))
    blocks = [wrap_phrases(phrases, width) for phrases in statements]
    padded_width = max((len(block[-1]) for block in blocks if len(block[-1]) <= width), default=0)
    lines = []
    for (*leading_lines, last_line), comment in zip(blocks, comments, strict=True):
        lines += [*leading_lines, f"{last_line:<{padded_width}}  {comment}"]
    return lines


def wrap_phrases(phrases: list[str], last_width: int, indent: str = "    ") -> list[str]:
    """Join phrases into lines. The last line has its own width, so that it can leave room for a comment."""
    lines = [phrases[0]]
    for number, phrase in enumerate(phrases[1:], 2):
        width = last_width if number == len(phrases) else LINE_WIDTH
        if len(lines[-1]) + 1 + len(phrase) <= width:
            lines[-1] += f" {phrase}"
        else:
            lines.append(indent + phrase)
    return lines


def condition_phrases(condition: Condition, opening: str) -> list[str]:
    """Return a phrase for each test, or for each value of a long list. The first begins with `opening`."""
    phrases = []
    for index, test in enumerate(condition):
        first, *rest = test.phrases() if len(str(test)) > _MAX_TEST_WIDTH else [str(test)]
        phrases += [f"{'AND' if index else opening} {first}", *rest]
    return phrases
