"""The command line in a fork of the test process: quick, and able to die at an exact step."""

import gc
import importlib
import itertools
import os
import pkgutil
import signal
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import Future

import openkbd.cli
from journal import RealDisk
from openkbd.prepare import document
from openkbd.prepare.convert import convert
from openkbd.prepare.embedded import compile_digest
from openkbd.stop import Stop
from openkbd.watch.events import FolderEvents
from openkbd.workers.pool import ProcessPool
from tests.harness import PATIENCE

_DIGESTS = {}
KILLED = -signal.SIGKILL
_CHANGES = ("create", "write", "append", "truncate", "move", "exchange", "unlink", "rmdir", "flush")


def preload(texts=()):
    """Import once what every fork would import, and digest once what every fork would digest."""
    for name in ("cli", "commands", "repair", "watch"):
        package = importlib.import_module(f"openkbd.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    for library in ("ctypes", "importlib.resources", "portalocker", "pathspec", "tomllib", "yaml"):
        importlib.import_module(library)
    for text in texts:
        converted = convert(text, "markdown")
        _DIGESTS[converted.markdown] = compile_digest(converted)


def run(*arguments, die_at=None):
    """Return the exit code, stdout and stderr. It is killed before its `die_at`th disk change."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        with warnings.catch_warnings(action="ignore"):  # of pytest-xdist's idle thread
            pid = os.fork()
        if pid == 0:
            sys.argv = ["openkbd", *map(str, arguments)]
            sys.stdout, sys.stderr = stdout, stderr
            _become_openkbd(die_at)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        return code, stdout.read(), stderr.read()


def _become_openkbd(die_at):
    code = 1
    try:
        gc.disable()  # or it would copy every page of the parent
        signal.alarm(PATIENCE)
        os.environ["OPENKBD_DEBUG"] = "1"
        # With no workers, the same command takes the same steps each time.
        ProcessPool.submit = _prepare_at_once
        document.compile_digest = lambda text: _DIGESTS.get(text.markdown) or compile_digest(text)
        ProcessPool.warm_up = RealDisk.flush = lambda *_: None  # no power is cut here
        RealDisk.flush_everything = lambda _: True
        FolderEvents.listen, Stop.wait = lambda _: None, _stop_if_idle
        steps = itertools.count(1)
        for name in _CHANGES:
            setattr(RealDisk, name, _mortal(getattr(RealDisk, name), lambda: next(steps) == die_at))
        openkbd.cli.main()
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(code)


def _prepare_at_once(_pool, job, lane):
    future = Future()
    future.set_result(document.prepare(job))
    return future


def _stop_if_idle(stop, seconds):
    """A daemon ends at its first pause. No other command has anything to wait for."""
    if seconds > 0 and "watch" in sys.argv:
        stop.request()


def _mortal(change, is_due):
    def change_or_die(*arguments):
        if is_due():
            os.kill(os.getpid(), signal.SIGKILL)
        return change(*arguments)

    return change_or_die
