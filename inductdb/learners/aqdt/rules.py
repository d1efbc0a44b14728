"""Rules on their way down the tree. A term is known by its index in the list of all, and its values as cells."""

from collections.abc import Sequence
from typing import NamedTuple

from inductdb.models import Value
from inductdb.models.cells import Cells

Masks = dict[int, int]  # the cells that pass, by term


class Rule(NamedTuple):
    number: int
    label: Value | None  # None for the ELSE UNKNOWN that a tree is to keep
    untested: Masks
    net: Masks  # the same, less what the rules before it take
    weight: float  # the rows that it gets right
    mass: float  # the part of that weight that would come this far, were it spread evenly
    is_else: bool

    def past(self, term: int) -> "Rule":
        if term not in self.untested:
            return self
        return self._replace(untested={other: mask for other, mask in self.untested.items() if other != term})

    def scaled(self, share: float) -> "Rule":
        return self._replace(mass=self.mass * share)


def reachable(rules: list[Rule]) -> list[Rule]:
    """The rules up to the first that has nothing left to test."""
    return rules[: next((at + 1 for at, rule in enumerate(rules) if not rule.untested), len(rules))]


def decisive(rules: list[Rule]) -> list[Rule]:
    """Without the rules that only repeat the class of a last one, which takes all rows anyway."""
    if not rules or rules[-1].untested:
        return rules
    end = len(rules) - 1
    while end and rules[end - 1].label == rules[-1].label:
        end -= 1
    return rules[:end]


def within(rules: list[Rule], term: int, cells: int) -> list[Rule]:
    """The rules that rows with some cells of a term can still meet."""
    kept = []
    for rule in rules:
        accepted = rule.untested.get(term, cells) & cells
        if accepted:
            kept.append(rule.past(term) if accepted == cells else rule)
    return reachable(kept)


def netted(rules: list[Rule], cells: Sequence[Cells]) -> list[Rule]:
    """Each rule with its `net` cells, and none that the earlier ones hide.

    An earlier rule that holds this one on all terms but one takes its share of that term away. What a rule takes
    through several terms together is no set of values, and is left out of account.
    """
    kept: list[Rule] = []
    for rule in rules:
        net = dict(rule.untested)
        for earlier in kept:
            if len(earlier.untested) <= len(net) + 1 and not _take_away(net, earlier.untested, cells):
                break
        else:
            kept.append(rule._replace(net=net))
    return kept


def _take_away(net: Masks, earlier: Masks, cells: Sequence[Cells]) -> bool:
    """Returns whether anything is left."""
    narrower = None
    for term, mask in earlier.items():
        own = net.get(term, cells[term].everything)
        if own & ~mask:
            if narrower is not None or not own & mask:
                return True
            narrower = term
    if narrower is not None:
        net[narrower] = net.get(narrower, cells[narrower].everything) & ~earlier[narrower]
    return narrower is not None
