"""Web search and named webhooks for the agent."""
