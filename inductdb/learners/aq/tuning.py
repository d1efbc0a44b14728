"""AQ's tuned constants, each with what it trades."""

# An attribute has at most this many bins. More give finer bounds, but all are tried whenever a bound is moved.
MAX_BINS = 64

# Each rule is the best from the stars of this many seeds. More find better rules and take longer.
SEEDS = 3
# A star's search ends after this many steps without a gain. More steps can cross longer plateaus.
STAR_PATIENCE = 2
# A complex with this many constraints excludes no further value. More take longer on attributes with many values.
MAX_EXCEPTIONS = 64

# The rest apply only in pattern mode.

# A rule's margin is the weight of its new positives, less that of the other class of which it covers most. It must
# exceed both MIN_MARGIN and MIN_MARGIN_SHARE of the class's weight. With higher values, fewer rules fit stray rows.
MIN_MARGIN = 1
MIN_MARGIN_SHARE = 0.003
# The cover of a class goes on past this many rejected rules. More can find patterns that other rows were hiding.
COVER_PATIENCE = 2

# To stay in the list, a rule must correct this many rows for each of its conditions. Higher gives fewer rules.
ROWS_PER_CONDITION = 0.75
# This share of the rules beyond `max_rules` is dropped before the rest are scored again. Lower is slower, and better.
TRUNCATED_SHARE = 0.25
