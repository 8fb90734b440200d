"""Lets a route ask for its caller's transaction, as a parameter named `tx`.

The transaction opens and commits in the route's own thread, before the answer is sent. A
dependency with `yield` would hold its locks while it waited for a thread. A route that needs
several transactions, or waits on another server, takes the `Caller` instead.
"""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from inspect import signature
from pkgutil import iter_modules
from types import ModuleType
from typing import Annotated, Any

from fastapi import APIRouter

from api.access import FULL, IMPARTIAL, READER, SENDER, WATCHER, Caller
from lifeloom.core.app import Tx

# Each dependency gives a `Caller`, which `Router` exchanges for the transaction.
FullTx = Annotated[Tx, FULL]
ReaderTx = Annotated[Tx, READER]
SenderTx = Annotated[Tx, SENDER]
WatcherTx = Annotated[Tx, WATCHER]
ImpartialTx = Annotated[Tx, IMPARTIAL]


def in_transaction[T](endpoint: Callable[..., T]) -> Callable[..., T]:
    @wraps(endpoint)
    def run(**values: Any) -> T:
        caller: Caller = values.pop("tx")
        with caller.transaction() as tx:
            return endpoint(tx=tx, **values)

    return run


class Router(APIRouter):
    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if "tx" in signature(endpoint).parameters:
            endpoint = in_transaction(endpoint)
        super().add_api_route(path, endpoint, **options)


def routers_in(package: ModuleType) -> list[APIRouter]:
    """A module has routes or pages if it has a `router`."""
    found = iter_modules(package.__path__, f"{package.__name__}.")
    modules = [import_module(each.name) for each in found]
    return [module.router for module in modules if hasattr(module, "router")]
