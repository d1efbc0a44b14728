"""A scorecard as PMML's Scorecard, with a characteristic for each line."""

from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.document import document, intermediate, output
from inductdb.exporters.pmml.elements import NUMBER, TEXT, applied, element, if_present, reference
from inductdb.exporters.pmml.fields import Fields
from inductdb.exporters.pmml.predicates import expression, is_present, predicate
from inductdb.models import Line, Scorecard, Stored, Term
from inductdb.models.adding import REASONS
from inductdb.wording import one_line


def scorecard(stored: Stored[Scorecard]) -> str:
    card, fields = stored.model, Fields(stored)
    prediction, points = fields.new("prediction"), fields.new("points")
    reason_names = [fields.new(f"reason_{rank}") for rank in range(1, REASONS + 1)]
    target = element("DataField", name=fields.new("score"), **NUMBER)
    lines = dict(enumerate(card.lines[1:], 1))
    amounts = {number: fields.derive(f"line {number}", _amount(line, fields)) for number, line in lines.items()}
    # START is a characteristic, since evaluators differ in whether they add initialScore first or last.
    start = element("Attribute", element("True"), partialScore=card.lines[0].points)
    characteristics = element("Characteristics", element("Characteristic", start, name="START"))
    for number, line in lines.items():
        attributes = _attributes(line, amounts[number], fields)
        characteristics.append(element("Characteristic", *attributes, name=f"line {number}"))
    total, answered = fields.new("sum of the lines"), fields.answered()
    reasons = _reasons({number: amounts[number] for number, line in lines.items() if line.points > 0}, fields)
    results = [(points, NUMBER, reference(total)), (prediction, NUMBER, _estimate(card, reference(total)))]
    results += [(name, TEXT, reason) for name, reason in zip(reason_names, reasons, strict=True)]
    outputs = [output(name, kind, if_present(answered, value) if answered else value) for name, kind, value in results]
    opening = [
        fields.schema(target),
        element("Output", intermediate(total, "predictedValue", NUMBER), *outputs),
        *fields.transformations(),
    ]
    name = one_line(str(stored))
    if answered is None:
        model = _scorecard(*opening, characteristics, name=name)
    else:
        # A Scorecard scores every row, so it stands in a segment that takes only the rows that get an answer.
        read = dict.fromkeys(field for each in characteristics.iter() if (field := each.get("field")))
        schema = element("MiningSchema", *(element("MiningField", name=field) for field in read or [answered]))
        segment = element("Segment", is_present(answered), _scorecard(schema, characteristics, name=name))
        segments = element("Segmentation", segment, multipleModelMethod="sum")
        model = element("MiningModel", *opening, segments, modelName=name, functionName="regression")
    return document(stored, fields.dictionary(target), model)


def _scorecard(*children: Element, name: str) -> Element:
    return element("Scorecard", *children, modelName=name, functionName="regression", useReasonCodes=False)


def _amount(line: Line, fields: Fields) -> Element:
    """Return an expression for the points that a line adds to a row."""
    if not line.slope:
        return applied("if", expression(line.condition, fields), line.points, 0.0)
    column, low, high = line.slope
    clipped = applied("min", applied("max", reference(fields.of(Term.of(column))), low), high)
    return applied("if", expression(line.tests, fields), applied("*", line.points, applied("-", clipped, low)), 0.0)


def _attributes(line: Line, amount: str, fields: Fields) -> list[Element]:
    """The predicates of a characteristic may name only one field, so any other line gives its derived amount."""
    applies = predicate(line.condition, fields)
    if line.slope or len({each.get("field") for each in applies.iter()} - {None}) > 1:
        return [_computed(amount)]
    return [
        element("Attribute", applies, partialScore=line.points),
        element("Attribute", element("True"), partialScore=0),
    ]


def _computed(field: str) -> Element:
    return element("Attribute", element("True"), element("ComplexPartialScore", reference(field)))


def _reasons(amounts: dict[int, str], fields: Fields) -> list[Element]:
    """Return expressions for the numbers of the lines that add most, given the field of each line's amount.

    PMML's own reason codes would not do: pypmml repeats the last one, and ranks equal ones otherwise than JPMML.
    """
    reasons = []
    for rank in range(1, REASONS + 1):
        largest = reference(
            fields.derive(f"points of reason {rank}", applied("max", 0.0, 0.0, *map(reference, amounts.values())))
        )
        no_line = float(max(amounts, default=0) + 1)
        candidates = (
            applied("if", applied("greaterOrEqual", reference(field), largest), float(number), no_line)
            for number, field in amounts.items()
        )
        first = applied("min", no_line, no_line, *candidates)
        chosen = reference(fields.derive(f"line of reason {rank}", first))
        whole = fields.derive(f"whole number of reason {rank}", chosen, NUMBER | {"dataType": "integer"})
        as_text = reference(fields.derive(f"text of reason {rank}", reference(whole), TEXT))
        reasons.append(applied("if", applied("greaterThan", largest, 0.0), as_text))
        if rank < REASONS:
            amounts = {
                number: fields.derive(
                    f"line {number} after reason {rank}",
                    applied("if", applied("equal", chosen, float(number)), 0.0, reference(field)),
                )
                for number, field in amounts.items()
            }
    return reasons


def _estimate(card: Scorecard, points: Element) -> Element:
    if not (doubling := card.target.points_to_double):
        return points
    return applied("/", 1.0, applied("+", 1.0, applied("pow", 2.0, applied("/", points, -doubling))))
