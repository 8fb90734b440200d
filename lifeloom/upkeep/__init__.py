"""Daily maintenance and retention."""
