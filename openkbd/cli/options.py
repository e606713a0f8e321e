"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from openkbd import defaults

Command = Callable[..., Any]

COUNT = click.IntRange(min=1, max=2**62)
SECONDS = click.FloatRange(min=0, min_open=True)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _count(flag: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, type=COUNT, metavar="N", help=text)


model_options = _together(
    click.option(
        "--model",
        metavar="NAME",
        help="The model that writes the pages. Default: none, the embedded compiler.",
    ),
    click.option(
        "--model-concurrency",
        type=click.IntRange(min=1),
        metavar="N",
        help="Calls to the model at a time. Default: 5.",
    ),
)
worker_options = _together(
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Worker processes. Default: the usable cores.",
    ),
    click.option(
        "--timeout", type=SECONDS, metavar="SECONDS", help="Time limit for each document."
    ),
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to prepare documents on."),
    model_options,
)
_token_budget = click.option(
    "--token-budget", type=COUNT, metavar="N", help="Stop before the estimated tokens would pass N."
)
bound_options = _together(
    _count("--max-docs", "Stop after N documents. Unchanged ones are free."), _token_budget
)
crawl_options = _together(
    click.option(
        "--max-depth",
        type=click.IntRange(min=0, max=1000),
        metavar="N",
        help=f"Citations away from your own documents. Default: {defaults.MAX_DEPTH}.",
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
