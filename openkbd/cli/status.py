"""Commands that only look."""

import os
from typing import TYPE_CHECKING, Any

import click

from openkbd.cli.context import Context
from openkbd.cli.options import Commands, model_options, with_filters
from openkbd.cli.output import duration, say, short_path, show, show_json, table
from openkbd.errors import UsageError
from openkbd.text.plural import count
from openkbd.text.shorten import shorten

if TYPE_CHECKING:
    from openkbd.commands.inspect import Inspection
    from openkbd.commands.show import ShownDocument, ShownTerm
    from openkbd.commands.status import Status
    from openkbd.kb.digest import Metadata

commands = Commands()

_STATES = ("queued", "claimed", "committed", "duplicate", "failed", "missing", "removed")
_SHOWN_TERMS = 15
_TITLE_CHARS = 50


@commands.with_json()
def status(context: Context) -> None:
    """Show who owns the knowledge base, what is under way, and what needs attention."""
    from openkbd.commands.status import status

    found = status(context.layout())
    context.show(found, table(_status_rows(found)))


@commands.with_json(name="list")
@click.option("--state", type=click.Choice(_STATES), help="Only documents in this state.")
@click.option("--skipped", is_flag=True, help="The files that were left out, and why.")
@with_filters
def list_(context: Context, /, state: Any, *, skipped: bool, **flags: Any) -> None:
    """List every document, or those that pass all the filters."""
    from openkbd.catalog.metadata import Filters
    from openkbd.commands.status import list_documents

    filters = Filters(**flags)
    if skipped:
        if state or filters:
            raise UsageError("a skipped file has no state or fields; give --skipped alone")
        _list_skipped(context)
        return
    listing, here = list_documents(context.layout(), state, filters), os.getcwd()
    documents = listing.documents
    for warning in listing.warnings:
        say(f"warning: {warning}")
    if context.as_json:
        show_json(documents)
    elif documents:
        rows = [("STATE", "NAME", "DATE", "TITLE", "PATH", "")]
        for d in documents:
            notes = filter(None, [d.reason, *(f"warning: {warning}" for warning in d.warnings)])
            about = (d.name or "-", d.date or "-", shorten(d.title or "-", _TITLE_CHARS))
            rows.append((d.state, *about, short_path(d.path, here), "; ".join(notes)))
        show(*table(rows))
    else:
        say("No documents.")


def _list_skipped(context: Context) -> None:
    from openkbd.commands.skipped import list_skipped

    files, here = list_skipped(context.layout()), os.getcwd()
    context.show(files, table((short_path(file.path, here), file.reason) for file in files))
    if not (files or context.as_json):
        say("No file was left out.")


@commands.with_json(name="show")
@click.argument("name")
def show_(context: Context, name: str) -> None:
    """Show a document and its links, or a term and all that mention it."""
    from openkbd.commands.show import ShownTerm, show

    found = show(context.layout(), name)
    rows = (
        _term_rows(found, context)
        if isinstance(found, ShownTerm)
        else _document_rows(found, context)
    )
    context.show(found, [found.title, *table(rows)])


@commands.with_json()
def topics(context: Context) -> None:
    """List the topics that the documents fall into, largest first."""
    from openkbd.commands.topics import topics

    found = topics(context.layout())
    lines = [f"{len(topic.documents):>7,}  {topic.title}  ({topic.page})" for topic in found]
    context.show(found, lines or ["No topics: the documents are too few, or form no groups."])


@commands.with_json()
@click.argument("path", required=False, type=click.Path(readable=False))
def log(context: Context, path: str | None) -> None:
    """Show the journal, or one document's history."""
    from openkbd.cli.records import as_object, as_text
    from openkbd.commands.status import history

    layout = context.layout()
    for entry in history(layout, path):
        fields = as_object(entry, layout)
        if context.as_json:
            show_json(fields)
        else:
            show(as_text(fields))


class _FileOrMember(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return value if "!/" in value else super().convert(value, param, ctx)


@commands.with_json(*model_options)
@click.argument("files", nargs=-1, required=True, type=_FileOrMember(exists=True, dir_okay=False))
def inspect(context: Context, /, files: tuple[str, ...], **flags: Any) -> int:
    """Show what would be extracted from files. It needs no knowledge base."""
    from openkbd.commands.inspect import Failure, inspector

    try:
        layout = context.layout()
    except UsageError:
        layout = None
    inspect, failed = inspector(layout, **flags), False
    for path in map(os.path.abspath, files):
        for found in inspect(path):
            if isinstance(found, Failure):
                failed = True
                say(f"error: {found.path}: {found.reason}")
            else:
                context.show(found, _inspection_lines(found))
    return int(failed)


def _status_rows(found: "Status") -> list[tuple[str, str]]:
    here = os.getcwd()
    counts = ", ".join(f"{number:,} {state}" for state, number in found.counts.items() if number)
    owner = f"openkbd {found.owner_command} (pid {found.owner})" if found.owner else "none"
    if found.needs_recovery:
        owner += "; the last one was cut short, so run `openkbd recover`"
    rows = [("Base", found.path), ("Owner", owner)]
    rows += (("Watching", folder) for folder in found.watching)
    rows += [("Documents", counts or "none"), ("Pages", f"{found.pages:,} concepts and entities")]
    if found.unsupported:
        rows.append(("Left out", f"{found.unsupported:,}; `openkbd list --skipped` names them"))
    if found.settling:
        rows.append(("Waiting", f"{found.settling:,} still being written, or due for another try"))
    rows += (("Preparing", short_path(path, here)) for path in found.preparing[:8])
    if found.seconds_left is not None:
        rate = f"{found.documents_per_second:,.1f} documents/s"
        rows.append(("Progress", f"{rate}, about {duration(found.seconds_left)} left"))
    rows += (("Failed", f"{short_path(f.path, here)}: {f.reason}") for f in found.failures)
    if found.failures:
        rows.append(("", "`openkbd list --state failed` shows all; `openkbd retry` tries again"))
    rows += (("Warning", f"{short_path(w.path, here)}: {w.reason}") for w in found.warnings)
    if found.warnings:
        rows.append(("", f"{found.warned:,} with warnings; `openkbd list` shows all"))
    if (used := found.tokens).calls:
        tokens = f"{used.prompt:,} in and {used.reply:,} out in {count(used.calls, 'call')}"
        rows.append(("Tokens", f"{tokens}; {used.today:,} today"))
    if found.overviews_due:
        due = f"{found.overviews_due:,} due; `openkbd resume --model NAME` writes them"
        rows.append(("Overviews", due))
    rows += (("Failed", f"{short_path(f.path, here)}: {f.reason}") for f in found.failed_overviews)
    return rows + [("Attention", alert) for alert in found.alerts]


def _document_rows(found: "ShownDocument", context: Context) -> list[tuple[str, str]]:
    here, page = os.getcwd(), str(context.layout().path(f"wiki/{found.page}"))
    rows = [
        ("About", found.description),
        *_metadata_rows(found),
        *(("File", short_path(found.path, here)), ("Page", short_path(page, here))),
        *(("Cites", found.cites), ("Cited by", found.cited_by)),
    ]
    return [(key, v if isinstance(v, str) else ", ".join(v)) for key, v in rows if v]


def _term_rows(found: "ShownTerm", context: Context) -> list[tuple[str, str]]:
    page = short_path(str(context.layout().path(f"wiki/{found.page}")), os.getcwd())
    rows = [("About", found.description), ("Also called", ", ".join(found.aliases)), ("Page", page)]
    rows += (("" if n else "Mentioned in", name) for n, name in enumerate(found.mentions))
    return [row for row in rows if row[1]]


def _metadata_rows(found: "Metadata") -> list[tuple[str, str]]:
    rows = [("Date", found.date or ""), ("Authors", found.authors), ("Tags", found.tags)]
    rows += ((key.capitalize(), value) for key, value in found.properties.items())
    return [(key, v if isinstance(v, str) else ", ".join(v)) for key, v in rows if v]


def _inspection_lines(found: "Inspection") -> list[str]:
    concepts = ", ".join(term.name for term in found.concepts[:_SHOWN_TERMS])
    entities = ", ".join(f"{term.name} ({term.type})" for term in found.entities[:_SHOWN_TERMS])
    return [
        f"{found.title} ({found.path})",
        *(f"  {key}: {value}" for key, value in _metadata_rows(found)),
        *([f"  {found.summary}"] if found.summary != " ".join(found.key_points) else []),
        *(f"  - {point}" for point in found.key_points),
        f"  Concepts: {concepts or 'none'}",
        f"  Entities: {entities or 'none'}",
    ]
