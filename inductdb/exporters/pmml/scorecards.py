"""Writes a scorecard as a PMML Scorecard, with one Characteristic for each line."""

from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.document import intermediate_field, output_field, write_document
from inductdb.exporters.pmml.elements import NUMBER, TEXT, apply, element, field_ref, if_present
from inductdb.exporters.pmml.fields import Fields
from inductdb.exporters.pmml.predicates import expression, is_present, predicate
from inductdb.models import Line, Scorecard, Stored, Term
from inductdb.models.reasons import MAX_REASONS
from inductdb.wording import one_line


def scorecard(stored: Stored[Scorecard]) -> str:
    """Return the PMML document of a scorecard."""
    card, fields = stored.model, Fields(stored)
    prediction, points = fields.reserve_name("prediction"), fields.reserve_name("points")
    reason_names = [fields.reserve_name(f"reason_{rank}") for rank in range(1, MAX_REASONS + 1)]
    target = element("DataField", name=fields.reserve_name("score"), **NUMBER)

    lines = dict(enumerate(card.lines[1:], 1))
    amounts = {  # the field that holds what each line adds
        number: fields.derive(f"line {number}", _points_expression(line, fields)) for number, line in lines.items()
    }
    # START is a characteristic, since evaluators differ in whether they add initialScore first or last.
    start = element("Attribute", element("True"), partialScore=card.lines[0].points)
    characteristics = element("Characteristics", element("Characteristic", start, name="START"))
    for number, line in lines.items():
        attributes = _characteristic_attributes(line, amounts[number], fields)
        characteristics.append(element("Characteristic", *attributes, name=f"line {number}"))

    total, answer_flag = fields.reserve_name("sum of the lines"), fields.derive_answer_flag()
    positive_amounts = {number: amounts[number] for number, line in lines.items() if line.points > 0}
    reasons = _reason_expressions(positive_amounts, fields)
    results = [(points, NUMBER, field_ref(total)), (prediction, NUMBER, _estimate_expression(card, field_ref(total)))]
    results += [(name, TEXT, reason) for name, reason in zip(reason_names, reasons, strict=True)]
    outputs = [
        output_field(name, field_type, if_present(answer_flag, value) if answer_flag else value)
        for name, field_type, value in results
    ]
    declarations = [
        fields.mining_schema(target),
        element("Output", intermediate_field(total, "predictedValue", NUMBER), *outputs),
        *fields.local_transformations(),
    ]

    name = one_line(str(stored))
    if answer_flag is None:
        model = _scorecard_element(*declarations, characteristics, name=name)
    else:
        segmentation = _only_answered_rows(characteristics, answer_flag, name)
        model = element("MiningModel", *declarations, segmentation, modelName=name, functionName="regression")
    return write_document(stored, fields.data_dictionary(target), model)


def _only_answered_rows(characteristics: Element, answer_flag: str, name: str) -> Element:
    """Return a Segmentation that scores only the rows that get an answer. A Scorecard alone would score every row."""
    inputs = _fields_read_by(characteristics) or [answer_flag]
    schema = element("MiningSchema", *(element("MiningField", name=field) for field in inputs))
    segment = element("Segment", is_present(answer_flag), _scorecard_element(schema, characteristics, name=name))
    return element("Segmentation", segment, multipleModelMethod="sum")


def _fields_read_by(root: Element) -> list[str]:
    return list(dict.fromkeys(field for node in root.iter() if (field := node.get("field"))))


def _scorecard_element(*children: Element, name: str) -> Element:
    return element("Scorecard", *children, modelName=name, functionName="regression", useReasonCodes=False)


def _points_expression(line: Line, fields: Fields) -> Element:
    """Return an expression for the points that a line adds to a row."""
    if not line.slope:
        return apply("if", expression(line.condition, fields), line.points, 0.0)
    column, low, high = line.slope
    clipped = apply("min", apply("max", field_ref(fields.for_term(Term.of(column))), low), high)
    return apply("if", expression(line.tests, fields), apply("*", line.points, apply("-", clipped, low)), 0.0)


def _characteristic_attributes(line: Line, amount: str, fields: Fields) -> list[Element]:
    """Return the Attribute elements of a line's Characteristic.

    Their predicates may name only one field. So a line with more, or with a slope, takes its points from the derived
    field `amount`.
    """
    applies = predicate(line.condition, fields)
    if line.slope or len(_fields_read_by(applies)) > 1:
        return [element("Attribute", element("True"), element("ComplexPartialScore", field_ref(amount)))]
    return [
        element("Attribute", applies, partialScore=line.points),
        element("Attribute", element("True"), partialScore=0),
    ]


def _reason_expressions(amounts: dict[int, str], fields: Fields) -> list[Element]:
    """Return expressions for the numbers of the lines that add most, given the field of each line's amount.

    Each round finds the first line with the largest amount, and sets that amount to 0 for the next round. PMML's own
    reason codes would not do: pypmml repeats the last one, and breaks ties differently from JPMML.
    """
    reasons = []
    # `max` and `min` get their neutral value twice, so that they have two arguments even if there is no line.
    for rank in range(1, MAX_REASONS + 1):
        largest = field_ref(
            fields.derive(f"points of reason {rank}", apply("max", 0.0, 0.0, *map(field_ref, amounts.values())))
        )
        no_line = float(max(amounts, default=0) + 1)
        candidates = (
            apply("if", apply("greaterOrEqual", field_ref(field), largest), float(number), no_line)
            for number, field in amounts.items()
        )
        first_largest = apply("min", no_line, no_line, *candidates)
        chosen = field_ref(fields.derive(f"line of reason {rank}", first_largest))
        whole = fields.derive(f"whole number of reason {rank}", chosen, NUMBER | {"dataType": "integer"})
        as_text = field_ref(fields.derive(f"text of reason {rank}", field_ref(whole), TEXT))
        reasons.append(apply("if", apply("greaterThan", largest, 0.0), as_text))
        if rank < MAX_REASONS:
            amounts = {
                number: fields.derive(
                    f"line {number} after reason {rank}",
                    apply("if", apply("equal", chosen, float(number)), 0.0, field_ref(field)),
                )
                for number, field in amounts.items()
            }
    return reasons


def _estimate_expression(card: Scorecard, points: Element) -> Element:
    """Return an expression for the prediction: the points themselves, or the probability that they stand for."""
    if not (points_to_double := card.target.points_to_double):
        return points
    return apply("/", 1.0, apply("+", 1.0, apply("pow", 2.0, apply("/", points, -points_to_double))))
