"""The `lifeloom` command."""
