"""Notes and the daily digest."""
