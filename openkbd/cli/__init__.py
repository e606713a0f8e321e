"""The command line: parse arguments, call one function, print."""

import gc

from openkbd.cli.signals import Signals

GC_THRESHOLD = (
    20_000  # at the default, a tenth of a short command goes to looking through its modules
)


def main() -> None:
    signals = Signals()  # before the slow imports, so that an early Ctrl-C shows no traceback
    gc.set_threshold(GC_THRESHOLD)
    from openkbd.cli.app import run

    try:
        run(signals)
    finally:
        gc.freeze()  # or the exit would look through them once more
