"""ALTER MODEL's edits of a scorecard. A line's counts do not depend on the others."""

from dataclasses import replace

from inductdb.binding.literals import number, whole_number
from inductdb.binding.vocabulary import Vocabulary
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Line, Scorecard
from inductdb.statements.alter_model.rule_edits import DropRule


@nodes.node
class AddLine:
    line: nodes.Line
    place: nodes.Literal | None = None


@nodes.node
class SetLine:
    place: nodes.Literal
    line: nodes.Line


@nodes.node
class SetStart:
    starting_points: nodes.Literal


LineEdit = DropRule | AddLine | SetLine | SetStart


def edited_lines(card: Scorecard, edit: LineEdit, vocabulary: Vocabulary) -> list[Line]:
    lines = list(card.lines)
    match edit:
        case SetStart(starting_points=points):
            lines[0] = replace(lines[0], points=number(points))
        case AddLine(place=place, line=line):
            lines.insert(
                whole_number(place, "the place of a new line", 1, len(lines), len(lines)), vocabulary.line(line)
            )
        case DropRule(place=place):
            del lines[_number(place, card)]
        case SetLine(place=place, line=line):
            at, new = _number(place, card), vocabulary.line(line)
            lines[at] = replace(new, counts=lines[at].counts if new.tests == lines[at].tests else None)
    return lines


def _number(place: nodes.Literal, card: Scorecard) -> int:
    if place.value == 0 or card.size == 1:
        raise Error("START is always there, as line 0; SET START number changes it", place.at)
    return whole_number(place, "the line's number", 1, card.size - 1)
