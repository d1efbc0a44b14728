"""REVISE: changes a stored rule list or scorecard only as much as new rows call for. This is theory revision.

It minimises, in nats,

    the loss on the new rows  +  the cost of the edits that turn the stored model into the revised one

by local search from the stored model. The costs are a prior belief that the stored model is still right, so a change is
made only where the rows give more evidence for it than it costs (`edit_costs`).

1. The usual learner, anneal or points, first fits a *fresh* model to the new rows. Its loss shows what can be reached,
   and its rules or lines are candidates for the search. Doing better than the fresh model counts for less, because
   that is mostly fitting noise.
2. The search (`local_search`) holds a model as its *parts*: its rules without their answers, or its lines without their
   points. For each part it tries dropping it, moving it and editing its tests (`neighbours`, `best_test`), and it tries
   adding parts that are fresh, were dropped, or are grown from the residuals. It takes the best changes until none
   gains.
3. The answers are fitted anew for every candidate: the class or the mean of each rule (`lists`, `rules`), or the points
   of each line, with a ridge penalty that pulls them towards the stored points (`cards`, `quadratic`, `trends`).

`constraints` holds what the user requires, `losses` puts the errors of classes and of estimates in nats, and `covers`
remembers the rows of each part. `card_targets` and `handfuls` keep a few rows from swaying a card.

The entry points are `rules.revise` and `cards.revise`. The method is our own.
"""
