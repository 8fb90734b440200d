"""A search through /mcp, beside the same search by REST and a bare SDK server's empty tool."""

import statistics
import tempfile
import time
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from lifeloom.features.mcp.client import Use, visit
from lifeloom.features.mcp.models import Target
from tests.harness.instance import LEAN, Instance
from tests.mcp.workshop import KEY, Workshop

EVENTS, CALLS = 2000, 60


async def measure(person, workshop):
    headers = {"Authorization": f"Bearer {person.token}"}
    target = Target(url=workshop.url, headers={"Authorization": KEY})
    use = Use((await anyio.to_thread.run_sync(visit, target, 15)).tools[0], {"title": "bolt"})
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        httpx2.AsyncClient(headers=target.headers, timeout=60) as other,
        Client(streamable_http_client(f"{person.instance.url}/mcp", http_client=http)) as ours,
        Client(streamable_http_client(workshop.url, http_client=other)) as bare,
    ):
        search = f"{person.instance.url}/api/v1/search"
        ways = {
            "/mcp search": lambda q: ours.call_tool("search_knowledge", {"query": q}),
            "REST search": lambda q: http.get(search, params={"q": q, "limit": 8, "thorough": 1}),
            "bare SDK tool": lambda q: bare.call_tool("order", {"title": q}),
            "our visit to it": lambda q: anyio.to_thread.run_sync(visit, target, 15, use),
        }
        times = {name: [] for name in ways}
        for number in range(CALLS):
            for place, (name, way) in enumerate(ways.items()):
                start = time.perf_counter()
                await way(f"parcel {number * len(ways) + place}")
                times[name].append(time.perf_counter() - start)
    for name, seconds in times.items():
        print(f"{name}: median {statistics.median(seconds) * 1000:.1f} ms")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Instance(Path(folder), **LEAN) as instance,
        Workshop() as workshop,
    ):
        for start in range(0, EVENTS, 1000):
            instance.owner.add(*(f"Parcel {n} left the depot." for n in range(start, start + 1000)))
        anyio.run(measure, instance.owner, workshop)


if __name__ == "__main__":
    main()
