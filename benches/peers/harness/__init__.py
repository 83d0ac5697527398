"""Builds the other tools' code for the benchmark's models, and times it beside ours. `headline.py` runs it."""
