"""The commands that change documents. Bad arguments are refused here, before anything changes."""

import os
import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commands.adopt import dry_run_adoption, mention_openkb
from openkbd.commands.preview import Plan, preview
from openkbd.errors import UsageError, describe
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import Layout
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.records import CrawlOptions
from openkbd.kb.settings import Settings
from openkbd.kb.urls import typed_urls
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.owner.client import submit
from openkbd.owner.owner import Means
from openkbd.protocol.events import LEFT, Listener, Settled
from openkbd.protocol.report import ReportBuilder, RunReport
from openkbd.protocol.requests import Command, Request
from openkbd.scan.files import documents_below, is_gone
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop

PathLike = str | os.PathLike[str]

_URL = re.compile(r"[A-Za-z][\w+.-]+://")


class Commands:
    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        means: Means,
        stop: Stop,
        listener: Listener | None = None,
        *,
        max_docs: int | None = None,
        token_budget: int | None = None,
        copy: bool = False,
    ) -> None:
        self._layout = layout
        self._settings = settings
        self._options = replace(
            settings.run_options(), max_docs=max_docs, token_budget=token_budget, copy=copy
        )
        self._means = means
        self._stop = stop
        self._scan = FolderScan(layout, stop)
        self._listener = listener

    def add(self, paths: Iterable[PathLike], order_file: PathLike | None = None) -> RunReport:
        request = self._add_request(paths, order_file)
        mention_openkb(self._layout, self._settings)
        return self._send(request)

    def preview(self, paths: Iterable[PathLike], order_file: PathLike | None = None) -> Plan:
        request = self._add_request(paths, order_file)
        if request.urls:
            raise UsageError("a dry run fetches nothing, so it cannot plan for a URL; leave it out")
        return preview(self._layout, request, self._means.executor, self._stop, self._estimator())

    def crawl(self, urls: Iterable[str], options: CrawlOptions) -> RunReport:
        max_docs = self._options.max_docs or self._settings.max_docs
        run_options = replace(self._options, max_docs=max_docs, crawl=options)
        return self._send(Request("crawl", [], run_options, urls=typed_urls(urls)))

    def remove(self, targets: Sequence[PathLike], *, missing: bool = False) -> RunReport:
        gone: set[bytes] = set()

        def choose(catalog: Catalog) -> list[Document]:
            found = [document for target in targets for document in self._find(catalog, target)]
            lost = catalog.documents.in_state("missing") if missing else []
            # A volume may have come back since it was last scanned.
            gone.update(
                {d.path for d in lost if is_gone(self._layout, d.path)} - {d.path for d in found}
            )
            return found + [d for d in lost if d.path in gone or d.reason == LEFT]

        keys = list(dict.fromkeys(self._keys(choose)))
        return self._send(Request("remove", keys, self._options, gone=sorted(gone)))

    def retry(self, targets: Sequence[PathLike]) -> RunReport:
        def choose(catalog: Catalog) -> list[Document]:
            if not targets:
                return catalog.documents.in_state("failed")
            found = (document for target in targets for document in self._find(catalog, target))
            return [document for document in found if document.state == "failed"]

        return self._submit("retry", self._keys(choose))

    def resume(self) -> RunReport:
        return self._submit("resume", [])

    def rebuild(self) -> RunReport:
        return self._submit("rebuild", [])

    def adopt(self, *, dry_run: bool = False) -> RunReport:
        mention_openkb(self._layout, self._settings, is_adopting=True)
        if not dry_run:
            return self._submit("adopt", [])
        builder = ReportBuilder(self._layout, self._listener)
        builder(Settled(dry_run_adoption(self._layout), 0))
        builder.cut_short("drained")
        return builder.report()

    def _estimator(self) -> Callable[[int], int]:
        if self._settings.model and self._settings.has_model:
            return PromptSettings.load(self._settings.model, self._settings, self._layout).cost
        return lambda tokens: tokens

    def _add_request(self, typed: Iterable[PathLike], order_file: PathLike | None) -> Request:
        inputs = [os.fspath(path) for path in typed]
        urls = typed_urls(filter(_URL.match, inputs))
        paths = list(dict.fromkeys(self._input(path) for path in inputs if not _URL.match(path)))
        options = replace(self._options, order=self._settings.order)
        if urls:
            options = replace(options, crawl=CrawlOptions())
        if options.order == "manifest" and order_file is None:
            raise UsageError("--order manifest needs a list; name it with --order-file")
        listed = []
        if order_file is not None:
            from openkbd.ingest.manifest import listed_inputs

            options = replace(options, order="manifest")
            listed = listed_inputs(self._layout, os.fspath(order_file), paths, self._stop)
        return Request("add", list(map(self._layout.key, paths)), options, listed, urls)

    def _submit(self, command: Command, keys: list[bytes]) -> RunReport:
        return self._send(Request(command, list(dict.fromkeys(keys)), self._options))

    def _send(self, request: Request) -> RunReport:
        with translate_errors(self._layout):
            snapshot.make_state_folder(self._layout)
        return submit(self._layout, request, self._means, self._stop, self._listener)

    def _input(self, typed: PathLike) -> bytes:
        path, (folder, name) = self._layout.locate(typed), os.path.split(os.path.abspath(typed))
        try:
            os.lstat(typed)
        except OSError as error:
            raise UsageError(f"cannot add {typed}: {describe(error)}; check the path") from None
        if self._scan.is_output(path):
            raise UsageError(f"{typed} is openkbd's own output; add the original instead")
        link = os.path.join(os.path.realpath(os.fsencode(folder)), os.fsencode(name))
        if os.path.islink(link) and self._scan.excludes(self._layout.key(link)):
            return link  # which the plan then leaves out, wherever it leads
        return path

    def _keys(self, choose: Callable[[Catalog], list[Document]]) -> list[bytes]:
        documents = snapshot.read(self._layout, lambda view: choose(view.catalog))
        # Duplicates go first, or they would take over from an original that goes with them.
        documents.sort(key=lambda d: (d.settled != "duplicate", path_order(d.path)))
        return [document.path for document in documents]

    def _find(self, catalog: Catalog, target: PathLike) -> list[Document]:
        """A target is a document's path or name, or a folder."""
        path, typed = self._layout.locate(target), os.fspath(target)
        if document := catalog.documents.get(self._layout.key(path)) or catalog.documents.named(
            typed
        ):
            return [document]
        if typed and (below := list(documents_below(self._layout, catalog, path))):
            return below
        close = catalog.documents.named(next(name_candidates(os.fsencode(typed))))
        advice = f"did you mean {close.name}?" if close else "see `openkbd list`"
        raise UsageError(f"no document has the name or path {typed}; {advice}")
