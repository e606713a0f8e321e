"""The Python API. Each method does what the command of its name does, and returns its JSON."""

import builtins
import datetime
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import msgspec

from openkbd import defaults
from openkbd.catalog.metadata import Filters
from openkbd.commands import correct, ingest, upkeep
from openkbd.commands.ask import ask
from openkbd.commands.ingest import Call, PathLike
from openkbd.commands.read import search
from openkbd.commands.results import as_json
from openkbd.commands.show import show
from openkbd.commands.status import list_documents, status
from openkbd.commands.topics import topics
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.kb.records import State
from openkbd.repair import restore as restoring
from openkbd.repair.backup import backup
from openkbd.repair.doctor import doctor
from openkbd.repair.maintenance import initialise
from openkbd.stop import Stop

Json = dict[str, Any]


def open(path: PathLike | None = None, *, create: bool = False) -> "KnowledgeBase":
    """Open the base at `path`, else at $OPENKB_DIR, else the nearest at or above this folder."""
    named = os.environ.get("OPENKB_DIR") or None if path is None else os.path.expanduser(path)
    if create:
        initialise(Layout(named or "."))
    return KnowledgeBase(Layout.find(named).root)


def restore(file: PathLike, path: PathLike) -> "KnowledgeBase":
    """Unpack a backup at `path`, which must be new or empty, and open it."""
    return KnowledgeBase(restoring.restore(Layout(os.path.expanduser(path)), file, Stop()).path)


class KnowledgeBase:
    """It holds no lock or file between calls, so it needs no closing and works beside a daemon.

    An argument left as None comes from `openkbd.toml`, or else has the command's default.
    """

    def __init__(self, path: PathLike) -> None:
        self._layout = Layout.find(path)

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._layout.root

    def add(
        self,
        *paths: PathLike,
        order: Literal["path", "completion", "quality", "manifest", "cost"] | None = None,
        order_file: PathLike | None = None,
        copy: bool = False,
        max_docs: int | None = None,
        token_budget: int | None = None,
        jobs: int | None = None,
        timeout: float | None = None,
        model: str | None = None,
    ) -> Json:
        """Ingest files, folders and URLs. A document that fails is in the report, not an error."""
        return self._run(
            lambda call: ingest.add(call, paths, order_file),
            order=order,
            copy=copy,
            max_docs=max_docs,
            token_budget=token_budget,
            jobs=jobs,
            timeout=timeout,
            model=model,
        )

    def crawl(
        self,
        *urls: str,
        max_depth: int | None = None,
        min_demand: int | None = None,
        max_docs: int | None = None,
        per_host_cap: int | None = None,
        token_budget: int | None = None,
        allow_hosts: Iterable[str] = (),
        model: str | None = None,
    ) -> Json:
        """Fetch what the documents cite, and `urls`."""
        hosts = [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts
        return self._run(
            lambda call: ingest.crawl(call, urls, hosts),
            max_depth=max_depth,
            min_demand=min_demand,
            per_host_cap=per_host_cap,
            max_docs=max_docs,
            token_budget=token_budget,
            model=model,
        )

    def remove(self, *names_or_paths: PathLike, purge: bool = False) -> Json:
        """Take documents out of the wiki. Their files stay."""
        return self._run(lambda call: ingest.remove(call, names_or_paths, purge=purge))

    def pause(self) -> Json:
        return self._run(upkeep.pause)

    def resume(self) -> Json:
        return self._run(ingest.resume)

    def compact(self) -> Json:
        return self._run(upkeep.compact)

    def backup(self, file: PathLike, *, keep: int | None = None) -> Json:
        if keep is not None:
            _check_count("keep", keep)
        return dict(as_json(backup(self._layout, file, Stop(), keep)))

    def doctor(self) -> Json:
        return dict(as_json(doctor(self._layout)))

    def merge(self, term: str, into: str) -> Json:
        """Make one page of two terms."""
        return self._run(lambda call: correct.merge(call, term, into))

    def hide(self, term: str, *, document: PathLike | None = None) -> Json:
        """Give a term no page, or leave one document off its page."""
        return self._run(lambda call: correct.hide(call, term, document))

    def pin(self, term: str, *, type: str | None = None) -> Json:
        """Give a term a page, from every document that mentions it."""
        return self._run(lambda call: correct.pin(call, term, type))

    def set(
        self,
        document: PathLike,
        *,
        title: str | None = None,
        description: str | None = None,
        date: str | int | datetime.date | None = None,
        authors: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
    ) -> Json:
        """Override what a document says about itself."""
        fields = {"title": title, "description": description, "date": date}
        lists = {"authors": authors, "tags": tags}
        return self._run(lambda call: correct.set_fields(call, document, {**fields, **lists}))

    def search(
        self, query: str, *, limit: int = defaults.SEARCH_LIMIT, **filters: Any
    ) -> builtins.list[Json]:
        """It takes the same filters as `list`."""
        _check_count("limit", limit)
        found = search(self._layout, query, limit=limit, filters=_filters(filters))
        return [as_json(hit) for hit in found.logged()]

    def ask(
        self,
        question: str,
        *,
        limit: int = defaults.ASK_LIMIT,
        model: str | None = None,
        token_budget: int | None = None,
        **filters: Any,
    ) -> Json:
        """Find the passages that answer it. A model is called only if it is named here."""
        _check_count("limit", limit)
        if token_budget is not None:
            _check_count("token_budget", token_budget)
        options: Json = {"limit": limit, "model": model, "token_budget": token_budget}
        asked = ask(self._layout, question, filters=_filters(filters), **options)
        return dict(as_json(asked.logged()))

    def list(self, *, state: State | None = None, **filters: Any) -> builtins.list[Json]:
        """The filters are `since`, `until`, `author`, `tag`, `under`, `format` and `where`."""
        found = list_documents(self._layout, state, _filters(filters))
        return [as_json(document) for document in found.logged()]

    def show(self, name_or_path: PathLike) -> Json:
        return dict(as_json(show(self._layout, name_or_path)))

    def topics(self) -> builtins.list[Json]:
        return [as_json(topic) for topic in topics(self._layout)]

    def status(self) -> Json:
        return dict(as_json(status(self._layout)))

    def _run(self, action: Callable[[Call], object], **flags: Any) -> Json:
        """The work has a thread of its own, so that a KeyboardInterrupt can stop it cleanly."""
        for bound in ("max_docs", "token_budget"):
            if flags.get(bound) is not None:
                _check_count(bound, flags[bound])
        stop = Stop()
        call = Call(self._layout, stop, **flags)
        with ThreadPoolExecutor(1) as thread:
            try:
                return dict(as_json(thread.submit(action, call).result()))
            finally:
                stop.request()


def _filters(given: dict[str, Any]) -> Filters:
    """A date, a year and a path are taken as they print."""

    def as_text(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: as_text(item) for key, item in value.items()}
        return [*map(str, value)] if isinstance(value, list | tuple | set) else str(value)

    try:
        return msgspec.convert({k: as_text(v) for k, v in given.items() if v is not None}, Filters)
    except msgspec.ValidationError as error:
        raise UsageError(f"a filter is wrong ({error}); see `list` in the manual") from None


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or not 1 <= value <= 2**62:
        raise UsageError(f"{name} must be a whole number from 1 up, not {value!r}")
