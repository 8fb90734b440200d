"""Reaches the server. The HTTP client is imported only then, so that `--help` is instant."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cli.client import Client


def connect() -> "Client":
    from cli.client import Client

    return Client()
