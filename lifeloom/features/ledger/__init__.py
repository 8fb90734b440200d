"""Payments, from every channel that saw them."""
