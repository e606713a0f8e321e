"""Which document a URL led to before, so that fetching it again updates that one."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from openkbd.crawl.frontier import Entry, Frontier
from openkbd.kb.records import Reference


class Replaced(NamedTuple):
    path: bytes | None = None
    others: tuple[Reference, ...] = ()  # what becomes true of the other URLs that led to it


class EarlierDownloads:
    """As they were when the run began."""

    def __init__(self, frontier: Frontier) -> None:
        self._records = frontier.records
        self._wanted = {entry.url for entry in frontier.entries}  # typed, or cited
        self._by_path: defaultdict[bytes, list[Reference]] = defaultdict(list)
        for record in self._records.values():
            if record.path is not None:
                self._by_path[record.path].append(record)

    def claim(self, run: int, entry: Entry) -> Reference:
        """A claim keeps what its URL led to, or one failed request would make us forget it."""
        claim = Reference(run, entry.url, "claimed", entry.depth, cited_as=tuple(entry.cited_as))
        if (record := self._records.get(claim.url)) is None:
            return claim
        return replace(claim, path=record.path, cited_as=claim.cited_as or record.cited_as)

    def replaced_by(self, hops: tuple[str, ...], path: bytes) -> Replaced:
        records = (self._records.get(url) for url in reversed(hops))
        earlier = next((record.path for record in records if record and record.path), path)
        if earlier == path:
            return Replaced()
        others = [record for record in self._by_path[earlier] if record.url not in hops]
        if posixpath.dirname(earlier) == posixpath.dirname(path):  # one address, with a new type
            return Replaced(earlier, tuple(replace(record, path=path) for record in others))
        if any(record.url in self._wanted for record in others):
            return Replaced()  # as a release's own page is, when "latest" moves on
        forgotten = (replace(record, state="queued", path=None, reason=None) for record in others)
        return Replaced(earlier, tuple(forgotten))
