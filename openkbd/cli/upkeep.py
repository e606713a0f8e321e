"""Commands that keep a knowledge base running for years. The first signal stops them cleanly."""

from typing import TYPE_CHECKING

import click

from openkbd.cli.context import Context
from openkbd.cli.messages import Messages
from openkbd.cli.options import COUNT, Commands
from openkbd.cli.output import say

if TYPE_CHECKING:
    from openkbd.commands.ingest import Call

commands = Commands()


@commands.with_json()
@click.argument("file", type=click.Path(readable=False))
@click.option("--keep", type=COUNT, metavar="N", help="In a folder, delete all but the last N.")
def backup(context: Context, file: str, keep: int | None) -> None:
    """Write one archive of the knowledge base, as FILE or into that folder. The daemon goes on."""
    from openkbd.repair.backup import backup

    Messages()
    made = backup(context.layout(), file, context.stop(), keep)
    say(*(f"warning: {path} is no plain file, so it was left out" for path in made.left_out))
    context.show(made, [f"Wrote {made.path}: {made.files:,} files, {_size(made.bytes)}."])


@commands.with_json()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
def restore(context: Context, file: str) -> None:
    """Check a backup, and unpack it here or at --kb-dir, which must be new or empty."""
    from openkbd.kb.layout import Layout
    from openkbd.repair.restore import restore
    from openkbd.text.plural import count

    Messages()
    done = restore(Layout(context.kb_dir or "."), file, context.stop())
    context.show(done, [f"Restored {count(done.documents, 'document')} in {done.path}."])


@commands.with_json()
def compact(context: Context) -> None:
    """Drop the journal's history, and a model's old replies. No page changes."""
    from openkbd.commands.upkeep import compact

    done = compact(_call(context))
    context.show(done, [f"Compacted {_size(done.bytes_before)} to {_size(done.bytes_after)}."])


@commands.with_json()
def pause(context: Context) -> None:
    """Have the daemon take no more documents, even after a restart, until `resume`."""
    from openkbd.commands.upkeep import pause

    context.show(pause(_call(context)), ["Paused. `openkbd resume` goes on."])


def _call(context: Context) -> "Call":
    from openkbd.commands.ingest import Call

    Messages()
    return Call(context.layout(), context.stop())


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 10**6 else f"{size / 1e3:,.0f} KB"
