"""Starting the command as a fork of an interpreter that has already imported it.

Most of a short command's time goes to imports, its own and its workers'. A fork is still a real
process that runs the real entry point. Tests marked `cold`, and all under `--cold`, start afresh.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from pathlib import Path

# An interpreter reads these as it starts, so a command that changes one cannot be a fork.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_")
_EXTRAS = ("openkbd.mcp", "openkbd.workers.cluster")
_LIBRARIES = ("chardet", "openai.resources", "pathspec", "portalocker", "tomlkit", "yaml")


def can_fork(env):
    return _read_at_start(env) == _read_at_start(_environment())


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, command, stdout, stderr, *, env, cwd):
        self.args, self.returncode = command, None
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(_server(), [b"."], [theirs.fileno(), stdout.fileno(), stderr.fileno()])
        with ours:
            ours.sendall(json.dumps([command, env, str(cwd)]).encode() + b"\n")
            self._replies = ours.makefile("rb", buffering=0)
        self.pid = int(self._replies.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._replies], [], [], timeout)[0]:
            with self._replies:
                self.returncode = int(self._replies.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@functools.cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__), str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=_environment(),
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _serve(requests):
    _preload()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        if os.fork() == 0:
            requests.close()
            _exit_after(_supervise, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _preload():
    import openkbd
    from openkbd.prepare.convert import convert
    from openkbd.prepare.embedded import compile_digest

    for module in pkgutil.walk_packages(openkbd.__path__, "openkbd."):
        if not (module.name.startswith(_EXTRAS) or module.name.endswith("__main__")):
            importlib.import_module(module.name)
    for library in _LIBRARIES:
        importlib.import_module(library)
    compile_digest(convert(b"# Tides\n\nThe moon raises the tides of the North Sea.", "markdown"))
    subprocess._fork_exec = functools.partial(_fork_if_worker, subprocess._fork_exec)
    gc.freeze()


def _supervise(client, stdout, stderr):
    """Only a parent learns how a process ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(client, "rb", closefd=False) as request:
        command, env, cwd = json.loads(request.readline())
    if (pid := os.fork()) == 0:
        os.setsid()
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = command
        os.write(client, b"%d\n" % os.getpid())
        _keep_only({1: stdout, 2: stderr})
        _exit_after(sys.modules["openkbd.cli"].main)
    os.write(client, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _fork_if_worker(fork_exec, command, *details):
    if "openkbd.workers.worker" not in command:
        return fork_exec(command, *details)
    if pid := os.fork():
        return pid
    gc.freeze()  # the owner's files are closed below, and must not be closed again
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    atexit._clear()
    stdin, _, _, stdout, _, stderr = details[5:11]
    _keep_only({0: stdin, 1: stdout, 2: stderr})
    return _exit_after(sys.modules["openkbd.workers.worker"].main, *map(int, command[-2:]))


def _keep_only(streams):
    for number, descriptor in streams.items():
        os.dup2(descriptor, number)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))


def _exit_after(main, *arguments):
    """End as an interpreter does, but without freeing its memory, which would copy every page."""
    code = 0
    try:
        main(*arguments)
    except SystemExit as ending:
        code = ending.code or 0
    except BaseException:
        traceback.print_exc()
        code = 1
    try:
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
