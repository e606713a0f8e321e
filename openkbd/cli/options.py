"""Declaring commands, and the options that several share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from openkbd import defaults
from openkbd.cli.context import Context, json_option

Option = Callable[[click.Command], click.Command]

COUNT = click.IntRange(min=1, max=2**62)
_WIDTH = click.IntRange(min=1)
SECONDS = click.FloatRange(min=0, min_open=True)


class Commands(click.Group):
    """The subcommands of one module."""

    def with_json(
        self, *options: Option, name: str | None = None
    ) -> Callable[[Callable[..., Any]], click.Command]:
        """Declare one that is given the Context, and takes `options` and --json after its own."""

        def declare(function: Callable[..., Any]) -> click.Command:
            @self.command(name)
            @click.pass_obj
            @functools.wraps(function)
            def command(context: Context, /, as_json: bool, **arguments: Any) -> Any:
                context.as_json = as_json
                return function(context, **arguments)

            for option in (*options, json_option):
                option(command)
            return command

        return declare


def _count(flag: str, text: str, kind: click.IntRange = COUNT) -> Option:
    return click.option(flag, type=kind, metavar="N", help=text)


model_options = (
    click.option(
        "--model",
        metavar="NAME",
        help="The model that writes the pages. Default: none, the embedded compiler.",
    ),
    _count("--model-concurrency", "Calls to the model at a time. Default: 5.", _WIDTH),
)
worker_options = (
    _count("--jobs", "Worker processes. Default: the usable cores.", _WIDTH),
    click.option(
        "--timeout", type=SECONDS, metavar="SECONDS", help="Time limit for each document."
    ),
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to prepare documents on."),
    *model_options,
)
_token_budget = _count("--token-budget", "Stop before the tokens would pass N.")
bound_options = (
    _count("--max-docs", "Stop after N documents. Unchanged ones are free."),
    _token_budget,
)
crawl_options = (
    _count(
        "--max-depth",
        f"Citations away from your own documents. Default: {defaults.MAX_DEPTH}.",
        click.IntRange(min=0, max=1000),
    ),
    _count("--min-demand", f"Documents that must cite it. Default: {defaults.MIN_DEMAND}."),
    _count("--max-docs", f"Stop after N references. Default: {defaults.MAX_DOCS}."),
    _count("--per-host-cap", f"From one host, in all crawls. Default: {defaults.PER_HOST_CAP}."),
    _token_budget,
    click.option(
        "--allow-host",
        "allow_hosts",
        multiple=True,
        metavar="HOST",
        help="Fetch only from hosts named so, even if they are private. Repeat it for several.",
    ),
)


def _pairs(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        if not (key and value):
            raise click.BadParameter("write it as KEY=VALUE, such as status=final")
        found.setdefault(key, []).append(value)
    return found


_filter_options = (
    click.option("--since", metavar="DATE", help="Only documents of this date or later."),
    click.option("--until", metavar="DATE", help="Only documents of this date or earlier."),
    click.option("--author", multiple=True, metavar="PART", help="Only with this in a name."),
    click.option("--tag", multiple=True, metavar="TAG", help="Only with this tag."),
    click.option("--under", metavar="FOLDER", help="Only in this folder or container."),
    click.option("--format", metavar="EXTENSION", help="Only files that end so, such as pdf."),
    click.option(
        "--where",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_pairs,
        help="Only with this property.",
    ),
)
watch_options = (
    click.option(
        "--on-delete",
        type=click.Choice(["keep", "remove"]),
        help="What becomes of a deleted file's pages. Default: keep.",
    ),
    click.option(
        "--poll",
        type=SECONDS,
        metavar="SECONDS",
        help="Scan this often instead of listening for events, as network shares need.",
    ),
    click.option(
        "--settle",
        type=click.FloatRange(min=0),
        metavar="SECONDS",
        help="How long a file must rest before it is taken. Default: 0.2, or 2 with a model.",
    ),
    click.option(
        "--token-budget",
        "daily_token_budget",
        type=COUNT,
        metavar="N",
        help="The estimated tokens that a day may use.",
    ),
)


def with_filters(function: Callable[..., Any]) -> Callable[..., Any]:
    """Each option is a field of Filters."""
    for option in reversed(_filter_options):
        function = option(function)
    return function
