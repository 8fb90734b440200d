import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.agent.conftest import mailbox, user  # noqa: F401
from tests.mcp.workshop import Workshop


class Assistant:
    """Another assistant, on the SDK's client."""

    def __init__(self, person, scope="assistant", mode="auto"):
        self.token = person.write("/tokens", name="assistant", scope=scope)["token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.url, self.mode = f"{person.instance.url}/mcp", mode

    def _run(self, action):
        async def connected():
            async with (
                httpx2.AsyncClient(headers=self.headers, verify=False, timeout=60) as http,
                Client(
                    streamable_http_client(self.url, http_client=http), mode=self.mode
                ) as client,
            ):
                return await action(client)

        return anyio.run(connected)

    def tools(self):
        return {tool.name: tool for tool in self._run(lambda client: client.list_tools()).tools}

    def call(self, name, **arguments):
        return self._run(lambda client: client.call_tool(name, arguments))

    def text(self, name, **arguments):
        return self.call(name, **arguments).content[0].text


@pytest.fixture
def workshop():
    with Workshop() as server:
        yield server
