"""What every subcommand starts from, and the options that several share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from openkbd.cli.output import show, show_json
from openkbd.cli.signals import Signals
from openkbd.stop import Stop

if TYPE_CHECKING:
    from openkbd.kb.layout import Layout

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _set_kb_dir(context: click.Context, _option: click.Parameter, value: str | None) -> None:
    if value:
        context.obj.kb_dir = value


# It belongs before the subcommand, but people type it after as well.
late_kb_dir_option = click.option("--kb-dir", hidden=True, expose_value=False, callback=_set_kb_dir)


class Context:
    def __init__(self, kb_dir: str | None, signals: Signals) -> None:
        self.kb_dir = kb_dir or None
        self.signals = signals
        self.as_json = False

    def layout(self, *, may_be_new: bool = False) -> "Layout":
        from openkbd.kb.layout import Layout

        return Layout(self.kb_dir) if may_be_new and self.kb_dir else Layout.find(self.kb_dir)

    def show(self, result: object, lines: Iterable[str]) -> None:
        """Print the result as JSON if that was asked for, or else the lines."""
        if self.as_json:
            show_json(result)
        else:
            show(*lines)

    def stop(self) -> Stop:
        """Return a Stop that the first signal requests."""
        stop = Stop()
        self.signals.on_first(stop.request)
        return stop
