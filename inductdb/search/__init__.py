"""What the learners share. Each learner adds only its own strategy for choosing among tests, rules and lines.

binned_tests   a test as a set of bins, the rows that pass it, and its way back to a condition
selectors      a test as a range or a set of values, and its plainest form for the rows that reach a rule
histograms     sums of gradients and hessians by bin
splitting      the best test of an attribute, given its histogram
additive_tests that search for Python, where each row gains a known amount by passing
losses         the losses, such as the squared and the logistic; `compiled_losses` offers them to kernels
response       the target and the weights that a loss is given, for every task
linear         fitting the points of a scorecard, which is a generalised linear model
rounding       turning those points into short numbers
boosting       gradient-boosted trees, which serve as a teacher
teacher        cross-validating a teacher, and smoothing the target with its predictions
min_rows       the option `min_rows`, when only a sample is searched
tuning         the tuned numbers of all these

A *term* is what a test compares: a column, or a weighted sum of columns. A *kernel* is a compiled function (see `jit`).
"""
