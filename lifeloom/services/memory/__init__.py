"""Facts about the user, each resting on a quote from an event."""
