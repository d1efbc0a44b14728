"""Quinlan's C4.5, Release 8, which grows a decision tree by gain ratio and prunes it by estimated errors.

1. Replace each value by its rank among the attribute's distinct values (`training`).
2. Grow the tree from the root (`walks.grow`). Each node takes the test with the best gain ratio, among those with at
   least the average information gain (`gains`). An ordered attribute is split at one threshold, and a nominal one gets
   a branch for each value. A row that lacks the tested value goes down every branch, with a fraction of its weight.
3. Prune it from the leaves up (`walks.prune`). A subtree is replaced by a leaf, or by its own heaviest branch ("subtree
   raising"), if a pessimistic estimate of the errors on new rows is no worse for that (`pruning`).
4. If `max_leaves` is given, cut the tree back to the best one of that size (`max_leaves`).
5. Turn the arrays into a model, with thresholds in the user's values (`decoding`). Unlike in C4.5, a missing or unseen
   value takes only the heaviest branch when the model predicts, so that the tree can be written as SQL.

`traversal` holds the tree in arrays, and sends rows down it. Weka's J48 is the reference implementation.
"""

from collections.abc import Callable

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.learners.c45.decoding import Decoder
from inductdb.learners.c45.max_leaves import prune_to_size
from inductdb.learners.c45.pruning import confidence_of
from inductdb.learners.c45.training import rank_data
from inductdb.learners.c45.traversal import UNVISITED, new_stack, new_tree
from inductdb.learners.c45.walks import grow, prune
from inductdb.learners.options import C45Options
from inductdb.models import Tree
from inductdb.work import Work


def fit(dataset: Dataset, options: C45Options, work: Work) -> Tree:
    data, distinct_values = rank_data(dataset, options.small)
    tree = new_tree(len(dataset))
    stack = new_stack(dataset.sample_weight, len(dataset.class_weights))
    confidence = confidence_of(options.confidence)

    def walk_from_root(resume: Callable[[int], int]) -> None:
        """Run a walk to its end. It pauses now and then, so that Ctrl-C can stop it."""
        stack.frames[0] = 0, 0, len(dataset), UNVISITED
        depth = 0
        while (depth := resume(depth)) >= 0:
            work.check()

    walk_from_root(lambda depth: grow(data, tree, stack, depth, options.max_depth or limits.TREE_DEPTH))
    walk_from_root(lambda depth: prune(data, tree, stack, depth, confidence))
    decoder = Decoder(dataset, distinct_values, tree)
    root = decoder.decode() if options.max_leaves is None else prune_to_size(decoder, options.max_leaves)
    return Tree.of(dataset.attributes, dataset.target, root)
