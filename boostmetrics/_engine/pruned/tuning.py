"""The pruned search's constants. They affect only speed and memory, never the answer."""

# Pruning has failed, and sorting is quicker, if this share of the rows is left in this many cells.
# A few crowded cells are no reason: they come of a poor binning, which the next level mends.
STUCK_SHARE, STUCK_CELLS = 0.5, 32

# Passes over all rows

# Rows that must be converted are copied in this many pieces, so that the copy stays small, unless
# a piece would be so short that Python's share of the time shows.
MAX_PIECES, MIN_PIECE = 64, 16_384
BLOCK = 1024  # Rows whose slots are computed at once. They fit the first-level cache.
BATCH = 384  # Wanted rows that are listed before they are copied, while still in the cache.
ROOM = 1.2  # Copies get this much more room than expected, since too little costs a second pass.
# Tied rows hit one counter again and again, and each addition would wait for the last. So they
# take turns among this many.
LANES = 4
TIED_ONE_IN = 400  # Scores are heavily tied if more than one pair in this many is equal.
# Comparing scores with the two ends of the wanted bins is quick. Looking up every row's bin is
# quicker once the unwanted bins between those ends hold this share of the weight.
SCATTERED_SHARE = 0.12

# Bins

# Pruning costs by the bin, and the next level by the surviving row. A multiple of the root of the
# number of rows balances the two.
BINS_PER_ROOT = 6.0
GROUP = 16  # First bins are judged this many together, and alone only if their group survives.
MAX_FIRST_BINS = 16_000  # More would push the counters out of the second-level cache.
MAX_TIED_BINS = 2000  # Tied rows have few scores to tell apart, and LANES times the counters.
FIRST_TO_LATER_BINS = 4  # Later levels have no groups, so their bins cost more.
MIN_FANOUT = 16  # The fewest bins that a cell is split into, so that there are few levels.
BINS_PER_ROW = 4  # With this many, the last few rows mostly get a bin each.
MAX_LEVEL_BINS = 2**17  # Further cells wait for a later level, which bounds the memory.

# The window

MIN_ROWS_FOR_WINDOW = 80_000  # Below this, the sample costs more than the window saves.
# A larger sample narrows the window by less than it costs. A smaller one has too few positives.
SAMPLE_ONE_IN, MAX_SAMPLE = 64, 65_536
SAMPLE_BINS_PER_ROOT = 1.5  # The forecast tries each bin, and needs no finer edges.
SAMPLE_RUN = 16  # Neighbouring rows share a cache line, so they are sampled together.
SIGMAS = 2.5  # The allowance for the sample's noise. A miss costs a second pass.
LUCK = 0.5  # The standard errors by which the sample's best cut is taken to be overrated.
MAX_EDGES = 12  # More ranges than this cost more than binning.
# Costs, as the share of the rows that could be kept in the same time: of binning all rows, and of
# totalling one more range.
BINNING_COST, RANGE_COST = 0.34, 0.03
