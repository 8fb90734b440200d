"""Profiles, stories, achievements and the timeline."""
