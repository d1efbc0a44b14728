"""Rule lists drawn at random, and rows on which to try them."""

import random

from support import table


def _random_rules(draw):
    def test():
        term = draw.choice(["x", "n", "k", "x - 0.5 * n"])
        values = sorted(draw.sample(["'a'", "'b'", "'c'", "'new'"] if term == "k" else ["0", "1", "1.5", "2"], 2))
        forms = [f"= {values[0]}", f"<> {values[0]}", "IS NULL", "IS NOT NULL"]
        if term != "k":
            forms += [f"{each} {values[1]}" for each in ("<", "<=", ">", ">=")] + [f"BETWEEN {' AND '.join(values)}"]
        if " " not in term:
            forms += [f"{each} ({', '.join(values)})" for each in ("IN", "NOT IN")]
        plain = f"{term} {draw.choice(forms)}"
        return f"({plain} OR {term} IS NULL)" if draw.random() < 0.2 else plain

    rules = [
        f"IF {' AND '.join(test() for _ in range(draw.randint(1, 3)))} THEN {draw.randrange(3)}"
        for _ in range(draw.randint(2, 5))
    ]
    return " ELSE ".join(rules + ["0"] * draw.randrange(2))


def with_random_rules(db, seed, *, requires=False):
    """The rules `r` for a table `t`, and `probes` with every kind of value for them. They may require any column."""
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
