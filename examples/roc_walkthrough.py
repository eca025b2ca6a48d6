"""How a threshold makes an ROC curve. Writes roc_cuts.png, roc_curve.png and roc.gif."""

import matplotlib.pyplot as plt
import numpy as np

from boostmetrics import at_threshold, plot, threshold_curve

# Two classes that overlap, so that no cut is perfect.
rng = np.random.default_rng(0)
y_true = np.repeat([1, 0], 100)
y_score = rng.normal(loc=np.where(y_true == 1, 1, -1), scale=2)

# A low cut catches most positives and raises many false alarms. A high cut does the opposite.
points = [at_threshold(y_true, y_score, cut) for cut in (-2, 0, 2)]
figure, axes = plt.subplots(2, 3, figsize=(13, 7), layout="constrained")
for point, (upper, lower) in zip(points, axes.T, strict=True):
    print(point, end="\n\n")
    plot.scores(y_true, y_score, point.threshold, ax=upper)
    plot.confusion(point, ax=lower)
figure.savefig("roc_cuts.png")

# Each cut is one point: its false-positive rate and its recall. All cuts together are the curve.
curve = threshold_curve(y_true, y_score)
ax = plot.roc(curve)
for point in points:
    position = point.fpr, point.recall
    ax.plot(*position, "ks", markersize=5)
    ax.annotate(f"cut at {point.threshold}", position, (8, -12), textcoords="offset points")
ax.figure.savefig("roc_curve.png")
print(f"AUC {curve.roc_auc:.3f}. The best cut is {curve.best.threshold:.3f}.")

plot.animate_roc(y_true, y_score).save("roc.gif", writer="pillow", dpi=80)
