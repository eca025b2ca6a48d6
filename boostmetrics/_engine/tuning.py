"""The constants that affect only speed and memory. Any values give the same answers."""

MIN_ROWS_TO_PRUNE = 6000  # Below this, sorting is quicker than even the pruned search.

# Passes over all rows

PIECE = 2**18  # Rows that one pass takes at a time, so that the next finds them in the cache.
# In a training, a new thread waits for a core while the host's threads spin. Fewer rows than this
# do not win that time back.
ROWS_PER_THREAD = 3_000_000

# The sorted sweep

STRIDE = 16  # It skips this many negatives at a time, as most lie far from any positive.
MIN_ROWS_TO_LOOK_FOR_ORDER = 20_000  # Fewer are sorted in about the time that looking takes.

# Bins

MIN_ROWS_TO_NARROW = 20_000  # Below this, sorting is quicker than setting up bins.
# Without weights, NumPy bins fewer rows than this. It takes twice as long as the kernels, but a few
# hundred rounds would not win back the second that those take to import and compile.
MIN_ROWS_TO_COMPILE = 400_000
WEIGHTED_SORT_COST = 4  # In such limits, a weighted row counts as this many, as it needs argsort.
MAX_KEPT_SLOTS = 2**21  # With more rows, their slots are worked out again for the second pass.
SURVEYED_ROWS = 256
# Pruning costs by the bin, and the sort by the surviving row. A multiple of the root of the number
# of rows balances the two.
BINS_PER_ROOT, MAX_BINS = 6.0, 16_000
# Tied rows hit one counter again and again, and each addition would wait for the last. So they
# take turns among this many. They need fewer bins, as they have few scores to tell apart.
LANES, MAX_TIED_BINS = 4, 2000
# Picking one range of bins is quick. Looking up every row's bin is quicker once the dropped bins
# inside that range hold this share of the weight.
SCATTERED_SHARE = 0.15
NEIGHBOUR_SHARE = 0.05  # A bin below the survivors is kept for the next lower score, if this light.
STUCK_SHARE = 0.7  # If this share of the weight survives, sorting all rows is quicker.

# Clusters

CLUSTER_BINS = 2000  # For each level, so that what workers send stops growing with the rows.
MIN_FANOUT = 8  # The fewest bins that a range of scores is split into, so that levels are few.

# Several classes

SCORES_PER_PIECE, MIN_CLASS_PIECE = 2**16, 256  # The latter is in rows, so that loops stay long.
