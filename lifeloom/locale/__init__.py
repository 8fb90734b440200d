"""The gettext catalogue, and the command that keeps it in step with the source."""
