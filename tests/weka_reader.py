"""Prints, as JSON, the rows that Weka reads from each file that is named. A JVM needs a process of its own."""

import json
import sys
from datetime import UTC, datetime


def rows_of(name):
    from jpype import JClass

    loader = JClass(f"weka.core.converters.{'C45' if name.endswith('.names') else 'Arff'}Loader")()
    loader.setSource(JClass("java.io.File")(name).getAbsoluteFile())
    rows = loader.getDataSet()

    def value(row, place):
        attribute = rows.attribute(place)
        if row.isMissing(place):
            return None
        if attribute.isDate():
            return f"{datetime.fromtimestamp(row.value(place) / 1000, UTC):%F %T}"
        return float(row.value(place)) if attribute.isNumeric() else str(row.stringValue(place))

    names = [str(rows.attribute(place).name()).lower() for place in range(rows.numAttributes())]
    is_weighted = any(row.weight() != 1 for row in rows)
    return [
        {name: value(row, place) for place, name in enumerate(names)}
        | ({"weight": float(row.weight())} if is_weighted else {})
        for row in rows
    ]


if __name__ == "__main__":
    from weka.core import jvm

    jvm.start(logging_level=40, packages=False)
    try:
        print(json.dumps({name: rows_of(name) for name in sys.argv[1:]}))
    finally:
        jvm.stop()
