"""Makes an interpreter behave as on a Mac, in the ways that Apple documents and openkbd meets.

Names below $MOCK_VOLUME ignore case. Each flush is logged to $MOCK_FLUSHES.
"""

import builtins
import fcntl
import os
import resource
import sys
import sysconfig

VOLUME = os.fsencode(os.environ["MOCK_VOLUME"])
_listdir, _open, _fsync, _fcntl = os.listdir, builtins.open, os.fsync, fcntl.fcntl


def stored(path):
    if isinstance(path, int) or not (typed := os.fsencode(path)).startswith(VOLUME + b"/"):
        return path
    found = VOLUME
    for name in typed[len(VOLUME) + 1 :].split(b"/"):
        try:
            names = _listdir(found)
        except OSError:
            names = []
        found += b"/" + next((n for n in names if n.lower() == name.lower()), name)
    return path if found == typed else found


def ignoring_case(call):
    return lambda path=".", *rest, **options: call(stored(path), *rest, **options)


def flush(kind, descriptor):
    with _open(os.environ["MOCK_FLUSHES"], "a") as log:
        print(kind, file=log)
    _fsync(descriptor)


def refuse(*_):
    raise ValueError("current limit exceeds maximum limit")


for name in ("stat", "lstat", "open", "listdir", "access"):
    setattr(os, name, ignoring_case(getattr(os, name)))
builtins.open = ignoring_case(_open)

if "openkbd.workers.worker" in sys.orig_argv:
    _setrlimit = resource.setrlimit
    resource.setrlimit = lambda *a: (refuse if a[0] == resource.RLIMIT_DATA else _setrlimit)(*a)
else:
    # These choose their own code by the platform, which must stay the real one.
    import urllib.request  # noqa: F401

    import psutil  # noqa: F401
    from watchdog import events, observers

    sysconfig.get_config_vars()
    _schedule = observers.Observer.schedule

    def schedule(self, *arguments, event_filter, **options):
        unclosed = [kind for kind in event_filter if kind is not events.FileClosedEvent]
        return _schedule(self, *arguments, event_filter=unclosed, **options)

    observers.Observer.schedule = schedule
    fcntl.F_FULLFSYNC = full = 51
    fcntl.fcntl = lambda *a: flush("full", a[0]) if a[1] == full else _fcntl(*a)
    os.fsync = lambda descriptor: flush("plain", descriptor)
    sys.platform = "darwin"
