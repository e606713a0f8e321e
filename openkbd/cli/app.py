"""The `openkbd` command. Subcommands import what they need, so that each starts quickly."""

import os
import sys

import click

from openkbd.cli import correct, ingest, read, repair, status, upkeep
from openkbd.cli.context import Context, late_kb_dir_option
from openkbd.cli.output import open_closed_streams, say
from openkbd.cli.signals import Signals
from openkbd.errors import Interrupted, OpenkbdError, UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--kb-dir",
    envvar="OPENKB_DIR",
    type=click.Path(file_okay=False),
    help="The knowledge base. Default: $OPENKB_DIR, else the nearest one at or above this folder.",
)
@click.version_option(package_name="openkbd", prog_name="openkbd")
@click.pass_context
def openkbd(context: click.Context, kb_dir: str | None) -> None:
    """Turn a folder of documents into a linked Markdown wiki, and keep it current."""
    signals: Signals = context.obj
    context.obj = Context(kb_dir, signals)
    if not any(
        context.invoked_subcommand in m.commands.commands for m in (ingest, correct, upkeep)
    ):
        signals.on_first(signals.exit_now)


for module in (ingest, correct, status, repair, upkeep, read):
    openkbd.commands.update(module.commands.commands)
for command in (*openkbd.commands.values(), repair.install):
    late_kb_dir_option(command)


def run(signals: Signals) -> None:
    open_closed_streams()
    try:
        _check_working_folder()
        sys.exit(openkbd.main(prog_name="openkbd", obj=signals, standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "openkbd"
        message = error.format_message().rstrip(".")
        say(f"error: {message}{' See' if message.endswith('?') else '; see'} `{command} --help`")
        sys.exit(error.exit_code)
    except Interrupted:
        sys.exit(signals.exit_code)
    except OpenkbdError as error:
        say(f"error: {error}", *(f"  {line}" for line in error.details))
        sys.exit(error.exit_code)
    except Exception as error:
        if os.environ.get("OPENKBD_DEBUG"):
            raise
        say(
            f"error: unexpected {type(error).__name__}: {error}; run `openkbd recover`, and "
            "report it with the traceback that OPENKBD_DEBUG=1 shows"
        )
        sys.exit(1)


def _check_working_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise UsageError("the current folder has been deleted; change to another one") from None
