"""Commands that change documents. The first signal stops them cleanly."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from openkbd.cli.context import Context, json_option

if TYPE_CHECKING:
    from openkbd.ingest.commands import Commands
    from openkbd.ingest.report import RunReport

commands = click.Group()

Command = Callable[..., Any]
_SECONDS = click.FloatRange(min=0, min_open=True)


def _worker_options(command: Command) -> Command:
    command = click.option(
        "--timeout", type=_SECONDS, metavar="SECONDS", help="Time limit for each document."
    )(command)
    return click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Worker processes. Default: the usable cores.",
    )(command)


@commands.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@_worker_options
@json_option
@click.pass_obj
def add(context: Context, /, paths: tuple[str, ...], as_json: bool, **flags: Any) -> int:
    """Ingest files and folders, where they lie."""
    return _run(context, lambda do: do.add(paths), as_json, flags, may_be_new=True)


@commands.command()
@click.argument("targets", nargs=-1, metavar="NAME_OR_PATH...", type=click.Path(readable=False))
@click.option("--missing", is_flag=True, help="Remove every document whose file has gone.")
@json_option
@click.pass_obj
def remove(context: Context, targets: tuple[str, ...], missing: bool, as_json: bool) -> int:
    """Take documents out of the wiki.

    The files stay where they are, and stay out until they change or are added again.
    """
    if not targets and not missing:
        raise click.UsageError("Name a document, a file or a folder")
    return _run(context, lambda do: do.remove(targets, missing=missing), as_json, {})


@commands.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@_worker_options
@json_option
@click.pass_obj
def retry(context: Context, /, paths: tuple[str, ...], as_json: bool, **flags: Any) -> int:
    """Try failed documents again."""
    return _run(context, lambda do: do.retry(paths), as_json, flags)


@commands.command()
@_worker_options
@json_option
@click.pass_obj
def resume(context: Context, /, as_json: bool, **flags: Any) -> int:
    """Ingest what a stopped run left queued."""
    return _run(context, lambda do: do.resume(), as_json, flags)


@commands.command()
@_worker_options
@json_option
@click.pass_obj
def rebuild(context: Context, /, as_json: bool, **flags: Any) -> int:
    """Render every page again, and redo outdated digests."""
    return _run(context, lambda do: do.rebuild(), as_json, flags)


@commands.command()
@click.argument("folders", nargs=-1, type=click.Path(file_okay=False))
@_worker_options
@click.option(
    "--on-delete",
    type=click.Choice(["keep", "remove"]),
    help="What becomes of a deleted file's pages. Default: keep.",
)
@click.option(
    "--poll",
    type=_SECONDS,
    metavar="SECONDS",
    help="Scan this often instead of listening for events, as network shares need.",
)
@click.option(
    "--settle",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="How long a file must rest before it is taken. Default: 0.2.",
)
@json_option
@click.pass_obj
def watch(context: Context, /, folders: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Keep the wiki true to folders, until stopped. Default: raw/."""
    from openkbd.cli.display import Display
    from openkbd.kb.settings import load_settings
    from openkbd.watch.daemon import run_daemon

    kb = context.kb(may_be_new=True)
    display = Display(kb, as_json=as_json, is_daemon=True)
    try:
        run_daemon(kb, folders, load_settings(kb, **flags), context.stop(), display)
    finally:
        display.close()


def _run(
    context: Context,
    action: Callable[["Commands"], "RunReport"],
    as_json: bool,
    flags: dict[str, Any],
    *,
    may_be_new: bool = False,
) -> int:
    from openkbd.cli.display import Display
    from openkbd.ingest.commands import Commands
    from openkbd.kb.settings import load_settings

    kb = context.kb(may_be_new=may_be_new)
    display = Display(kb, as_json=as_json)
    try:
        report = action(Commands(kb, load_settings(kb, **flags), context.stop(), display))
    finally:
        display.close()
    display.finish(report)
    if report.stop_reason == "interrupted":
        return context.signals.exit_code
    return int(report.stop_reason == "blocked" or report.counts["failed"] > 0)
