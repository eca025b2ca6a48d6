"""The constants that affect only speed and memory. Any values give the same answers."""

# Passes over all rows
PIECE = 2**20  # Rows at a time, so that converting them to the kernels' types takes little memory.
CACHED_ROWS = 2**16  # NumPy's passes take this many at a time, so that they stay in the cache.
# In a training, a new thread waits for a core while the host's threads spin. Fewer rows than this
# do not win that time back.
ROWS_PER_THREAD = 3_000_000

# Sorting
# From this many positives, NumPy first judges blocks of them, and then only the best blocks' cuts.
MIN_POSITIVES_FOR_BLOCKS, POSITIVES_PER_BLOCK = 1500, 32
CUTS_PER_PIECE = 2**13  # Judging a cut takes about 150 bytes.
STRIDE = 16  # The sweep skips this many negatives at a time, as most lie far from any positive.
MIN_ROWS_TO_LOOK_FOR_ORDER = 20_000  # Fewer are sorted in about the time that looking takes.
WEIGHTED_SORT_COST = 6  # In the limits below, a weighted row counts as this many: it needs argsort.

# Narrowing in NumPy
MIN_ROWS_FOR_TAIL = 60_000  # Below this, sorting is quicker than finding a floor.
MIN_ROWS_FOR_NUMPY_BINS, NUMPY_BINS_PER_ROOT = 120_000, 2.0
MAX_TAIL, MAX_WEIGHTED_TAIL = 0.3, 0.15  # For a larger share of the rows, bins are quicker.
MAX_SAMPLE, MIN_SAMPLE_STEP = 8000, 47  # For the negatives' scores.
SAMPLED_POSITIVES, GUESSED_CUTS = 500, 50
# A tail that is too short must be taken again. So it gets this many times the negatives that it
# seems to need, and then this many standard errors of the sample more.
TAIL_MARGIN, SAMPLE_SIGMAS = 1.05, 2.5
TAIL_TRIES = 2

# Bins
MIN_ROWS_TO_NARROW = 16_000  # Below this, sorting is quicker than setting up bins.
MIN_ROWS_TO_NARROW_AGAIN = 20_000
SURVEYED_ROWS = 256
# Rare positives mostly lie above the whole survey, so the bins reach on by this share of its range.
HEADROOM = 0.2
# Pruning costs by the bin, and the sort by the surviving row. A multiple of the root of the number
# of rows balances the two.
BINS_PER_ROOT = 5.0
MAX_BINS = 30_000  # A slot, of which each bin has two, must fit 16 bits.
# Tied rows hit one counter again and again, and each addition would wait for the last. So they take
# turns among 2**LANE_BITS counters. They need fewer bins, as they have few scores to tell apart.
LANE_BITS, MAX_TIED_BINS = 3, 1000
# Picking one range of bins is quick. Looking up every row's bin is quicker once the dropped bins
# inside that range hold this share of the weight.
SCATTERED_SHARE = 0.05
NEIGHBOUR_SHARE = 0.01  # Gathering and sorting more rows than this costs as much as a pass.
STUCK_SHARE = 0.7  # If this share of the weight survives, gathering it gains nothing.

# Clusters
CLUSTER_BINS = 2000  # For each level, so that what workers send stops growing with the rows.
MIN_FANOUT = 8  # The fewest bins that a range of scores is split into, so that levels are few.

# Several classes
SCORES_PER_PIECE, MIN_CLASS_PIECE = 2**16, 256  # The latter is in rows, so that loops stay long.
