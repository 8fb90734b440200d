"""Starts things: the embedded servers, the API process and the worker."""
