"""Finds payments in texts, notifications, mail and screenshots."""
