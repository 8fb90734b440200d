"""Temporal workflows, one file for each pipeline: its steps, order, retries and timers."""
