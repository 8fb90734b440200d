"""Tells the user things on their own channels, within the rules that they set."""
