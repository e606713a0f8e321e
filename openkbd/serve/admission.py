"""Who is answered: whoever shows the token, or a cookie that was given for it."""

import hmac
import os
import secrets
import socket
import sys
import time
from urllib.parse import quote, unquote_plus

from flask import Response, render_template, request

_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow
_TICKET_SECONDS = 120
_SECRET_FIELDS = ("token", "ticket")
_REFUSAL_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_CONNECTIONS = "/proc/net/tcp"
_TRIES = 3  # a row can be missed while other connections come and go


class Admission:
    def __init__(self, token: str, address: tuple[str, int]) -> None:
        self._token = token
        self._address = address
        self._tickets: dict[str, float] = {}  # and when each expires
        # A browser keeps one set of cookies for all ports, so each base needs its own name.
        self._cookie_name = f"openkbd-{self._signed('name')[:12]}"

    def new_ticket(self) -> str:
        """Return what stands for the token on a command line, which other users can read."""
        ticket = secrets.token_hex(16)
        self._tickets[ticket] = time.monotonic() + _TICKET_SECONDS
        return ticket

    def check(self) -> Response | None:
        """Return the answer to the current request, or None to let it through."""
        _ = request.host  # raises for a name that is not ours, which must get no cookie
        if any(field in request.args for field in _SECRET_FIELDS):
            has_token = _same(request.args.get("token", ""), self._token)
            if has_token or self._takes_ticket() or self._has_cookie():
                return self._welcome()
        return None if self._has_bearer() or self._has_cookie() else _refusal()

    def _has_bearer(self) -> bool:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and _same(token.strip(), self._token)

    def _has_cookie(self) -> bool:
        # A page on another port may link here, but may not time requests made in the background.
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
        if is_foreign and request.headers.get("Sec-Fetch-Dest") != "document":
            return False
        if not (sent := request.cookies.getlist(self._cookie_name)):
            return False
        expected = self._cookie()
        return any(_same(cookie, expected) for cookie in sent)

    def _takes_ticket(self) -> bool:
        if _can_tell_users() and self._user() != os.geteuid():
            return False
        shown = request.args.get("ticket", "")
        matching = [ticket for ticket in list(self._tickets) if _same(shown, ticket)]
        return any(time.monotonic() < self._tickets.pop(ticket, 0) for ticket in matching)

    def _welcome(self) -> Response:
        """Set the cookie, and take the secret out of the address bar and so out of bookmarks."""
        fields = quote(request.query_string, safe="%&=+").split("&")
        kept = [f for f in fields if unquote_plus(f.partition("=")[0]) not in _SECRET_FIELDS]
        address = f"/{quote(request.path.lstrip('/'))}?{'&'.join(kept)}".removesuffix("?")
        response = Response(status=302, headers={"Location": address, "Cache-Control": "no-store"})
        response.set_cookie(
            self._cookie_name, self._cookie(), _COOKIE_SECONDS, httponly=True, samesite="Lax"
        )
        return response

    def _cookie(self) -> str:
        """Browsers send it to other users' servers too, so it holds only for one user."""
        return self._signed(f"cookie of {self._user()}")

    def _user(self) -> int | None:
        """Return which user of this machine is at the other end. Only Linux tells."""
        client = request.environ["REMOTE_ADDR"], int(request.environ["REMOTE_PORT"])
        ends = f": {_as_listed(*client)} {_as_listed(*self._address)} "
        for _ in range(_TRIES if _can_tell_users() else 0):
            with open(_CONNECTIONS) as rows:
                for fields in (row.split() for row in rows if ends in row):
                    if fields[9] != "0":  # a closed socket has no inode, and is listed as root's
                        return int(fields[7])
        return None

    def _signed(self, text: str) -> str:
        return hmac.new(self._token.encode(), text.encode(), "sha256").hexdigest()


def _can_tell_users() -> bool:
    return os.access(_CONNECTIONS, os.R_OK)


def _as_listed(host: str, port: int) -> str:
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"


def _same(shown: str, secret: str) -> bool:
    return hmac.compare_digest(shown.encode(errors="replace"), secret.encode())


def _refusal() -> Response:
    headers = {
        "WWW-Authenticate": 'Bearer realm="openkbd"',
        "Content-Security-Policy": _REFUSAL_POLICY,
    }
    return Response(render_template("refusal.html"), 401, headers)
