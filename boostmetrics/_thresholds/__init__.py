"""From labels and scores to a point: the public searches, the curve, and limits."""
