"""The kernel: one pass over a subgroup's rows finds the best further tests on every attribute."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.jit import ONE, ZERO, by_reference, inlined, kernel, lowest_bit


@by_reference
class Table(NamedTuple):
    codes: NDArray[np.uint32]  # row by row, each as the number of its node in the EES
    first: Ints  # each attribute's first node
    sizes: Ints
    nominal: Mask
    pooled: Ints  # 1 where code 0 stands for rare values, which no test lists
    costs: Floats  # by a Choice's attribute, negated, missing and named


@by_reference
class Aim(NamedTuple):
    """A row's weight and excess are the parts of a complex number, so that one addition sums both."""

    terms: NDArray[np.complex128]
    prior: float  # the weight of average rows that each subgroup is given besides its own
    thrift: float  # the share of a test's cost that is charged


@by_reference
class Best(NamedTuple):
    """For each attribute, the best test that takes what it names and the best that is negated."""

    merits: Floats  # less the charge for this one test
    forms: Ints  # a Choice's missing and named, and then the codes that it lists


@inlined
def merit(total: complex, prior: float) -> float:
    """Half the square of the standard score, which ranks as sqrt(share) * (mean - overall mean) does, but in nats."""
    return total.imag * abs(total.imag) / (2 * (total.real + prior))


@kernel
def scan(table: Table, aim: Aim, rows: Words, sums: NDArray[np.complex128], best: Best) -> complex:
    """Fill `best` with what could be added to the tests that select these rows, and return the sum of their terms."""
    for node in range(len(sums)):
        sums[node] = 0j
    total = 0j
    for word in range(len(rows)):
        bits = rows[word]
        while bits != ZERO:
            row = 64 * word + lowest_bit(bits)
            bits &= bits - ONE
            term, codes = aim.terms[row], table.codes[row]
            total += term
            for attribute in range(len(codes)):
                sums[codes[attribute]] += term
    for attribute in range(len(table.sizes)):
        own = sums[table.first[attribute] : table.first[attribute] + table.sizes[attribute] + 1]
        for negated in range(2):
            best.merits[attribute, negated] = _best_test(table, aim, attribute, negated, own, total, best)
    return total


@inlined
def _best_test(
    table: Table, aim: Aim, attribute: int, negated: int, sums: NDArray[np.complex128], total: complex, best: Best
) -> float:
    """Name one code more at each step: the next in order, or of a nominal attribute the one that helps most."""
    costs, form, size = table.costs[attribute, negated], best.forms[attribute, negated], len(sums) - 1
    is_nominal, sign = table.nominal[attribute], 1.0 - 2.0 * negated
    taken = total - sums[size] if negated else 0j
    highest = -np.inf
    for count in range(len(form) - 1 if is_nominal else size):
        if count:
            code = count - 1
            if is_nominal:
                code = _most_helpful(sums, table.pooled[attribute], form[2 : count + 1], taken, sign, aim.prior)
                if code < 0:
                    break
                form[count + 1] = code
            taken += sign * sums[code]
        for missing in range(2):
            found = merit(taken + sums[size] if missing else taken, aim.prior) - aim.thrift * costs[missing, count]
            if found > highest:
                highest, form[0], form[1] = found, missing, count
    return highest


@inlined
def _most_helpful(
    sums: NDArray[np.complex128], first: int, listed: Ints, taken: complex, sign: float, prior: float
) -> int:
    """The code to list next, or -1 if no other has rows."""
    chosen, highest = -1, -np.inf
    for code in range(first, len(sums) - 1):
        found = merit(taken + sign * sums[code], prior)
        if found > highest and sums[code].real > 0:
            for place in range(len(listed)):
                if listed[place] == code:
                    break
            else:
                chosen, highest = code, found
    return chosen
