"""Settings, database, encryption, accounts, clock, errors and the outbox."""
