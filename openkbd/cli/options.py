"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]

COUNT = click.IntRange(min=1, max=2**62)
SECONDS = click.FloatRange(min=0, min_open=True)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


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
    model_options,
)
bound_options = _together(
    click.option(
        "--max-docs",
        type=COUNT,
        metavar="N",
        help="Stop after N documents. Unchanged ones are free.",
    ),
    click.option(
        "--token-budget",
        type=COUNT,
        metavar="N",
        help="Stop before the estimated tokens would pass N.",
    ),
)
