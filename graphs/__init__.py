"""The LangGraph chat agent."""
