"""Settings, database, encryption, clock, errors and the task backlog."""
