"""The tuned numbers of clustering. docs/benchmarks.md says what they were tuned on."""

SAMPLE_ROWS = 10_000  # More rows place the thresholds a little better, and take longer.
SAMPLE_CELLS, MIN_SAMPLE_ROWS = 10_000_000, 500  # A table with many coordinates gets fewer rows, to bound the memory.

# The points
MAX_CATEGORIES = 30  # Only the commonest values of a column get a coordinate. A rarer one adds little to any distance.
MAX_SKEWNESS = 2.0  # An amount that is more skewed is measured by its logarithm,
MAX_LOG_SKEWNESS = 1.0  # provided that this leaves it no more skewed than this,
MIN_LOG_SPAN = 30  # or that its 90th percentile is more than this many times its 10th, apart from zeros.
MAX_NEGATIVE_SHARE = 0.02  # A number with more negative values is no such amount.
OUTLIER_SHARE = 0.005  # At most this share of the rows at either end of a column, or else one row, can be outliers.
OUTLIER_DEVIATIONS = 5.0  # An outlier is moved in to this many standard deviations of the other rows.

# The rules
MAX_TESTS = 3
QUANTILES, WIDEST_GAPS = 120, 24  # A threshold lies at one of so many quantiles, or in one of so many widest gaps.
MAX_TESTED_CATEGORIES = 64
MAX_LISTED_VALUES = 8
TEST_COST = 0.008  # A test must save this share of the average group's distance under k-means.
VALUE_COST = 0.1  # Each further value in a list, and OR IS NULL, costs this share of a test.
MIN_GROUP_SHARE = 0.005  # No group has less than this share of the rows, unless there are over 50 groups.
STARTS = 3  # The rules are fitted to this many of the best runs of k-means. More find slightly better groups.
REBUILDS = 2  # This often, the rules are built anew around the means that they have led to.

# k-means
KMEANS_ROWS = 3_000
KMEANS_RUNS = 8
KMEANS_STEPS = 30

# The number of groups
MAX_CHOSEN_GROUPS = 8
COUNTING_ROWS = 2_000
REFERENCE_DRAWS = 4
MIN_GAIN_RATIO = 1.15  # A real split gains this many times what the best one in the reference rows does,
MIN_GAIN_SHARE = 0.01  # and exceeds it by this share of the distance within a single group of all the rows.
MAX_VALLEY_DENSITY = 0.7  # Between two separate groups, the rows are at most this dense, relative to their centres.
VALLEY_BANDWIDTH = 0.12  # of the estimate of that density, in deviations or in distances between centres
MIN_VALLEY_Z_SCORE = 3.0  # A valley in one column must be this many standard errors deep.
MIN_BETWEEN_SHARE = 0.02  # A coordinate is noise if the real groups account for less of its variance.
MIN_SPLIT_ROWS = 20
MIN_DEVIATION = 0.3  # Within a group, a number is stretched as if it deviated by at least this much.
