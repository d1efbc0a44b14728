"""What the PMML files of all kinds of model share."""

import re
from xml.etree.ElementTree import Element, indent, tostring

from inductdb.exporters.heading import heading
from inductdb.exporters.pmml.elements import element
from inductdb.models import Predictor, Stored


def document(stored: Stored[Predictor], dictionary: Element, model: Element) -> str:
    notes = (element("Annotation", text=line.strip()) for line in heading(stored, "") if line)
    header = element("Header", element("Application", name="inductdb"), *notes)
    root = element("PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    indent(root)
    # Where a constant crosses the end of its parser's buffer, pypmml keeps only the last part. CDATA is read whole.
    text = re.sub(r">([^<>]+)</Constant>", r"><![CDATA[\1]]></Constant>", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def output(name: str, kind: dict[str, str], expression: Element) -> Element:
    return element("OutputField", expression, name=name, feature="transformedValue", **kind)


def intermediate(name: str, feature: str, kind: dict[str, str]) -> Element:
    """Return a result of the model itself, for an output to pass on where the row has an answer.

    Where it has none, pypmml would give false, an empty text or -2^63.
    """
    return element("OutputField", name=name, feature=feature, isFinalResult=False, **kind)
