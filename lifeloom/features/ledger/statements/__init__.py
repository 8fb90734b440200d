"""Reads the statements of banks and payment apps."""
