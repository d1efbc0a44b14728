"""REVISE says so when REQUIRES leaves out some of the rows, or all of them."""

import pytest
from support import notices, refusal


@pytest.fixture
def with_required(db):
    """Rules that require x and z, and new rows of which each lacks one of the two."""
    db.execute("CREATE TABLE past AS SELECT i % 13 AS x, i % 7 AS z, if(i % 13 > 6, 'p', 'q') AS c FROM range(40) t(i)")
    db.execute("CREATE RULES m FOR past TARGET c AS REQUIRES (x, z) IF x > 6 AND z >= 0 THEN 'p' ELSE 'q'")
    db.execute("CREATE TABLE gaps AS SELECT if(x % 2 = 0, x, NULL) AS x, if(x % 2 = 1, z, NULL) AS z, c FROM past")
    return db


def test_requires_is_named_as_the_cause_when_it_leaves_no_rows(with_required):
    message = refusal(with_required, "REVISE m ON gaps KEEP ALL")
    assert "every row of gaps with a class lacks a value in a column that m@1 REQUIRES (x, z)" in message


def test_rows_without_a_class_are_still_named_as_the_cause(with_required):
    message = refusal(with_required, "REVISE m ON (SELECT x, z, NULL::VARCHAR AS c FROM past) KEEP ALL")
    assert "has no rows with a class" in message


def test_the_rows_that_meet_requires_are_used(with_required):
    printed = notices(with_required, "REVISE m ON (FROM past UNION ALL FROM gaps) KEEP ALL")
    assert "left out 40 rows with no value in a column that m@1 REQUIRES" in printed
