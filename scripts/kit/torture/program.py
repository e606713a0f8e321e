"""Running openkbd through its own entry point, in forks of an interpreter that has imported it."""

import importlib
import os
import pkgutil
import re
import signal
import sys
import traceback
from pathlib import Path

from ..checks import require, wait_for

_OWNER_PACKAGES = ("cli", "commands", "repair", "watch")


def preload():
    """Import now what every command would import, which is most of a command's cost."""
    for name in _OWNER_PACKAGES:
        package = importlib.import_module(f"openkbd.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    for library in ("ctypes", "importlib.resources", "portalocker"):
        importlib.import_module(library)


class Command:
    """One command in a process of its own. It waits for `begin`, so that a tracer can attach."""

    def __init__(self, arguments, output):
        self.arguments = [str(word) for word in arguments]
        self.code = None
        self.output = output
        self._stdout, self._stderr = output.with_suffix(".out"), output.with_suffix(".err")
        gate, self._gate = os.pipe()
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.pid = os.fork()
            if self.pid == 0:
                self._become_openkbd(gate, stdout, stderr)
        os.close(gate)

    def __str__(self):
        return f"`openkbd {' '.join(self.arguments[2:])}`"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._gate)
        self.send(signal.SIGKILL)
        wait_for(self.has_ended, f"{self} to die")

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    def begin(self):
        os.write(self._gate, b"\n")

    def has_ended(self):
        if self.code is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.code = os.waitstatus_to_exitcode(status) if pid else None
        return self.code is not None

    def is_listening(self):
        """Say whether it has set its own signal handlers, in place of those it was forked with."""
        if os.getpgid(self.pid) != self.pid:
            return False
        caught = re.search(r"SigCgt:\s(\w+)", Path(f"/proc/{self.pid}/status").read_text())[1]
        return bool(int(caught, 16) >> (signal.SIGTERM - 1) & 1)

    def send(self, number):
        if self.code is None:
            os.kill(self.pid, number)

    def require_exit(self, *codes):
        wait_for(self.has_ended, f"{self} to end")
        is_orderly = self.code in codes and "Traceback" not in self.stderr
        require(is_orderly, f"{self} exited with {self.code}:\n{self.stdout}{self.stderr}")

    def _become_openkbd(self, gate, stdout, stderr):
        code = 1
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.setsid()
            os.chdir("/")  # so that it prints whole paths
            os.close(self._gate)
            os.dup2(stdout.fileno(), 1)
            os.dup2(stderr.fileno(), 2)
            sys.stdout, sys.stderr = (os.fdopen(number, "w", closefd=False) for number in (1, 2))
            sys.argv = ["openkbd", *self.arguments]
            os.environ["OPENKBD_DEBUG"] = "1"
            if os.read(gate, 1):
                importlib.import_module("openkbd.cli").main()
        except SystemExit as ending:
            code = ending.code or 0
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(code)
