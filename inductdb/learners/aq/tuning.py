"""AQ's tuned numbers."""

# The index
MAX_CODES = 64  # of an attribute; more give finer bounds, and each is tried whenever a bound is moved

# One rule
SEEDS = 3  # stars for each rule, of which the best wins; more find better rules, in more time
STAR_PATIENCE = 2  # steps without gain that end a star; more cross longer plateaus
MAX_EXCEPTIONS = 64  # constraints past which a complex excepts no further value; more take longer on many values

# The cover of one class, in pattern mode. A rule's lead is its new rows less those of the main rival class.
MIN_LEAD = 1  # a rule needs more than this many rows of lead; higher fits fewer stray rows
MIN_LEAD_SHARE = 0.003  # and more than this share of its class, which does the same on a large table
COVER_PATIENCE = 2  # rules that may fall short of that before the cover ends; more find patterns that others hid

# The list, in pattern mode
ROWS_PER_CONDITION = 0.75  # that a rule must set right for each of its conditions; higher gives fewer rules
TRIMMED_SHARE = 0.25  # of the rules beyond `max_rules`, dropped before all are rated anew; lower is slower and surer
