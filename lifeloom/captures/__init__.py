"""Uploads: taking them in, reading them and analysing them."""
