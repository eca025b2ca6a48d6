"""The search for the best cut, and its kernels. No other package imports numba."""
