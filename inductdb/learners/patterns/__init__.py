"""Subgroup discovery. It starts at `discovery.py`; `goals`, `patterns` and `significance` do not import numba."""
