"""What several features use. No service imports a feature."""
