"""The way in for files: finds each one's reader, stores it, and reads it in the background."""
