"""Training rows as arrays, and the bitmap index on which the learners evaluate rules.

`dataset` holds the rows, `binning` turns their values into small integers, and `index` keeps a bitmap of the rows in
each bin. `evaluate` runs a finished model on a data set.

The index is the Efficient Evaluation Structure (EES) of Giráldez, Aguilar-Ruiz and Riquelme (SAC 2003). The paper
keeps a list of rows for each value. We keep cumulative bitmaps, so that a range of values costs as little as one.
"""
