"""An estimator refuses the same numbers and booleans in a column of text as PREDICT does."""

import pandas as pd
import pytest

from inductdb import Error
from inductdb.models import Attribute
from inductdb.sklearn.columns import convert_for_prediction


@pytest.mark.parametrize(("known", "value"), [("007", 7), ("1.50", 1.5), ("yes", True), ("N", False), ("TRUE", True)])
def test_a_value_that_may_be_known_text_read_as_another_type_is_refused(known, value):
    attribute = Attribute("x", "VARCHAR", nominal=True, values=(known, "other"))
    with pytest.raises(Error, match=f"x holds {value} where training had the text '{known}'"):
        convert_for_prediction(pd.Series([value]), attribute)


def test_a_value_that_is_known_as_it_prints_or_resembles_no_known_text_is_read_as_text():
    attribute = Attribute("x", "VARCHAR", nominal=True, values=("007", "8", "yes"))
    column = pd.Series([8, 8.0, 9, "7", None], dtype=object)
    assert convert_for_prediction(column, attribute).tolist() == ["8", "8", "9", "7", None]
