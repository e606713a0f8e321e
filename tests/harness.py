"""Driving the real command from tests."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from openkbd.commands.status import list_documents
from openkbd.kb.layout import Layout
from openkbd.repair.verify import verify
from tests import warm
from tests.samples import BODIES, TOPICS, hocr, scanned_pdf

OPENKBD = str(Path(sys.executable).with_name("openkbd"))
PATIENCE = 60  # seconds; only a failing test waits this long


def note(number, topic=None, body=None):
    """Return a short document. Those whose numbers are close share concepts and entities."""
    topic = topic or TOPICS[number % len(TOPICS)]
    body = body or BODIES[number % len(BODIES)]
    return (
        f"# Notes on {topic}\n\n"
        f"The {body} has studied {topic} for {number + 2} years. "
        f"In trial {number}, the cost of {topic} fell by half. "
        f"According to the {body}, the case for {topic} is now strong.\n"
    )


def write(folder, files):
    """Write `{relative path: text or bytes}` below `folder`."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_notes(folder, count):
    return write(folder, {f"note-{number:04d}.md": note(number) for number in range(count)})


def tree(folder):
    """Return `{relative path: bytes}`, with None for a folder."""
    found = {}
    for path in sorted(folder.rglob("*")):
        try:
            found[str(path.relative_to(folder))] = None if path.is_dir() else path.read_bytes()
        except FileNotFoundError:  # beside a daemon, files come and go
            assert not path.is_symlink(), f"{path} dangles"
    return found


def with_hook(folder, code):
    """Return an environment in which Python runs `code` before the real command."""
    write(folder, {"sitecustomize.py": code})
    path = (str(folder), os.environ.get("PYTHONPATH"))
    return {"PYTHONPATH": os.pathsep.join(filter(None, path))}


def without_warnings(pages):
    """Leave out that an original is missing or has failed, and the checksums that cover that."""
    pattern = re.compile(rb"> \[!warning\] The .*\n\n|(?<=openkbd:begin )\w+")
    return {path: data and pattern.sub(b"", data) for path, data in pages.items()}


def without_originals(pages):
    """Leave out where each original lies, and the checksums that cover that."""
    pattern = re.compile(rb"^Original: .*|(?<=openkbd:begin )\w+", re.MULTILINE)
    return {path: data and pattern.sub(b"", data) for path, data in pages.items()}


def wait_for(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def is_alive(pid):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip()[:1] not in ("", "Z")


class Process:
    """A running command, whose output goes to files so that it can be read at any time."""

    def __init__(self, command, output, *, is_cold, **options):
        self._stdout, self._stderr = output.with_suffix(".out"), output.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            if is_cold or command[0] != OPENKBD or not warm.can_fork(options["env"]):
                options |= {"stdin": subprocess.DEVNULL, "start_new_session": True}
                self.popen = subprocess.Popen(command, stdout=stdout, stderr=stderr, **options)
            else:
                self.popen = warm.Fork(command, stdout, stderr, **options)
        self.pid = self.popen.pid

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    def json(self):
        return json.loads(self.stdout)

    def json_lines(self):
        return [json.loads(line) for line in self.stdout.split("\n")[:-1]]

    def workers(self):
        listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True)
        pairs = (map(int, line.split()) for line in listed.stdout.splitlines())
        return [pid for pid, parent in pairs if parent == self.pid]

    def wait(self, expect=0):
        code = self.popen.wait(PATIENCE)
        assert "Traceback" not in self.stderr, self.stderr
        assert expect is None or code == expect, f"exit {code}\n{self.stdout}\n{self.stderr}"
        return self

    def stop(self, number=signal.SIGTERM, expect=0):
        self.popen.send_signal(number)
        return self.wait(expect)

    def kill(self):
        return self.stop(signal.SIGKILL, -signal.SIGKILL)


class Processes:
    """Starts commands in a clean environment, and ends those that a test leaves running."""

    def __init__(self, folder, *, is_cold=False):
        self.folder = folder
        self._is_cold = is_cold
        self._outputs = folder / "outputs"
        self._outputs.mkdir()
        self._numbers = itertools.count()
        self._started = []
        unwanted = ("OPENKB", "OPENAI", "LLM_", "NOTIFY_SOCKET", "PYTHONDONTWRITEBYTECODE")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
        self.env["OPENKBD_DEBUG"] = "1"

    def start(self, *command, env=None, cwd=None):
        output = self._outputs / str(next(self._numbers))
        options = {
            "env": self.env | (env or {}),
            "cwd": cwd or self.folder,
            "is_cold": self._is_cold,
        }
        self._started.append(Process([str(word) for word in command], output, **options))
        return self._started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.popen.kill()
            process.popen.wait()


class Base:
    """A knowledge base, as a user sees it."""

    def __init__(self, root, processes):
        self.root = root
        self.wiki = root / "wiki"
        self.raw = root / "raw"
        self.state = root / ".openkbd"
        self.processes = processes

    def start(self, *arguments, **options):
        return self.processes.start(OPENKBD, "--kb-dir", self.root, *arguments, **options)

    def run(self, *arguments, expect=0, **options):
        return self.start(*arguments, **options).wait(expect)

    def json(self, *arguments, expect=0, **options):
        return self.run(*arguments, "--json", expect=expect, **options).json()

    def watch(self, *arguments, **options):
        """Start the daemon, and return it once it has scanned its folders."""
        daemon = self.start("watch", "--json", *arguments, **options)
        wait_for(lambda: "watching" in daemon.stderr or daemon.popen.poll() is not None)
        assert daemon.popen.poll() is None, daemon.stderr
        return daemon

    def configure(self, settings):
        write(self.root, {"openkbd.toml": settings})

    def page(self, page):
        return (self.wiki / f"{page}.md").read_text()

    def has(self, page):
        return (self.wiki / f"{page}.md").exists()

    def pages(self):
        """Return the wiki's bytes, less the log, which holds times."""
        return {path: data for path, data in tree(self.wiki).items() if path != "log.md"}

    # So many tests end with these two that starting a command for each would take minutes.

    def states(self):
        return {Path(d.path).name: d.state for d in list_documents(Layout(self.root)).documents}

    def assert_sound(self):
        assert verify(Layout(self.root)).problems == []

    def staging(self):
        return os.listdir(self.state / "staging")

    def rescued(self):
        return list(tree(self.state / "rescued").values())


def outcomes(report):
    """Return a run report's `{file name: outcome}`."""
    return {Path(document["path"]).name: document["outcome"] for document in report["documents"]}


def by_file(report):
    return {Path(document["path"]).name: document for document in report["documents"]}


def git(folder, *arguments, check=True):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout


class SlowFile:
    """A scanned PDF whose OCR lasts until the test says so. `env` puts that OCR on the path."""

    def __init__(self, path, tools):
        write(path.parent, {path.name: scanned_pdf()})
        self._calls, self._go = tools / "calls", tools / "go"
        script = f"""#!/bin/sh
            case "$1" in --*) printf 'Languages:\\neng\\n'; exit;; esac
            echo $PPID >>'{self._calls}'
            {shutil.which("cat")} >/dev/null
            until [ -e '{self._go}' ]; do
                kill -0 $PPID || exit 1
                {shutil.which("sleep")} 0.02
            done
            echo '{hocr("The scanned page describes how tidal power turns a mill.")}'
        """
        write(tools, {"tesseract": script})
        (tools / "tesseract").chmod(0o755)
        self.env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}

    def workers(self):
        """Return the process ids of the workers that have begun on it, once for each try."""
        with contextlib.suppress(FileNotFoundError):
            return [int(pid) for pid in self._calls.read_text().split()]
        return []

    def wait_until_started(self, times=1):
        wait_for(lambda: len(self.workers()) >= times, "the slow file's conversion")
        return self.workers()[-1]

    def finish(self):
        self._go.touch()
