"""Reason codes: the lines of a scorecard that explain a row's prediction.

A row's reasons are the numbers of the lines that add the most points to it, largest first. A line that adds no
points or takes some away is never a reason, and of two lines that add the same the earlier comes first. PREDICT and
every exported form of a scorecard follow this definition.
"""

MAX_REASONS = 4  # the most that a row gets
