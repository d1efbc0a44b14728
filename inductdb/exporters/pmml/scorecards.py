"""Writes a scorecard as a PMML Scorecard, with one Characteristic for each line of a card that adds."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from inductdb.exporters.pmml.document import intermediate_field, output_field, write_document
from inductdb.exporters.pmml.elements import (
    FUNCTIONS,
    NUMBER,
    TEXT,
    apply,
    constant,
    element,
    field_ref,
    if_present,
    translate_formula,
)
from inductdb.exporters.pmml.fields import Fields
from inductdb.exporters.pmml.predicates import expression, is_present, predicate
from inductdb.models import Line, Scorecard, Stored, Term
from inductdb.models.reasons import MAX_REASONS, Shortfall
from inductdb.wording import one_line


def scorecard(stored: Stored[Scorecard]) -> str:
    """Return the PMML document of a scorecard."""
    card, fields = stored.model, Fields(stored)
    prediction, points = fields.reserve_name("prediction"), fields.reserve_name("points")
    reason_names = [fields.reserve_name(f"reason_{rank}") for rank in range(1, MAX_REASONS + 1)]
    target = element("DataField", name=fields.reserve_name("score"), **NUMBER)

    parts = [_product_characteristic(card, fields)] if card.form.multiplies else _sum_characteristics(card, fields)
    characteristics = element("Characteristics", *parts)

    total, answer_flag = fields.reserve_name("total of the lines"), fields.derive_answer_flag()
    estimate = translate_formula(partial(card.form.formula, functions=FUNCTIONS), field_ref(total))
    reasons = _reason_expressions(card.shortfalls, fields)
    results = [(points, NUMBER, field_ref(total)), (prediction, NUMBER, estimate)]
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


def _sum_characteristics(card: Scorecard, fields: Fields) -> list[Element]:
    # START is a characteristic, since evaluators differ in whether they add initialScore first or last.
    start = element("Attribute", element("True"), partialScore=card.lines[0].points)
    characteristics = [element("Characteristic", start, name="START")]
    for number, line in enumerate(card.lines[1:], 1):
        name = f"line {number}"
        characteristics.append(element("Characteristic", *_characteristic_attributes(line, name, fields), name=name))
    return characteristics


def _product_characteristic(card: Scorecard, fields: Fields) -> Element:
    """Return the whole product as one Characteristic, since a Scorecard can only add up its characteristics."""
    factors = [
        field_ref(fields.derive(f"line {number}", _points_expression(line, fields, multiplies=True)))
        for number, line in enumerate(card.lines[1:], 1)
    ]
    product = fields.derive("product of the lines", fields.combine("*", [constant(card.lines[0].points), *factors]))
    return element("Characteristic", _points_from_field(product), name="product")


def _points_expression(line: Line, fields: Fields, *, multiplies: bool = False) -> Element:
    """Return an expression for the points that a line adds to a row, or for its factor in a card that `multiplies`."""
    effect = constant(line.points)
    if line.slope:
        column, low, high, _ = line.slope
        clipped = apply("min", apply("max", field_ref(fields.for_term(Term.of(column))), low), high)
        effect = apply("pow" if multiplies else "*", effect, apply("-", clipped, low))
    return apply("if", expression(line.tests, fields), effect, 1.0 if multiplies else 0.0)


def _characteristic_attributes(line: Line, name: str, fields: Fields) -> list[Element]:
    """Return the Attribute elements of a line's Characteristic.

    Their predicates may name only one field. So a line with more, or with a slope, takes its points from a derived one.
    """
    applies = predicate(line.condition, fields)
    if line.slope or len(_fields_read_by(applies)) > 1:
        return [_points_from_field(fields.derive(name, _points_expression(line, fields)))]
    return [
        element("Attribute", applies, partialScore=line.points),
        element("Attribute", element("True"), partialScore=0),
    ]


def _points_from_field(field: str) -> Element:
    return element("Attribute", element("True"), element("ComplexPartialScore", field_ref(field)))


def _reason_expressions(shortfalls: Sequence[Shortfall], fields: Fields) -> list[Element]:
    """Return an expression for the name of each reason.

    Each round finds the first attribute with the largest shortfall, and sets that to 0 for the next round. PMML's own
    reason codes would not do: pypmml repeats the last one, and breaks ties differently from JPMML.
    """
    amounts = {float(place): _derive_shortfall(shortfall, fields) for place, shortfall in enumerate(shortfalls, 1)}
    reasons, no_place = [], float(len(shortfalls) + 1)
    # `max` and `min` get their neutral value twice, so that they have two arguments even if there is no line.
    for rank in range(1, MAX_REASONS + 1):
        largest = field_ref(
            fields.derive(f"shortfall of reason {rank}", apply("max", 0.0, 0.0, *map(field_ref, amounts.values())))
        )
        candidates = (
            apply("if", apply("greaterOrEqual", field_ref(field), largest), place, no_place)
            for place, field in amounts.items()
        )
        chosen = fields.derive(f"attribute of reason {rank}", apply("min", no_place, no_place, *candidates))
        name = field_ref(fields.derive(f"name of reason {rank}", _look_up_name(chosen, shortfalls), TEXT))
        reasons.append(apply("if", apply("greaterThan", largest, 0.0), name))
        if rank < MAX_REASONS:
            amounts = {
                place: fields.derive(
                    f"shortfall {place:g} after reason {rank}",
                    apply("if", apply("equal", field_ref(chosen), place), 0.0, field_ref(field)),
                )
                for place, field in amounts.items()
            }
    return reasons


def _derive_shortfall(shortfall: Shortfall, fields: Fields) -> str:
    total = fields.combine("+", [_points_expression(line, fields) for line in shortfall.lines])
    amount = translate_formula(partial(shortfall.formula, number=repr), total)
    return fields.derive(f"shortfall in {shortfall.column}", amount)


def _look_up_name(place_field: str, shortfalls: Sequence[Shortfall]) -> Element:
    """Return an expression for the name of the attribute at a place. A Constant could not hold text from the user."""
    bins = (
        element(
            "DiscretizeBin",
            element("Interval", closure="closedClosed", leftMargin=place, rightMargin=place),
            binValue=shortfall.column,
        )
        for place, shortfall in enumerate(shortfalls, 1)
    )
    return element("Discretize", *bins, field=place_field, dataType="string", defaultValue="none")
