"""One queue for whatever Lifeloom is unsure of."""
