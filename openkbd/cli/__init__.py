"""The command line: parse arguments, call one function, print."""

from openkbd.cli.signals import Signals


def main() -> None:
    signals = Signals()  # before the slow imports, so that an early Ctrl-C shows no traceback
    from openkbd.cli.app import run

    run(signals)
