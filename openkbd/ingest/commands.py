"""The commands that change documents. Bad arguments are refused here, before anything changes."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence

from openkbd.errors import UsageError, describe
from openkbd.ingest.claim.requests import Command, Request
from openkbd.ingest.client import submit
from openkbd.ingest.discover.plan import documents_below
from openkbd.ingest.discover.walk import is_output
from openkbd.ingest.events import Listener
from openkbd.ingest.report import RunReport
from openkbd.kb import layout, snapshot
from openkbd.kb.catalog import Catalog, Document
from openkbd.kb.faults import explained
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.settings import Settings
from openkbd.prepare.pool import ProcessPool
from openkbd.stop import Stop

PathLike = str | os.PathLike[str]


class Commands:
    def __init__(
        self, kb: layout.Layout, settings: Settings, stop: Stop, listener: Listener | None = None
    ) -> None:
        self._kb = kb
        self._settings = settings
        self._stop = stop
        self._listener = listener

    def add(self, paths: Iterable[PathLike]) -> RunReport:
        return self._submit("add", [self._kb.key(self._input(path)) for path in paths])

    def remove(self, targets: Sequence[PathLike], *, missing: bool = False) -> RunReport:
        def choose(catalog: Catalog) -> list[Document]:
            found = [document for target in targets for document in self._find(catalog, target)]
            return found + (catalog.in_state("missing") if missing else [])

        return self._submit("remove", self._keys(choose))

    def retry(self, targets: Sequence[PathLike]) -> RunReport:
        def choose(catalog: Catalog) -> list[Document]:
            if not targets:
                return catalog.in_state("failed")
            found = (document for target in targets for document in self._find(catalog, target))
            return [document for document in found if document.state == "failed"]

        return self._submit("retry", self._keys(choose))

    def resume(self) -> RunReport:
        return self._submit("resume", [])

    def rebuild(self) -> RunReport:
        return self._submit("rebuild", [])

    def _submit(self, command: Command, keys: list[bytes]) -> RunReport:
        settings = self._settings
        with explained(self._kb):
            self._kb.path(layout.STATE).mkdir(parents=True, exist_ok=True)
        request = Request(command, list(dict.fromkeys(keys)), settings.run_options())
        with contextlib.closing(ProcessPool(settings.jobs, settings.memory_limit_mb)) as pool:
            return submit(self._kb, request, pool, self._stop, self._listener)

    def _input(self, typed: PathLike) -> bytes:
        path = self._kb.locate(typed)
        try:
            os.lstat(typed)
        except OSError as error:
            raise UsageError(f"cannot add {typed}: {describe(error)}; check the path") from None
        if is_output(os.path.realpath(path)):
            raise UsageError(f"{typed} is openkbd's own output; add the original instead")
        return path

    def _keys(self, choose: Callable[[Catalog], list[Document]]) -> list[bytes]:
        documents = snapshot.read(self._kb, lambda view: choose(view.catalog))
        # Duplicates go first, or they would take over from an original that goes with them.
        documents.sort(key=lambda d: (d.settled != "duplicate", path_order(d.path)))
        return [document.path for document in documents]

    def _find(self, catalog: Catalog, target: PathLike) -> list[Document]:
        """A target is a document's path or name, or a folder."""
        path, typed = self._kb.locate(target), os.fspath(target)
        if document := catalog.document(self._kb.key(path)) or catalog.named(typed):
            return [document]
        if typed and (below := list(documents_below(self._kb, catalog, path))):
            return below
        close = catalog.named(next(name_candidates(os.fsencode(typed))))
        advice = f"did you mean {close.name}?" if close else "see `openkbd list`"
        raise UsageError(f"no document has the name or path {typed}; {advice}")
