"""Chat through Slack and WeCom."""
