"""Backup, restore, export and key rotation."""
