"""The way from checked rows to a point, for the public functions and for trainings."""
