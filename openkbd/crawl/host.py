"""Being a polite guest at one site: its robots.txt, its pace, and its requests to wait."""

import re
import threading
import time

import urllib3
from protego import Protego

from openkbd.crawl import http
from openkbd.crawl.guard import Guard, Refused, Unfetched
from openkbd.crawl.http import TimeLimit, TooSlow
from openkbd.errors import Interrupted
from openkbd.kb.settings import Settings
from openkbd.kb.urls import exact_url, normal_url

MOST_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)
ATTEMPTS = 3
LONGEST_WAIT = 60.0
_ROBOTS_BYTES = 512 * 1024
_AGENT_LINE = re.compile(
    r"\s*user(?:-|\s*)agent\b\s*:?\s*(\*(?![\w-])|[\w-]+|[^\s#:])", re.IGNORECASE
)


class Host:
    """It serves one request at a time, from any thread."""

    def __init__(self, guard: Guard, settings: Settings, cancelled: threading.Event) -> None:
        self._guard = guard
        self._settings = settings
        self._cancelled = cancelled
        self._lock = threading.Lock()
        self._robots: dict[str, Protego | Unfetched] = {}  # by scheme, as one may be shut
        self._delay = settings.crawl_delay
        self._next_request = 0.0

    def get(self, url: str, limit: TimeLimit) -> http.Response:
        with self._lock:
            if (scheme := url.partition(":")[0]) not in self._robots:
                self._robots[scheme] = self._read_robots(url)
            if isinstance(robots := self._robots[scheme], Unfetched):
                raise robots
            spellings = {url, normal_url(url) or url}
            if not all(robots.can_fetch(spelling, http.AGENT_NAME) for spelling in spellings):
                raise Refused("the site's robots.txt forbids it")
            return self._request(url, limit, self._settings.crawl_max_mb * 2**20)

    def _request(self, url: str, limit: TimeLimit, most_bytes: int) -> http.Response:
        for _ in range(ATTEMPTS):
            wait = self._next_request - time.monotonic()
            if wait > LONGEST_WAIT + self._settings.crawl_delay:
                raise Unfetched(f"the site asks for a pause of {wait:.0f} s")
            if self._cancelled.wait(max(0, wait)):
                raise Interrupted
            try:
                response = http.get(url, self._guard, limit, most_bytes)
            finally:
                self._next_request = time.monotonic() + self._delay
            if (pause := _retry_after(response)) is None:
                break
            self._next_request += pause
        return response

    def _read_robots(self, page: str) -> Protego | Unfetched:
        """As RFC 9309 has it: no file allows everything, and a server's error allows nothing."""
        url, limit = normal_url("/robots.txt", page), TimeLimit(self._settings.crawl_timeout)
        try:
            for _ in range(MOST_REDIRECTS):
                response = self._request(url or page, limit, _ROBOTS_BYTES)
                if not (url := redirect_of(response, url or page)):
                    break
        except TooSlow:
            return Unfetched(f"the site's robots.txt took more than {limit.seconds:g} s")
        except Unfetched as problem:
            return problem
        if response.status >= 500 or response.status == 429:
            return Unfetched(f"the site's robots.txt gave status {response.status}")
        lines = response.body.decode("utf-8-sig", "replace").splitlines()
        robots = Protego.parse("\n".join(map(_with_whole_name, lines)))
        if (asked := robots.crawl_delay(http.AGENT_NAME) or 0) > self._delay:
            self._next_request += asked - self._delay
            self._delay = asked
        return robots


def _with_whole_name(line: str) -> str:
    """Protego would take a group for `open` to mean us. RFC 9309 matches the whole name."""
    if not (found := _AGENT_LINE.match(line)):
        return line
    name = found[1].lower()
    return f"User-agent: {name if name in ('*', http.AGENT_NAME) else 'another'}"


def redirect_of(response: http.Response, url: str) -> str | None:
    if response.status not in REDIRECTS or not (location := response.headers["Location"]):
        return None
    # Headers are read as Latin-1, but servers write UTF-8.
    if target := exact_url(str(location).encode("latin-1").decode(errors="surrogateescape"), url):
        return target
    raise Refused("it redirects to something that is no http or https address")


def _retry_after(response: http.Response) -> float | None:
    if response.status not in (429, 503):
        return None
    try:
        return urllib3.Retry().parse_retry_after(response.headers["Retry-After"] or "")
    except urllib3.exceptions.InvalidHeader:
        return 1.0 if response.status == 429 else None
