"""Garmin Connect and Garmin's JSON."""
