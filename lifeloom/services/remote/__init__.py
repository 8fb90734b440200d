"""Clients of outside services that several features call."""
