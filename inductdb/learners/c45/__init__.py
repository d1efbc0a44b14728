"""C4.5, Release 8: grow by gain ratio, then prune by estimated errors."""

from collections.abc import Callable

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.learners.c45.bounding import bounded
from inductdb.learners.c45.decoding import Decoder
from inductdb.learners.c45.pruning import confidence_of
from inductdb.learners.c45.training import training_data
from inductdb.learners.c45.traversal import UNVISITED, new_stack, new_tree
from inductdb.learners.c45.walks import grow, prune
from inductdb.learners.options import C45Options
from inductdb.models import Tree
from inductdb.work import Work


def fit(dataset: Dataset, options: C45Options, work: Work) -> Tree:
    data, distinct = training_data(dataset, options.small)
    tree = new_tree(len(dataset))
    stack = new_stack(dataset.sample_weight, len(dataset.target.values))
    confidence = confidence_of(options.confidence)

    def walk_from_root(resume: Callable[[int], int]) -> None:
        stack.frames[0] = 0, 0, len(dataset), UNVISITED
        depth = 0
        while (depth := resume(depth)) >= 0:
            work.check()

    walk_from_root(lambda depth: grow(data, tree, stack, depth, options.max_depth or limits.TREE_DEPTH))
    walk_from_root(lambda depth: prune(data, tree, stack, depth, confidence))
    decoder = Decoder(dataset, distinct, tree)
    root = decoder.subtree() if options.max_leaves is None else bounded(decoder, options.max_leaves)
    return Tree.of(dataset.attributes, dataset.target, root)
