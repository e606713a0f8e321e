"""Telling systemd how the daemon is doing. Outside a service it does nothing."""

import contextlib
import os
import socket
import time

STATUS_SECONDS = 1.0


class Notifier:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        watchdog = os.environ.get("WATCHDOG_USEC", "")
        self._ping_seconds = int(watchdog) / 4e6 if watchdog.isdecimal() else float("inf")
        self._last_ping = time.monotonic()
        self._last_status = float("-inf")
        self._status = ""

    def send(self, message: str) -> None:
        if self._address:
            with (
                contextlib.suppress(OSError),
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection,
            ):
                connection.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    def status(self, text: str, *, at_once: bool = False) -> None:
        now = time.monotonic()
        if text != self._status and (at_once or now - self._last_status >= STATUS_SECONDS):
            self._status, self._last_status = text, now
            self.send(f"STATUS={''.join(c if c.isprintable() else '?' for c in text)}")

    def ping(self) -> None:
        """Call it from the working thread only, so that a hang there gets the service restarted."""
        if (now := time.monotonic()) - self._last_ping >= self._ping_seconds:
            self._last_ping = now
            self.send("WATCHDOG=1")
