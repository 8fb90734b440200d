"""Every tool. Callers reach them only through `lifeloom.governance.gateway`."""

from lifeloom.governance.audit import Tools
from lifeloom.tools import knowledge, mail, memory, shell, todos, web, webhooks

_ALL = [
    *knowledge.TOOLS,
    *memory.TOOLS,
    *web.TOOLS,
    *todos.TOOLS,
    *mail.TOOLS,
    *webhooks.TOOLS,
    *shell.TOOLS,
]
TOOLS: Tools = {tool.name: tool for tool in _ALL}
