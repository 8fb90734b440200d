"""One module for each outside system that Lifeloom talks to."""
