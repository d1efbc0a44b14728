"""Measurements behind docs/benchmarks.md. Each runs as `python -m benchmarks.NAME`, and prints Markdown."""
