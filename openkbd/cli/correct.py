"""Commands that correct the wiki. Each writes an entry of corrections.toml."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from openkbd.cli.context import Context
from openkbd.cli.options import Commands
from openkbd.cli.output import say, short_path, spooled

if TYPE_CHECKING:
    from openkbd.commands.correct import Correction
    from openkbd.commands.ingest import Call

commands = Commands()


@commands.with_json()
@click.argument("term")
@click.argument("into")
def merge(context: Context, term: str, into: str) -> None:
    """Make one page of two terms. Notes and links follow."""
    from openkbd.commands import correct

    _run(context, lambda call: correct.merge(call, term, into))


@commands.with_json()
@click.argument("term")
@click.option("--in", "document", metavar="DOCUMENT", help="Only leave this one off its page.")
def hide(context: Context, term: str, document: str | None) -> None:
    """Give a term no page."""
    from openkbd.commands import correct

    _run(context, lambda call: correct.hide(call, term, document))


@commands.with_json()
@click.argument("term")
@click.option("--type", "kind", metavar="TYPE", help="concept, person, organization, place, ...")
def pin(context: Context, term: str, kind: str | None) -> None:
    """Give a term a page, from every document that mentions it."""
    from openkbd.commands import correct

    _run(context, lambda call: correct.pin(call, term, kind))


@commands.with_json(name="set")
@click.argument("document")
@click.option("--title", metavar="TEXT", help="Its title.")
@click.option("--description", metavar="TEXT", help="Its line in the index.")
@click.option("--date", metavar="DATE", help='Such as 2021, 2021-03 or 2021-03-04; "" for none.')
@click.option("--author", "authors", multiple=True, metavar="NAME", help="Repeat it for several.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeat it for several.")
def set_fields(context: Context, /, document: str, **fields: object) -> None:
    """Override what a document says about itself."""
    from openkbd.commands import correct

    given = {field: value for field, value in fields.items() if value != ()}
    _run(context, lambda call: correct.set_fields(call, document, given))


def _run(context: Context, action: Callable[["Call"], "Correction"]) -> None:
    from openkbd.cli.messages import Messages
    from openkbd.commands.ingest import Call
    from openkbd.kb.layout import CORRECTIONS, WIKI

    Messages()
    layout, stop = context.layout(), context.stop()
    with spooled(lambda: stop.requested):
        done = action(Call(layout, stop))
        say(*(f"warning: {notice}" for notice in done.notices))
        wiki = short_path(str(layout.path(WIKI)), os.getcwd())
        where = f"is at {wiki}/{done.page}" if done.page else "has no page"
        undo = f"To undo this, delete its entry in {CORRECTIONS}."
        context.show(done, [f'Done: "{done.name}" {where}. {undo}'])
