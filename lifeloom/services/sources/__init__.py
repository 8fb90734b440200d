"""Outside systems that are read on a schedule: one module for each, and what they share."""
