"""The language model: settings, client and usage."""
