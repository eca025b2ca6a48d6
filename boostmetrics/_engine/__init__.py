"""The search for the best cut. docs/development.md has a glossary, and follows one call.

Only `jit` imports numba, and only when a kernel is first called. `tiers` says when that is.
"""
