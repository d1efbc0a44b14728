from random import Random

import pytest

from inductdb.models import Attribute, Term, Test
from inductdb.models.overlaps import Overlaps

VALUES = tuple(f"v{each:03}" for each in range(150))
ATTRIBUTES = [Attribute("x", "DOUBLE"), Attribute("y", "DOUBLE"), Attribute("c", "VARCHAR", True, VALUES)]


def drawn_test(random):
    name, or_null = random.choice("xyc"), random.random() < 0.1
    if name == "c":
        return Test(Term.of(name), random.choice(["IN", "IN", "NOT IN"]), tuple(random.sample(VALUES, 4)), or_null)
    low = float(random.randrange(300))
    operator = random.choice(["<", ">=", "=", "<>", "BETWEEN", "BETWEEN"])
    return Test(Term.of(name), operator, (low, low + 20) if operator == "BETWEEN" else (low,), or_null)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_every_pair_that_meets_and_few_others(seed):
    random = Random(seed)
    overlaps = Overlaps([tuple(drawn_test(random) for _ in range(3)) for _ in range(200)], ATTRIBUTES)
    found = {(earlier, place) for place in range(200) for earlier in overlaps.before(place)}
    meeting = {
        (earlier, place)
        for place, own in enumerate(overlaps.masks)
        for earlier, other in enumerate(overlaps.masks[:place])
        if all(own[term] & other[term] for term in own.keys() & other.keys())
    }
    assert meeting <= found
    assert len(found) < 1.2 * len(meeting)
