"""Users, credentials and preferences."""
