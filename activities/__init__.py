"""Temporal activities: one for each step of a pipeline. Each calls a feature."""
