"""Rules on their way down the tree, each with the tests that the path to a node has not yet decided."""

from collections.abc import Sequence
from typing import NamedTuple

from inductdb.models.cells import Cells
from inductdb.sql_text import Value

CellsByTerm = dict[int, int]  # for some terms, the set of cells that pass


class PendingRule(NamedTuple):
    number: int
    label: Value | None  # None only for the ELSE UNKNOWN that KEEP UNKNOWN adds
    untested: CellsByTerm  # the tests that are still open
    net: CellsByTerm  # those tests without the cells that earlier rules take; `with_net_cells` computes it
    weight: float  # the training rows that the rule classifies correctly, by their weights and under the priors
    mass: float  # the part of that weight that would reach this node if it were spread evenly over the values
    is_else: bool

    def after_testing(self, term: int) -> "PendingRule":
        """Return the rule as it goes down a branch that satisfies its test of a term."""
        if term not in self.untested:
            return self
        return self._replace(untested={other: mask for other, mask in self.untested.items() if other != term})


def reachable_rules(rules: list[PendingRule]) -> list[PendingRule]:
    """Return the rules up to and including the first that has nothing left to test, since it takes every row."""
    for index, rule in enumerate(rules):
        if not rule.untested:
            return rules[: index + 1]
    return rules


def decisive_rules(rules: list[PendingRule]) -> list[PendingRule]:
    """Return the rules whose tests can change the answer.

    If the last rule takes every row, that leaves out this rule and those directly before it that have its class.
    """
    if not rules or rules[-1].untested:
        return rules
    end = len(rules) - 1
    while end and rules[end - 1].label == rules[-1].label:
        end -= 1
    return rules[:end]


def rules_within(rules: list[PendingRule], term: int, cells: int) -> list[PendingRule]:
    """Return the rules that a row can still match if its value of a term lies in a set of cells."""
    kept = []
    for rule in rules:
        accepted = rule.untested.get(term, cells) & cells
        if accepted:
            kept.append(rule.after_testing(term) if accepted == cells else rule)
    return reachable_rules(kept)


def with_net_cells(rules: list[PendingRule], cells: Sequence[Cells]) -> list[PendingRule]:
    """Return the rules with their `net` cells, leaving out any rule whose rows the earlier ones all take.

    If an earlier rule contains this one on every term but one, its cells of that term are subtracted. An overlap on
    several terms at once cannot be written as one set of cells per term, so it is ignored.
    """
    kept: list[PendingRule] = []
    for rule in rules:
        net = dict(rule.untested)
        for earlier in kept:
            if len(earlier.untested) <= len(net) + 1 and not _subtract(net, earlier.untested, cells):
                break
        else:
            kept.append(rule._replace(net=net))
    return kept


def _subtract(net: CellsByTerm, earlier: CellsByTerm, cells: Sequence[Cells]) -> bool:
    """Remove an earlier rule's cells from `net` in place where that is possible. Return whether any row is left."""
    narrower_term = None  # the one term on which the earlier rule does not contain this one
    for term, earlier_mask in earlier.items():
        mask = net.get(term, cells[term].everything)
        if mask & ~earlier_mask:
            if narrower_term is not None or not mask & earlier_mask:
                return True
            narrower_term = term
    if narrower_term is None:
        return False
    net[narrower_term] = net.get(narrower_term, cells[narrower_term].everything) & ~earlier[narrower_term]
    return True
