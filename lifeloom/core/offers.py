"""Finds what the features declare, for the code that uses it without knowing them."""

from functools import cache
from importlib import import_module


@cache
def all_offers() -> tuple[object, ...]:
    """Loaded on first use, since most commands and child processes need no feature."""
    names = import_module("lifeloom.features").NAMES
    modules = [*(f"lifeloom.features.{n}.feature" for n in names), "lifeloom.services.builtin"]
    return tuple(offer for module in modules for offer in import_module(module).FEATURE.offers())


def offered[T](kind: type[T]) -> list[T]:
    return [offer for offer in all_offers() if isinstance(offer, kind)]
