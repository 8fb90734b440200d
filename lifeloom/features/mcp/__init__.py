"""MCP in both directions: other assistants use our tools, and the agent uses outside servers."""

import logging

# The SDK logs messages that it cannot read, and they can hold the user's text.
logging.getLogger("mcp").setLevel(logging.CRITICAL)
