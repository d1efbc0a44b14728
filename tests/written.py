"""Rule lists drawn at random, and rows on which to try them."""

import random

from support import table


def _random_test(draw):
    term = draw.choice(["x", "n", "k", "x - 0.5 * n"])
    candidates = ["'a'", "'b'", "'c'", "'new'"] if term == "k" else ["0", "1", "1.5", "2"]
    low, high = sorted(draw.sample(candidates, 2))
    comparisons = [f"= {low}", f"<> {low}", "IS NULL", "IS NOT NULL"]
    if term != "k":
        comparisons += [f"< {high}", f"<= {high}", f"> {high}", f">= {high}", f"BETWEEN {low} AND {high}"]
    if term in ("x", "n", "k"):
        comparisons += [f"IN ({low}, {high})", f"NOT IN ({low}, {high})"]
    test = f"{term} {draw.choice(comparisons)}"
    return f"({test} OR {term} IS NULL)" if draw.random() < 0.2 else test


def _random_rules(draw):
    rules = []
    for _ in range(draw.randint(2, 5)):
        condition = " AND ".join(_random_test(draw) for _ in range(draw.randint(1, 3)))
        rules.append(f"IF {condition} THEN {draw.randrange(3)}")
    if draw.randrange(2):
        rules.append("0")  # the ELSE
    return " ELSE ".join(rules)


def with_random_rules(db, seed, *, requires=False):
    """Create a table `t`, random rules `r` for it, and a table `probes` with every kind of value that they could meet.

    With `requires`, the rules begin with a REQUIRES of one or two columns.
    """
    draw = random.Random(seed)
    rules = _random_rules(draw)
    if requires:
        rules = f"REQUIRES ({', '.join(draw.sample(['x', 'n', 'k'], draw.randint(1, 2)))}) {rules}"
    table(db, "t", "x, n, k, c", "0e0, 0, 'a', 0 / 1, 1, 'b', 1 / 2.5, 2, 'c', 2", 2)
    db.execute(f"""
        CREATE TABLE probes AS
        SELECT *, (hash(x, n, k) % 3)::INT AS c
        FROM unnest('[NULL, nan, -inf, 0, 0.5, 1, 1.2, 1.5, 1.7, 2, 3]'::DOUBLE[]) a(x),
             unnest([NULL, -1, 0, 1, 2, 3]) b(n), unnest([NULL, 'a', 'b', 'c', 'new', 'unseen']) d(k);
        CREATE RULES r FOR t AS {rules}""")
