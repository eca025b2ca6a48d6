"""The way from decisions that are already made to figures and their intervals."""
