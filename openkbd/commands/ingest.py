"""The commands that change documents. Bad arguments are refused here, before anything changes."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.commands.members import unscanned_hashes
from openkbd.commands.preview import Plan, dry_run_adoption, preview
from openkbd.errors import UsageError, describe
from openkbd.kb.corrections import load_corrections
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.names import name_candidates, path_order
from openkbd.kb.records import CrawlOptions
from openkbd.kb.settings import load_settings
from openkbd.kb.urls import typed_urls
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.owner.advice import mention_openkb
from openkbd.owner.client import submit
from openkbd.prepare.containers import is_archive, is_supported
from openkbd.protocol.events import LEFT, Listener, Settled
from openkbd.protocol.report import ReportBuilder, RunReport
from openkbd.protocol.requests import Request
from openkbd.scan.files import documents_below, is_gone
from openkbd.scan.members import documents_in, split
from openkbd.scan.walk import FolderScan
from openkbd.search.vectors.encoder import Encoder
from openkbd.stop import Stop
from openkbd.workers.executor import open_executor

if TYPE_CHECKING:
    from openkbd.crawl.preview import CrawlPlan

PathLike = str | os.PathLike[str]

BEYOND_A_PURGE = (
    "a purge cannot reach the original, backups, git or a sync tool's copies, or what you wrote "
    "yourself in notes and corrections; the file's name stays in log.md and the journal"
)
_URL = re.compile(r"[A-Za-z][\w+.-]+://")


class Call:
    """What one call of a command works with. A flag that is None was not given."""

    def __init__(
        self, layout: Layout, stop: Stop, listener: Listener | None = None, **flags: Any
    ) -> None:
        self.layout = layout
        self.stop = stop
        self.listener = listener
        self.flags = flags
        bounds = {name: flags.pop(name, None) for name in ("max_docs", "token_budget")}
        copy = flags.pop("copy", False)
        self.settings = load_settings(layout, **flags)
        self.options = replace(self.settings.run_options(), copy=copy, **bounds)

    def run(self, command: str, keys: Iterable[bytes] = (), **fields: Any) -> RunReport:
        return self.send(Request(command, list(keys), self.options, **fields))

    def send(self, request: Request) -> RunReport:
        with open_executor(self.settings) as executor:
            with translate_errors(self.layout):
                snapshot.make_state_folder(self.layout)
            return submit(self.layout, request, executor, self.stop, self.listener)


def add(call: Call, paths: Sequence[PathLike], order_file: PathLike | None = None) -> RunReport:
    request = _add_request(call, paths, order_file)
    mention_openkb(call.layout, call.settings)
    return call.send(request)


def dry_run_add(call: Call, paths: Sequence[PathLike], order_file: PathLike | None) -> Plan:
    request, settings = _add_request(call, paths, order_file), call.settings
    if request.urls:
        raise UsageError("a dry run fetches nothing, so it cannot plan for a URL; leave it out")
    estimate: Callable[[int], int] = int
    if settings.model and settings.has_model:
        estimate = PromptSettings.load(settings.model, settings, call.layout).cost
    with open_executor(settings) as executor:
        return preview(call.layout, request, executor, call.stop, estimate)


def crawl(
    call: Call, urls: Iterable[str], hosts: Iterable[str], *, retry: bool = False
) -> RunReport:
    max_docs = call.options.max_docs or call.settings.max_docs
    crawl_options = call.settings.crawl_options(hosts, retry=retry)
    options = replace(call.options, max_docs=max_docs, crawl=crawl_options)
    return call.send(Request("crawl", [], options, urls=typed_urls(urls)))


def dry_run_crawl(
    call: Call, urls: Iterable[str], hosts: Iterable[str], *, retry: bool
) -> "CrawlPlan":
    from openkbd.crawl.preview import preview

    options = call.settings.crawl_options(hosts, retry=retry)
    return preview(call.layout, call.settings.templates(), options, urls)


def remove(
    call: Call, targets: Sequence[PathLike], *, missing: bool = False, purge: bool = False
) -> RunReport:
    gone: set[bytes] = set()
    former: list[bytes] = []

    def choose(catalog: Catalog) -> list[Document]:
        found = []
        for target in targets:
            former.extend(keys := _former_keys(call.layout, catalog, target) if purge else [])
            with contextlib.suppress(*[UsageError] * bool(keys)):
                found += _find(call.layout, catalog, target)
        lost = catalog.documents.in_state("missing") if missing else []
        # A volume may have come back since it was last scanned.
        gone.update(
            {d.path for d in lost if is_gone(call.layout, catalog, d.path)}
            - {d.path for d in found}
        )
        return found + [d for d in lost if d.path in gone or d.reason == LEFT]

    keys = list(dict.fromkeys([*_keys(call.layout, choose), *former]))
    named = [key for key in keys if key not in gone]
    hashes = unscanned_hashes(call.layout, named, call.settings, call.stop)
    report = call.run("purge" if purge else "remove", keys, gone=sorted(gone), hashes=hashes)
    if not purge or report.stop_reason != "drained":
        return report
    notices = [BEYOND_A_PURGE]
    if call.listener:
        call.listener(Settled([], 0, notices))
    return replace(report, notices=report.notices + notices)


def retry(call: Call, targets: Sequence[PathLike]) -> RunReport:
    def choose(catalog: Catalog) -> list[Document]:
        if not targets:
            return catalog.documents.in_state("failed")
        found = (document for target in targets for document in _find(call.layout, catalog, target))
        return [document for document in found if document.state == "failed"]

    return call.run("retry", _keys(call.layout, choose))


def resume(call: Call) -> RunReport:
    return call.run("resume")


def rebuild(call: Call) -> RunReport:
    load_corrections(call.layout)
    if call.settings.embeddings:
        Encoder(call.layout, call.settings.embeddings, may_download=True)  # to fail here and now
    return call.run("rebuild")


def adopt(call: Call, *, dry_run: bool = False) -> RunReport:
    mention_openkb(call.layout, call.settings, is_adopting=True)
    if not dry_run:
        return call.run("adopt")
    builder = ReportBuilder(call.layout, call.listener)
    builder(Settled(dry_run_adoption(call.layout), 0))
    builder.cut_short("drained")
    return builder.report()


def _add_request(call: Call, typed: Sequence[PathLike], order_file: PathLike | None) -> Request:
    if not typed:
        raise UsageError("name at least one file, folder or URL to add")
    if order_file is not None and call.flags.get("order") not in (None, "manifest"):
        raise UsageError("an order file goes only with manifest order")
    inputs, scan = [os.fspath(path) for path in typed], FolderScan(call.layout, call.stop)
    urls = typed_urls(filter(_URL.match, inputs))
    files = (_input(call.layout, scan, path) for path in inputs if not _URL.match(path))
    paths = list(dict.fromkeys(files))
    options = replace(call.options, order=call.settings.order)
    if urls:
        options = replace(options, crawl=CrawlOptions())
    if options.order == "manifest" and order_file is None:
        raise UsageError("--order manifest needs a list; name it with --order-file")
    listed = []
    if order_file is not None:
        from openkbd.ingest.manifest import listed_inputs

        options = replace(options, order="manifest")
        file = os.fspath(order_file)
        listed = listed_inputs(
            call.layout, file, paths, call.stop, ocr_pictures=options.ocr_pictures
        )
    return Request("add", list(map(call.layout.key, paths)), options, listed, urls)


def _input(layout: Layout, scan: FolderScan, typed: PathLike) -> bytes:
    path, (folder, name) = layout.locate(typed), os.path.split(os.path.abspath(typed))
    try:
        file, names = split(layout, path)
        os.lstat(layout.absolute(file) if names and is_supported(path) else typed)
    except OSError as error:
        raise UsageError(f"cannot add {typed}: {describe(error)}; check the path") from None
    if scan.is_output(path):
        raise UsageError(f"{typed} is openkbd's own output; add the original instead")
    link = os.path.join(os.path.realpath(os.fsencode(folder)), os.fsencode(name))
    if os.path.islink(link) and scan.excludes(layout.key(link)):
        return link  # which the plan then leaves out, wherever it leads
    return path


def _keys(layout: Layout, choose: Callable[[Catalog], list[Document]]) -> list[bytes]:
    documents = snapshot.read(layout, lambda view: choose(view.catalog))
    # Duplicates go first, or they would take over from an original that goes with them.
    documents.sort(key=lambda d: (d.settled != "duplicate", is_archive(d.path), path_order(d.path)))
    return list(dict.fromkeys(document.path for document in documents))


def _former_keys(layout: Layout, catalog: Catalog, target: PathLike) -> list[bytes]:
    """One that was removed has given up its name, and one that was ignored is forgotten."""
    documents, key, typed = catalog.documents, layout.key(layout.locate(target)), os.fspath(target)
    if not documents.get(key) and (named := documents.named(typed)):
        key = named.path
    elif not documents.get(key) and typed.isprintable() and (path := documents.former_path(typed)):
        key = path if not (there := documents.get(path)) or there.state == "removed" else key
    below = (key + b"/", key + INSIDE) if key else ()
    former = {p for _, p, _ in documents.all_former_names() if p == key or p.startswith(below)}
    return sorted(p for p in former if not (d := documents.get(p)) or d.state == "removed")


def _find(layout: Layout, catalog: Catalog, target: PathLike) -> list[Document]:
    """A target is a document's path or name, or a folder."""
    path, typed = layout.locate(target), os.fspath(target)
    if document := catalog.documents.get(layout.key(path)) or catalog.documents.named(typed):
        return [document, *documents_in(layout, catalog, document.path)]
    below = [
        *documents_below(layout, catalog, path),
        *documents_in(layout, catalog, layout.key(path)),
    ]
    if typed and below:
        return below
    close = catalog.documents.named(next(name_candidates(os.fsencode(typed))))
    advice = f"did you mean {close.name}?" if close else "see `openkbd list`"
    raise UsageError(f"no document has the name or path {typed}; {advice}")
