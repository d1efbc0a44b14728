"""The tuned numbers of subgroup discovery, each with what it trades."""

# What a pattern may say
MAX_TESTS = 3  # more find narrower subgroups, and are harder to read
MAX_VALUES = 4  # in one list; likewise
CUTS_PER_ROOT = 0.4  # of an attribute, by the root of its rows; more are sharper, and less round
MIN_CUTS, MAX_CUTS = 8, 120  # added to those, and their limit; likewise
MIN_ROWS = 3  # with a value that is listed, or beyond the outermost cut; fewer make every pattern cost more
LISTED_VALUES = 20_000  # of all attributes together; more reach rarer values, each at the memory of a bitmap
MISSING_ODDS = 0.25  # of OR IS NULL against the plain test; higher lets chance add it more often
NULLNESS_ODDS = 0.5  # of IS NULL against all cuts on one side; lower lets a cut at the far end stand in for it

# What a pattern must show
LEVEL = 0.05  # the chance that noise gives any pattern; higher finds weaker ones
TEST_LEVEL = 0.2  # the chance that a test of no use is added; lower gives shorter and blunter patterns
NEW_SHARE = 0.15  # of its excess, which those above must leave unexplained; higher gives fewer patterns
NEW_COST = 0.2  # the share of its cost that this part must pay; lower lets chance pass for news more often
MAX_OVERLAP = 0.5  # Jaccard index with one above; lower gives more varied patterns, and weaker ones
MAX_MIRRORING = 0.8  # the same with the complement of one; lower leaves fewer to the second of two classes

# Quantities
TAIL = 0.02  # of the amounts on each side of the median are pulled in; more resist outliers, and blur real extremes
QUANTILES = (0.5, 0.8, 0.95)  # at which significance is tested; more see more shapes, and each costs some power

# The search
BEAM = 12  # patterns refined at each depth; more find tests that help only together, and are slower
THRIFT = 0.5  # the share of a test's cost that the search charges; higher prefers plainer tests to better ones
PRIOR = 2.0  # roughly the cases' worth of average rows added to a subgroup; more prefer broad ones
SEARCH_ROWS = 24_000  # that a beam reads; more place thresholds better, and are slower
GLANCE_ROWS, GLANCE_BEAM = 1000, 2  # when choosing among many classes; more choose better, and more slowly
CLASSES_PER_PATTERN = 2  # searched in full when there are more; more make up for a misleading glance
