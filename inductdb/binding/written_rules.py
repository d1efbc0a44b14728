"""Builds a rule family from rules that a user wrote, and gives notices of those that can never decide a row."""

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error
from inductdb.models import Node, RuleFamily
from inductdb.models.overlaps import Overlaps
from inductdb.wording import listed


def build_family(binder: RuleBinder, rules: list[Node], context: Context) -> RuleFamily:
    if len(rules) > limits.RULES:
        raise Error(f"a rulefamily has at most {limits.RULES:,} rules, not {len(rules):,}")
    family = RuleFamily.of(binder.attributes, binder.target, rules).with_ranks_as_lists()
    overlaps = Overlaps([rule.condition for rule in family.rules], family.attributes)
    for index, rule in enumerate(family.rules):
        context.work.check()
        if not all(overlaps.masks[index].values()):
            context.notice(f"rule {rule.number} never decides: its tests contradict each other")
        elif hiding_rules := _hiding_rules(index, overlaps):
            noun = "rule" if len(hiding_rules) == 1 else "rules"
            context.notice(f"rule {rule.number} never decides: it is hidden by {noun} {listed(hiding_rules)}")
    return family


def _hiding_rules(index: int, overlaps: Overlaps) -> list[int]:
    """Return the numbers of earlier rules that together take every row that a rule could take, or [] if some are left.

    A rule is a bit mask for each term, of the ranges or values that it allows. An earlier rule that covers this one on
    all terms but one removes its bits from that term's mask. Once one covers all that remains, the rule is hidden.
    """
    remaining, everything = dict(overlaps.masks[index]), overlaps.everything
    hiding_rules: list[int] = []
    for earlier in overlaps.before(index):
        earlier_masks = overlaps.masks[earlier]
        if not all(remaining.get(term, everything[term]) & mask for term, mask in earlier_masks.items()):
            continue
        uncovered_terms = [
            term for term, mask in earlier_masks.items() if remaining.get(term, everything[term]) & ~mask
        ]
        if not uncovered_terms:
            return [*hiding_rules, earlier + 1]
        if len(uncovered_terms) == 1:
            [term] = uncovered_terms
            hiding_rules.append(earlier + 1)
            remaining[term] = remaining.get(term, everything[term]) & ~earlier_masks[term]
    return []
