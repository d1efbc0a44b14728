"""The learners. Each is a function `fit(dataset, options, work)` that returns a model, and does no input or output.

`registry` lists the learners, `options` declares their options, and `recording` stores a learner's settings with a
model. These three do not import numba. A learner's own package is imported only when it first runs.
"""
