"""The search for the best cut. docs/development.md has a glossary, and follows one call.

Only `jit`, and the modules that hold kernels, import numba. The others load them on first use.
"""
