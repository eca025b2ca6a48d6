"""The pruned search: count rows into bins, drop the bins that cannot win, and split the rest."""
