"""The agent's tools for searching and reading what is stored."""
