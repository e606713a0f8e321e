"""Commands that set a knowledge base up, check it and repair it."""

import click

from openkbd.cli.context import Context
from openkbd.cli.options import Commands
from openkbd.cli.output import say, show, show_json

commands = Commands()


@commands.command()
@click.pass_obj
def init(context: Context) -> None:
    """Create a knowledge base here, or at --kb-dir."""
    from openkbd.kb.layout import Layout
    from openkbd.repair.maintenance import initialise

    base = initialise(Layout(context.kb_dir or "."))
    if base.is_new:
        show(
            f"Created a knowledge base in {base.path}.",
            "Run `openkbd watch` there and drop documents in raw/, or `openkbd add PATH`.",
        )
    else:
        show(f"{base.path} is a knowledge base already.")


@commands.with_json()
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@click.option("--rollback", is_flag=True, help="Undo an unfinished transaction, not finish it.")
@click.option("--salvage", is_flag=True, help="Rebuild lost or damaged state from what is left.")
def recover(context: Context, dry_run: bool, rollback: bool, salvage: bool) -> None:
    """Repair the knowledge base after a crash. It ingests nothing."""
    from openkbd.cli.messages import Messages
    from openkbd.repair import maintenance
    from openkbd.text.plural import count

    Messages()
    report = maintenance.recover(
        context.layout(), dry_run=dry_run, rollback=rollback, salvage=salvage
    )
    sentences = list(report.sentences(dry_run=dry_run)) or ["Nothing to recover."]
    if report.owner is not None:
        sentences = [
            f"openkbd is running here (pid {report.owner}), and recovered when it started; "
            "nothing was done."
        ]
    elif report.queued and not dry_run:
        waiting = count(report.queued, "queued document")
        sentences.append(f"`openkbd resume` or the daemon will ingest the {waiting}.")
    if context.as_json:
        say(*sentences)
        show_json(report)
    else:
        show(*sentences)


@commands.with_json()
def verify(context: Context) -> int:
    """Check the journal, the catalog, every page and every link. It changes nothing."""
    from openkbd.repair.verify import verify

    found = verify(context.layout())
    context.show(found, found.problems or ["No problems found."])
    return int(not found.ok)


@commands.with_json()
def doctor(context: Context) -> int:
    """Check the machine: SQLite, the disk, sync tools, permissions, limits, OCR and the model."""
    from openkbd.repair.doctor import doctor

    found = doctor(context.layout())
    lines = (f"ok    {c.name}" if c.ok else f"FAIL  {c.name}: {c.advice}" for c in found.checks)
    context.show(found, lines)
    return int(not found.ok)


@commands.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that sets up tab completion in SHELL."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    show(*completer(root, {}, "openkbd", "_OPENKBD_COMPLETE").source().splitlines())


@commands.group()
def service() -> None:
    """Run the daemon under systemd."""


@service.command()
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False))
@click.option("--print", "only_print", is_flag=True, help="Show the unit, and write nothing.")
@click.option(
    "--system",
    "user",
    metavar="USER",
    help="Write a hardened system unit that runs as USER, instead of a unit of your own.",
)
@click.option(
    "--backups",
    type=click.Path(exists=True, file_okay=False),
    help="Also write a timer that puts a backup in this folder each day, and keeps 14.",
)
@click.pass_obj
def install(
    context: Context,
    folders: tuple[str, ...],
    only_print: bool,
    user: str | None,
    backups: str | None,
) -> None:
    """Write a systemd unit that watches FOLDERS (default: raw/) for this knowledge base."""
    from openkbd.watch.service import Unit

    unit = Unit(context.layout(), folders, system_user=user, backups=backups)
    if only_print:
        show(*unit.text().splitlines())
    else:
        show(f"Wrote {unit.install()}. Start it now, and at every boot, with:", *unit.next_steps())
