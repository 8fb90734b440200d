"""Shell commands for the agent."""
