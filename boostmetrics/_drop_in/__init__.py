"""What the drop-in classifiers share. They hold no tuning, stopping or serving of their own.

An adapter reads the arguments of `fit` into a `call`. The `flow` then hands the work to the logger,
to the metric alone, or to the `folds` of `ThresholdClassifier`. The `estimator` takes the result.
"""
