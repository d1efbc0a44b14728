"""The tuned numbers of what several learners share, each with what it trades."""

SAMPLE_DEVIATIONS = 4.0  # by which a rule's rows in a sample must exceed `min_rows`; lower lets more fall short

# The teacher
SKILL_NATS = 3.0  # that a teacher must save on rows not seen; lower lets chance pass for skill more often
TEACHER_FOLDS = 3  # more let each model see more rows, each at the cost of a model
TEACHER_ROUNDS = 200  # the most trees of a model; more help only clean tables, which hardly need a teacher
TEACHER_DEPTH = 3  # deeper trees see more interactions, and more chance
TEACHER_RATE = 0.15  # lower is smoother, and needs more trees
TEACHER_RIDGE = 10.0  # added to a node's curvature; higher keeps small leaves closer to no opinion
TEACHER_ROW_SHARE, TEACHER_ATTRIBUTE_SHARE = 0.6, 0.5  # for a tree and for a level; lower is smoother, and faster
TEACHER_MOST_ROWS = 8000  # for a tree, which bounds its time; a shallow one gains little from more
TEACHER_BOUNDS = 24  # about as many of an attribute are tried at a node; more are sharper, and slower
ROUNDS_PER_CHECK = 5  # of the loss on rows not seen; fewer stop more exactly, and more slowly
TEACHER_PATIENCE = 20  # rounds without a gain; more outlast longer plateaus
