"""Rules that people write, as a rulefamily, with notices of those that can never decide."""

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.vocabulary import Vocabulary
from inductdb.errors import Error
from inductdb.models import Node, RuleFamily
from inductdb.models.overlaps import Overlaps
from inductdb.wording import listed


def checked_family(vocabulary: Vocabulary, rules: list[Node], context: Context) -> RuleFamily:
    if len(rules) > limits.RULES:
        raise Error(f"a rulefamily has at most {limits.RULES:,} rules, not {len(rules):,}")
    family = RuleFamily.of(vocabulary.attributes, vocabulary.target, rules).with_ranks_as_lists()
    overlaps = Overlaps([rule.condition for rule in family.rules], family.attributes)
    for place, rule in enumerate(family.rules):
        context.work.check()
        if not all(overlaps.masks[place].values()):
            context.notice(f"rule {rule.number} never decides: its tests contradict each other")
        elif hiders := _hiders(place, overlaps):
            noun = "rule" if len(hiders) == 1 else "rules"
            context.notice(f"rule {rule.number} never decides: it is hidden by {noun} {listed(hiders)}")
    return family


def _hiders(place: int, overlaps: Overlaps) -> list[int]:
    """The numbers of earlier rules that together take all of a rule's cells, or none.

    An earlier rule that holds this one on all terms but one takes its share of that term away.
    """
    left, everything = dict(overlaps.masks[place]), overlaps.everything
    hiders: list[int] = []
    for earlier in overlaps.before(place):
        other = overlaps.masks[earlier]
        if not all(left.get(term, everything[term]) & mask for term, mask in other.items()):
            continue
        narrower = [term for term, mask in other.items() if left.get(term, everything[term]) & ~mask]
        if not narrower:
            return [*hiders, earlier + 1]
        if len(narrower) == 1:
            [term] = narrower
            hiders.append(earlier + 1)
            left[term] = left.get(term, everything[term]) & ~other[term]
    return []
