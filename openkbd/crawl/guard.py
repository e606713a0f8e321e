"""Which addresses a link may lead to. A link is a stranger's text, and this machine is inside."""

import ipaddress
import socket
from collections.abc import Collection

from msgspec import Struct

from openkbd.kb.urls import is_named, site_of

NOT_PUBLIC = "is not a public address"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


class Unfetched(Exception):
    """The message says why."""


class Refused(Unfetched):
    """It was our own choice."""


class Guard(Struct, frozen=True):
    trusted: Collection[str]  # hosts that may have any address
    is_exclusive: bool  # and no other host may be asked at all

    def addresses(self, url: str, host: str) -> list[str]:
        """Return the addresses to connect to. The name is not looked up again afterwards."""
        is_trusted = is_named(url, self.trusted)
        if self.is_exclusive and not is_trusted:
            raise Refused(f"it leads to {site_of(url)}, which --allow-host does not name")
        try:
            found = [str(i[4][0]) for i in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError):
            raise Unfetched(f"the host {host} was not found") from None
        if allowed := [address for address in found if is_trusted or is_public(address)]:
            return allowed
        raise Refused(f"{found[0]} {NOT_PUBLIC}; `crawl --allow-host {host}` lets it be fetched")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) % 2**32) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast
