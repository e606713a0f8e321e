"""Commands that change documents. The first signal stops them cleanly."""

import signal
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from openkbd.cli.context import Context
from openkbd.cli.options import (
    Commands,
    bound_options,
    crawl_options,
    watch_options,
    worker_options,
)
from openkbd.cli.output import spooled
from openkbd.stop import Stop

if TYPE_CHECKING:
    from openkbd.commands.ingest import Call
    from openkbd.protocol.report import RunReport

commands = Commands()

_ORDERS = ("path", "completion", "quality", "manifest", "cost")
_DAEMON_SPOOL_BYTES = 8 * 2**20


@commands.with_json(*bound_options, *worker_options)
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--order",
    type=click.Choice(_ORDERS),
    help="The commit order. Default: path. `completion` alone is not reproducible.",
)
@click.option(
    "--order-file",
    type=click.Path(readable=False),
    help="The list for manifest order: one path a line, relative to the added folder.",
)
@click.option("--dry-run", is_flag=True, help="Show the order and its reasons; change nothing.")
@click.option("--copy", is_flag=True, help="Also put a copy of each file in raw/.")
def add(
    context: Context, /, paths: tuple[str, ...], order_file: str | None, dry_run: bool, **flags: Any
) -> int:
    """Ingest files and folders, where they lie, and fetch URLs."""
    from openkbd.commands import ingest

    if not dry_run:
        return _run(
            context, lambda call: ingest.add(call, paths, order_file), flags, may_be_new=True
        )
    from openkbd.cli.plan import plan_lines

    call = ingest.Call(context.layout(may_be_new=True), context.stop(), **flags)
    plan = ingest.dry_run_add(call, paths, order_file)
    context.show(plan, plan_lines(plan))
    return 0


@commands.with_json()
@click.argument("targets", nargs=-1, metavar="NAME_OR_PATH...", type=click.Path(readable=False))
@click.option(
    "--missing", is_flag=True, help="Remove the documents that `status` counts as missing."
)
@click.option("--purge", is_flag=True, help="Also erase their words from all that openkbd stores.")
def remove(context: Context, targets: tuple[str, ...], missing: bool, purge: bool) -> int:
    """Take documents out of the wiki.

    The files stay where they are, and stay out until they change or are added by name.
    """
    from openkbd.commands import ingest

    if not targets and not missing:
        raise click.UsageError("Name a document, a file or a folder")
    return _run(
        context, lambda call: ingest.remove(call, targets, missing=missing, purge=purge), {}
    )


@commands.with_json(*worker_options)
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
def retry(context: Context, /, paths: tuple[str, ...], **flags: Any) -> int:
    """Try failed documents again."""
    from openkbd.commands import ingest

    return _run(context, lambda call: ingest.retry(call, paths), flags)


@commands.with_json(*bound_options, *worker_options)
def resume(context: Context, /, **flags: Any) -> int:
    """Ingest what a stopped run left queued, and end a pause."""
    from openkbd.commands import ingest

    return _run(context, ingest.resume, flags)


@commands.with_json(*worker_options)
def rebuild(context: Context, /, **flags: Any) -> int:
    """Render every page again, and redo outdated digests."""
    from openkbd.commands import ingest

    return _run(context, ingest.rebuild, flags, done="every page rendered")


@commands.with_json(*bound_options, *worker_options)
@click.option("--dry-run", is_flag=True, help="Show what would be taken over; change nothing.")
def adopt(context: Context, /, dry_run: bool, **flags: Any) -> int:
    """Take over the documents that OpenKB ingested, and keep its prose."""
    from openkbd.commands import ingest

    return _run(context, lambda call: ingest.adopt(call, dry_run=dry_run), flags)


@commands.with_json(*crawl_options, *worker_options)
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option(
    "--dry-run", is_flag=True, help="List the frontier, most wanted first; fetch nothing."
)
@click.option("--retry", is_flag=True, help="Also try the references that failed or were refused.")
def crawl(
    context: Context,
    /,
    urls: tuple[str, ...],
    allow_hosts: tuple[str, ...],
    retry: bool,
    dry_run: bool,
    **flags: Any,
) -> int:
    """Fetch what the documents cite, most wanted first, and ingest it."""
    from openkbd.commands import ingest

    if not dry_run:
        return _run(
            context,
            lambda call: ingest.crawl(call, urls, allow_hosts, retry=retry),
            flags,
            may_be_new=True,
        )
    from openkbd.cli.plan import frontier_lines

    call = ingest.Call(context.layout(may_be_new=True), Stop(), **flags)  # a signal just ends it
    plan = ingest.dry_run_crawl(call, urls, allow_hosts, retry=retry)
    context.show(plan, frontier_lines(plan))
    return 0


@commands.with_json(*worker_options, *watch_options)
@click.argument("folders", nargs=-1, type=click.Path(file_okay=False))
def watch(context: Context, /, folders: tuple[str, ...], **flags: Any) -> None:
    """Keep the wiki true to folders, until stopped. Default: raw/."""
    stop = context.stop()
    signal.signal(signal.SIGHUP, stop.request_reload)  # before the imports, which take a while

    from openkbd.cli.display import Display
    from openkbd.watch.daemon import run_daemon

    layout = context.layout(may_be_new=True)
    display = Display(layout, as_json=context.as_json, is_daemon=True)
    try:
        with spooled(lambda: True, _DAEMON_SPOOL_BYTES):
            run_daemon(layout, folders, flags, stop, display)
    finally:
        display.close()


def _run(
    context: Context,
    action: Callable[["Call"], "RunReport"],
    flags: dict[str, Any],
    *,
    may_be_new: bool = False,
    done: str = "",
) -> int:
    from openkbd.cli.display import Display
    from openkbd.commands.ingest import Call

    layout = context.layout(may_be_new=may_be_new)
    display = Display(layout, as_json=context.as_json)
    stop = context.stop()
    with spooled(lambda: stop.requested):
        try:
            report = action(Call(layout, stop, display, **flags))
        finally:
            display.close()
        display.finish(report, done)
    if report.stop_reason == "interrupted":
        return context.signals.exit_code
    failures = report.counts["failed"] + report.overviews["failed"]
    return int(report.stop_reason == "blocked" or failures > 0)
