"""Every page of the console."""

from api import console
from api.routing import routers_in

OWNERS_PAGES = ("/settings/users", "/settings/backups", "/settings/mcp")
_NOT_PAGES = ("/fragments", "/signin", "/inbox/reviews", *OWNERS_PAGES)


def pages_of(person):
    """Those with a fixed address, and one each of some that show an item."""
    fixed = [
        route.path
        for router in routers_in(console)
        for route in router.routes
        if "GET" in route.methods
        and "{" not in route.path
        and not route.path.startswith(_NOT_PAGES)
    ]
    [event] = person.items("/events", limit=1)
    shown = [f"/events/{event['id']}?q=train", "/search?q=train+tickets", "/library?show=message"]
    return [*fixed, *shown, "/library?day=2020-01-15", "/settings/sources/new/imap"]
