"""Rules that people write, as a rulefamily, with notices of those that can never decide."""

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.binding.vocabulary import Vocabulary
from inductdb.errors import Error
from inductdb.models import Node, RuleFamily
from inductdb.models.cells import cells_of
from inductdb.wording import listed

Masks = dict[int, int]  # the cells that a rule passes, for each term that it tests; places are quicker than terms


def checked_family(vocabulary: Vocabulary, rules: list[Node], context: Context) -> RuleFamily:
    if len(rules) > limits.RULES:
        raise Error(f"a rulefamily has at most {limits.RULES:,} rules, not {len(rules):,}")
    family = RuleFamily.of(vocabulary.attributes, vocabulary.target, rules).with_ranks_spelt()
    cells = cells_of((rule.condition for rule in family.rules), family.attributes)
    places = {term: place for place, term in enumerate(cells)}
    earlier: list[Masks] = []
    for rule in family.rules:
        context.work.check()
        masks = {places[test.term]: cells[test.term].mask(rule.condition) for test in rule.condition}
        passing = [masks.get(place, each.everything) for place, each in enumerate(cells.values())]
        if hiders := _hiders(passing, earlier):
            noun = "rule" if len(hiders) == 1 else "rules"
            context.notice(f"rule {rule.number} never decides: it is hidden by {noun} {listed(hiders)}")
        if not all(masks.values()):
            context.notice(f"rule {rule.number} never decides: its tests contradict each other")
        earlier.append(masks)
    return family


def _hiders(passing: list[int], earlier: list[Masks]) -> list[int]:
    """The numbers of earlier rules that together take all of a rule's cells, or none.

    An earlier rule that holds this one on all terms but one takes its share of that term away.
    """
    left = list(passing)
    hiders: list[int] = []
    for place, other in enumerate(earlier, 1):
        if not all(left[term] & mask for term, mask in other.items()):
            continue
        narrower = [term for term, mask in other.items() if left[term] & ~mask]
        if not narrower:
            return [*hiders, place]
        if len(narrower) == 1:
            hiders.append(place)
            left[narrower[0]] &= ~other[narrower[0]]
    return []
