"""The gateway that every tool call passes, and its audit log."""
