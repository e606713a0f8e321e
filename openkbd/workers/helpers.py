"""A worker's forks, which take some pages of a long document off it."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Forks:
    """`borrow` asks the owner for idle workers' places. Each fork first calls `on_start`."""

    def __init__(self, borrow: Callable[[], int], on_start: Callable[[], None]) -> None:
        self.borrow = borrow
        self._on_start = on_start

    @contextlib.contextmanager
    def start(self, work: Callable[[], T]) -> Iterator[Callable[[], T | None]]:
        import multiprocessing

        def run() -> None:
            self._on_start()
            sender.send(work())

        def wait() -> T | None:
            with contextlib.suppress(EOFError, OSError):  # it failed, or never started
                result: T = receiver.recv()
                return result
            return None

        receiver, sender = multiprocessing.Pipe(duplex=False)
        fork = multiprocessing.get_context("fork").Process(target=run)
        with receiver, contextlib.ExitStack() as cleanup:
            with sender, contextlib.suppress(OSError):
                fork.start()
                cleanup.callback(fork.join)
                cleanup.callback(fork.kill)
            yield wait
