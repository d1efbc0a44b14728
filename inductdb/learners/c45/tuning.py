"""C4.5's constants, as in Release 8."""

# Two gains, or two totals of training errors, that differ by less than this count as equal.
EPSILON = 1e-3

# A nominal attribute with at least this many values per row is left out of the average gain, which it would inflate.
MANY_VALUES_SHARE = 0.3

# Each side of a threshold needs this share of a node's mean weight per class. Higher cuts off fewer slivers.
MIN_SIDE_SHARE = 0.1
# That minimum never exceeds this many rows, so that a large node can still split off a small group.
MIN_SIDE_CAP = 25.0

# Pruning accepts a smaller tree that adds up to this many estimated errors. Higher prunes more.
PRUNING_SLACK = 0.1
