"""What the drop-in classifiers share.

An adapter reads the arguments of `fit` into a `call`. The `flow` then hands the work to the logger,
to one call of the metric `afterwards`, or to the `folds` of `ThresholdClassifier`. The `estimator`
takes over the result.
"""
