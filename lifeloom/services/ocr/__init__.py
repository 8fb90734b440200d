"""Local text recognition."""
