"""Event loops beside the main thread, for calls that must be cut off at a deadline."""

import asyncio
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from openkbd.threads import Threads

T = TypeVar("T")


def start_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_DaemonExecutor())
    threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop


shared_loop = functools.cache(start_loop)  # one for each name, which nobody may stop


class _DaemonExecutor(ThreadPoolExecutor):
    """A loop looks names up in its executor, and one that never answers must not delay an exit."""

    def submit(self, task: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        return Threads(1).submit(functools.partial(task, *arguments, **options))
