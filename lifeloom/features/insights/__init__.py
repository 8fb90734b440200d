"""Hourly reasoning, and dates found in what arrives."""
