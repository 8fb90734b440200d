"""Temporal activities: each calls a feature."""
