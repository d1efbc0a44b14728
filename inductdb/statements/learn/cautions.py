"""What someone should know before trusting a model that was just learned."""

from collections.abc import Iterator

from inductdb.ees.dataset import Dataset
from inductdb.evaluation.strength import leak, strength
from inductdb.learners.registry import Learner
from inductdb.models import Domain, Predictor, identifier, literal
from inductdb.wording import listed

_CALENDAR = (Domain.DATE, Domain.TIMESTAMP, Domain.INSTANT)


def cautions(model: Predictor, learner: Learner[Predictor], dataset: Dataset) -> Iterator[str]:
    if not model.conditions:
        yield f"nothing was found that the rows bear out, so every row gets the same {model.target.noun}"
    if not model.target.predicts_number:
        yield from _neglected_classes(model, learner)
    for name in model.inputs:
        place = dataset.attribute_index[name]
        if reason := leak(dataset, place, strength(dataset, place)):
            column = identifier(name)
            yield f"{column} may leak the target: {reason}; if it is known only afterwards, IGNORE ({column})"
    if dates := [identifier(name) for name, attribute in model.inputs.items() if attribute.domain in _CALENDAR]:
        yield (
            f"the model tests the date in {listed(dates)}, and new rows may lie beyond all that it has seen; "
            "IGNORE it, or learn from its month, its weekday or an age"
        )


def _neglected_classes(model: Predictor, learner: Learner[Predictor]) -> Iterator[str]:
    target = model.target
    if neglected := [label for label in target.values if label not in model.answers.values()]:
        rarest = min(neglected, key=lambda label: target.rows[target.values.index(label)])
        weighing = "" if learner.setting("weights") else ", and weights = balanced favours rare classes"
        yield (
            f"{listed(map(literal, neglected))} {'is' if len(neglected) == 1 else 'are'} never predicted; "
            f"RISK {literal(rarest)} ranks the rows by how likely it is{weighing}"
        )
