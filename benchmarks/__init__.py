"""Accuracy and speed beside the peers. docs/benchmarks.md has the commands and the results."""
