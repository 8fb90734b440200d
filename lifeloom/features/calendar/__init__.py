"""Calendars and their occurrences."""
