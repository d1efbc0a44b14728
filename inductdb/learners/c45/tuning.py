"""C4.5's constants, as in Release 8."""

ALLOWANCE = 1e-3  # gains, or training errors, that differ by less count as equal
MANY_VALUES_SHARE = 0.3  # a nominal attribute with as many values for each row would inflate the average gain
MIN_SIDE_SHARE = 0.1  # of the mean rows of a class, that each side of a threshold needs; higher cuts off fewer slivers
MIN_SIDE_CAP = 25.0  # rows past which that need stops growing, so that a large node can still shed a small group
PRUNING_SLACK = 0.1  # the estimated errors that a smaller tree may add; higher prunes more
