"""Where a user's settings may make the server connect.

The owner may name any address. An invited user may name only public ones, and those in
LIFELOOM_GUEST_NETWORKS. A name is resolved once and the connection goes to the checked address.
"""

import socket
import ssl
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

import httpx2

from lifeloom.core.errors import ForbiddenError

type Network = IPv4Network | IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
# Private, though `ipaddress` takes them for global: site-local IPv6, and Azure's host agent.
_ALSO_PRIVATE = (ip_network("fec0::/10"), ip_network("168.63.129.16/32"))


def attached_networks() -> list[Network]:
    """The machine's own. A home's IPv6 addresses are global, but lie behind its firewall."""
    import psutil

    found: list[Network] = []
    for addresses in psutil.net_if_addrs().values():
        for each in addresses:
            if each.family in (socket.AF_INET, socket.AF_INET6):
                address = ip_address(each.address.partition("%")[0])
                bits = int(ip_address(each.netmask)).bit_count() if each.netmask else 0
                # DHCPv6 assigns single addresses out of the network's /64.
                prefix = min(bits or 64, 64) if address.version == 6 else bits or 32
                found.append(ip_network((address, prefix), strict=False))
    return found


@dataclass(frozen=True)
class Reach:
    """`accounts.users.reach_of` gives a user's."""

    is_unlimited: bool
    also: tuple[Network, ...] = ()

    def address_of(self, host: str) -> str:
        """What to connect to in place of `host`. Raises `OSError` for an unknown name."""
        if self.is_unlimited:
            return host
        try:
            found = [str(each[4][0]) for each in socket.getaddrinfo(host, None)]
        except UnicodeError:
            raise socket.gaierror(socket.EAI_NONAME, "not a host name") from None
        if allowed := list(filter(self.allows, found)):
            return allowed[0]
        raise ForbiddenError(
            "$host is on the server's private network, which only its owner can use. Give a "
            "public address, or ask the owner to add it to LIFELOOM_GUEST_NETWORKS.",
            host=host,
        )

    def client(self, **options: Any) -> httpx2.Client:
        """An HTTP client that checks each request, redirects included."""
        if self.is_unlimited:
            return httpx2.Client(**options)
        return httpx2.Client(transport=_Checked(self), **options)

    def allows(self, numeric_address: str) -> bool:
        address = ip_address(numeric_address)
        if isinstance(address, IPv6Address):
            inside = ip_address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or inside or address
        if self.is_unlimited or any(address in network for network in self.also):
            return True
        if not address.is_global or address.is_multicast or address.is_reserved:
            return False
        return not any(address in network for network in (*_ALSO_PRIVATE, *attached_networks()))


def tls_for(host: str) -> ssl.SSLContext:
    """Checks the certificate against the host's name, though the socket goes to its address."""

    class Named(ssl.SSLContext):
        def wrap_socket(self, sock: socket.socket, *_: Any, **__: Any) -> ssl.SSLSocket:
            return super().wrap_socket(sock, server_hostname=host)

    context = Named(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    return context


class _Checked(httpx2.BaseTransport):
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        # One pool for each name: names that share an address must not share a TLS session.
        self._pools: dict[str, httpx2.HTTPTransport] = {}

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        try:
            url = request.url.copy_with(host=self._reach.address_of(host))
        except OSError as error:
            raise httpx2.ConnectError(str(error), request=request) from None
        extensions = {**request.extensions, "sni_hostname": host}
        pinned = httpx2.Request(
            request.method,
            url,
            headers=request.headers,
            stream=request.stream,
            extensions=extensions,
        )
        if host not in self._pools:
            self._pools[host] = httpx2.HTTPTransport()
        return self._pools[host].handle_request(pinned)
