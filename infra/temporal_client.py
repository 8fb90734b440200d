"""Connects to Temporal."""

from temporalio.client import Client

from lifeloom.core.errors import SetupError
from lifeloom.core.settings import Settings


async def connect_temporal(settings: Settings, address: str) -> Client:
    try:
        return await Client.connect(address, namespace=settings.temporal_namespace)
    except RuntimeError:
        raise SetupError(
            "Temporal cannot be reached at $address. Start it with `lifeloom up`, or correct "
            "LIFELOOM_TEMPORAL_ADDRESS.",
            address=address,
        ) from None
