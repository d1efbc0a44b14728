"""Rules that people write: CREATE RULES, and the checks that ALTER MODEL shares with it."""

from dataclasses import replace

from inductdb import limits
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.models import (
    Attribute,
    Domain,
    Node,
    RuleFamily,
    Target,
    Term,
    Test,
    Value,
    fold,
    identifier,
    literal,
    plain,
)
from inductdb.models.cells import cells_of
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.operators.binding import counted_on, written_value
from inductdb.operators.context import Context, Outcome
from inductdb.operators.roles import problem_of, roles_of
from inductdb.operators.sources import Relation, known_name, open_source
from inductdb.operators.storing import provenance_of, store
from inductdb.storage.profile import profile, with_legal_values
from inductdb.wording import counted, listed


class Vocabulary:
    """The attributes and classes that written rules may name. It grows by the source's other columns as need be."""

    def __init__(
        self, attributes: tuple[Attribute, ...], target: Target, source: Relation | None, owner: str, context: Context
    ) -> None:
        self.attributes, self.target = attributes, target
        self._source, self._owner, self._context = source, owner, context
        self.nominal: frozenset[str] = frozenset()
        self.barred: frozenset[str] = frozenset()

    def rule(self, rule: nodes.Rule) -> Node:
        return Node(tuple(map(self.test, rule.tests)), self.label(rule.label))

    def label(self, given: nodes.Literal) -> Value:
        target = self.target
        with placed(given.at):
            label = written_value(given.value, target, self._context)
        if not _holds(target, label):
            raise Error(
                f"{identifier(target.name)} is of type {target.type}, which cannot hold {literal(label)}", given.at
            )
        if label not in target.values:
            if len(target.values) >= limits.CLASSES:
                raise Error(f"a model has at most {limits.CLASSES:,} classes", given.at)
            hint = suggestion(plain(label), map(plain, target.values))
            self._context.notice(
                f"{literal(label)} is an unknown class: no row has it in {identifier(target.name)}{hint}"
            )
            self.target = target.including([label])
        return label

    def test(self, test: nodes.Test) -> Test:
        weights = tuple(weight for weight, _ in test.summands)
        attributes = [self._attribute(name) for _, name in test.summands]
        at = test.summands[0][1].at
        if weights == (1.0,):
            [attribute], term = attributes, Term.of(attributes[0].name)
            if attribute.nominal and test.operator in RANGE_OPERATORS:
                raise Error(f"{identifier(attribute.name)} is nominal, so it has no order; use =, <>, IN or NOT IN", at)
        else:
            for each, (_, name) in zip(attributes, test.summands, strict=True):
                if each.nominal or not each.domain.numeric:
                    raise Error(f"a sum takes numbers, and {identifier(each.name)} is not a quantity", name.at)
            term = Term(tuple(each.name for each in attributes), weights)
            attribute = Attribute(str(term), "DOUBLE")
        operands = []
        for operand in test.operands:
            with placed(operand.at):
                operands.append(written_value(operand.value, attribute, self._context))
            if attribute.values and operands[-1] not in attribute.values:
                hint = suggestion(plain(operands[-1]), map(plain, attribute.values))
                self._context.notice(f"no row has {literal(operands[-1])} in {identifier(attribute.name)}{hint}")
        return Test(term, test.operator, tuple(operands), test.or_null)

    def _attribute(self, name: nodes.Name) -> Attribute:
        known = {each.name: each for each in self.attributes}
        if fold(name.text) == fold(self.target.name):
            raise Error(f"{identifier(self.target.name)} is the target, so a rule cannot test it", name.at)
        column = known_name(name, [*known, *(self._source.columns if self._source else ())], self._owner)
        if column in known:
            return known[column]
        if column in self.barred:
            raise Error(
                f"{identifier(column)} is not among the attributes: IGNORE or ATTRIBUTES leaves it out", name.at
            )
        assert self._source
        engine, rows = self._context.engine, self._source.sql
        attribute = Attribute(column, self._source.columns[column])
        with placed(name.at):
            attribute = replace(attribute, nominal=column in self.nominal or not attribute.domain.ordered)
        if (profile(engine, rows, [attribute])[0].distinct or 0) <= limits.NOMINAL_VALUES:
            [attribute] = with_legal_values(engine, rows, [attribute])
        self.attributes += (attribute,)
        return attribute


def _holds(target: Target, label: Value) -> bool:
    return not (isinstance(label, float) and target.domain is Domain.INTEGER)


def create_rules(node: nodes.CreateRules, context: Context) -> Outcome:
    context.require_writable()
    source = open_source(node.source, context, steady=True)
    roles = roles_of(node, source, context)
    problem = problem_of(roles, context, learning=False)
    vocabulary = Vocabulary(problem.attributes, problem.target, source, source.title, context)
    vocabulary.nominal, vocabulary.barred = roles.nominal, frozenset(source.columns).difference(roles.inputs)
    rules = list(map(vocabulary.rule, node.rules))
    family = counted_on(checked_family(vocabulary, rules, context), problem.labelled, context)
    return store(node.title.text, family, provenance_of(family, "written", {}, context, source=source), context)


def checked_family(vocabulary: Vocabulary, rules: list[Node], context: Context) -> RuleFamily:
    if len(rules) > limits.RULES:
        raise Error(f"a rulefamily has at most {limits.RULES:,} rules, not {len(rules):,}")
    family = RuleFamily.of(vocabulary.attributes, vocabulary.target, rules)
    cells = cells_of((rule.condition for rule in rules), family.attributes)
    places = {term: place for place, term in enumerate(cells)}  # quicker to look up than terms
    earlier: list[tuple[int, dict[int, int]]] = []
    for rule in family.rules:
        context.work.check()
        masks = {places[test.term]: cells[test.term].mask(rule.condition) for test in rule.condition}
        left = [masks.get(place, each.everything) for place, each in enumerate(cells.values())]
        hiders = []
        for number, other in earlier:
            if not all(left[term] & mask for term, mask in other.items()):
                continue
            # An earlier rule that holds this one on all terms but one takes its share of that term away.
            narrower = [term for term, mask in other.items() if left[term] & ~mask]
            if len(narrower) <= 1:
                hiders.append(number)
                if not narrower:
                    context.notice(f"rule {rule.number} never decides: it is hidden by {_rules(hiders)}")
                    break
                left[narrower[0]] &= ~other[narrower[0]]
        if not all(masks.values()):
            context.notice(f"rule {rule.number} never decides: its tests contradict each other")
        earlier.append((rule.number, masks))
    return family


def _rules(numbers: list[int]) -> str:
    return f"{counted(len(numbers), 'rule').partition(' ')[2]} {listed(numbers)}"
