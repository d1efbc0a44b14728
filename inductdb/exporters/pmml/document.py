"""The parts of a PMML document that are the same for every kind of model."""

import re
from xml.etree.ElementTree import Element, indent, tostring

from inductdb.exporters.heading import heading
from inductdb.exporters.pmml.elements import element
from inductdb.models import Predictor, Stored


def write_document(stored: Stored[Predictor], dictionary: Element, model: Element) -> str:
    """Return the XML text of a whole document, given its DataDictionary and its model element."""
    notes = (element("Annotation", text=line.strip()) for line in heading(stored, "") if line)
    header = element("Header", element("Application", name="inductdb"), *notes)
    root = element("PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    indent(root)
    # Where a constant crosses the end of its parser's buffer, pypmml keeps only the last part. CDATA is read whole.
    text = re.sub(r">([^<>]+)</Constant>", r"><![CDATA[\1]]></Constant>", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def output_field(name: str, field_type: dict[str, str], expression: Element) -> Element:
    """Return an output that is computed by an expression."""
    return element("OutputField", expression, name=name, feature="transformedValue", **field_type)


def intermediate_field(name: str, feature: str, field_type: dict[str, str]) -> Element:
    """Return a hidden output for one of the model's own results, which an `output_field` can pass on.

    That is needed if some rows get no answer, since pypmml would give them false, an empty text or -2^63.
    """
    return element("OutputField", name=name, feature=feature, isFinalResult=False, **field_type)
