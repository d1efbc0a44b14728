"""Training rows as arrays, and the bitmap index on which the learners evaluate rules.

dataset      the rows
sampling     seeded samples and folds of them
resampling   repeated rows in place of sampling weights
binning      their values as small integers
thresholds   a round number between two values
bitmaps      sets of rows as bits, also for kernels, which are the compiled functions of the searches (see `jit`)
index        a bitmap of the rows in each bin
evaluate     running a finished model on a data set

The index is the Efficient Evaluation Structure (EES) of Giráldez, Aguilar-Ruiz and Riquelme (SAC 2003). The paper
keeps a list of rows for each value. We keep cumulative bitmaps, so that a range of values costs as little as one.
"""
