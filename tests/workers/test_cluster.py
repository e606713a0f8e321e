import ipaddress
import json
import os
import re
import shlex
import shutil
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.containers import letter, mailbox, zipped
from tests.harness import SlowFile, note, outcomes, tree, wait_for, write, write_notes
from tests.samples import png
from tests.slow_server import DASK_MESSAGE, WITH_STUCK_RESOLVER, SlowServer

DASK = Path(sys.executable).with_name("dask")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
IMPATIENT = "cluster_patience = 1\n"
MANUAL = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
SCRIPTS = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
RECIPES = [script for script in SCRIPTS if "dask " in script]


class Cluster:
    def __init__(self, processes, protocol="tcp"):
        self._processes = processes
        self._protocol = protocol
        self.scratch = processes.folder / "scratch"
        self.scratch.mkdir()
        self.start_scheduler(port=0)

    def start_scheduler(self, port):
        (file := self.scratch / "scheduler.json").unlink(missing_ok=True)
        options = ("--protocol", self._protocol, "--port", port, "--scheduler-file", file)
        self.scheduler = self._dask("scheduler", *options)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"), "the scheduler")
        self.address = json.loads(file.read_text())["address"]
        self.flag = ("--cluster", self.address)

    def add_worker(self, **env):
        options = ("--protocol", self._protocol, "--no-nanny", "--nthreads", 1)
        worker = self._dask("worker", self.address, *options, **env)
        wait_for(lambda: "Registered to" in worker.stderr, "the worker")
        return worker

    def _dask(self, *arguments, **env):
        env["TMPDIR"] = str(self.scratch)
        return self._processes.start(DASK, *arguments, *ON_LOOPBACK, env=env, cwd=self.scratch)


@pytest.fixture
def cluster(processes):
    return Cluster(processes)


@pytest.fixture
def slow(docs, tmp_path):
    return SlowFile(docs / "note-0003-scan.pdf", tmp_path / "tools")


def test_the_wiki_is_that_of_a_local_run_though_a_worker_is_killed(new_base, docs, cluster, slow):
    write_notes(docs, 20)
    write(docs, {"figure.png": png(), "drawn.md": note(50) + "\n![a mill](figure.png)\n"})
    write(docs, {"broken.pdf": b"%PDF-1.7 no more", "copy.MD": note(1)})
    packed = {
        "shown.md": note(51) + "\n![a weir](w.png)\n",
        "w.png": png(1),
        "p.md": "See [[shown]].",
    }
    write(docs, {"z.mbox": mailbox([letter(1, note(53), {"in.zip": zipped(packed)})])})
    doomed, remote, local = cluster.add_worker(**slow.env), new_base("remote"), new_base("local")

    adding = remote.start("add", docs, "--json", *cluster.flag)
    assert slow.wait_until_started() in doomed.workers()
    cluster.add_worker(**slow.env)
    doomed.kill()
    slow.wait_until_started(times=2)
    slow.finish()
    report = adding.wait(1).json()

    assert report == local.json("add", docs, env=slow.env, expect=1)
    assert remote.pages() == local.pages()
    assert (remote.wiki / "sources/images/drawn/figure.png").exists()
    assert len(tree(remote.wiki / "sources/images/shown")) == 1
    assert "## Cited by" in remote.page("summaries/shown")
    assert remote.staging() == []
    assert set(outcomes(remote.json("add", docs, expect=None)).values()) <= {"skipped", "failed"}


def test_the_time_limit_and_an_interrupt_hold(kb, docs, cluster, slow):
    write_notes(docs, 2)
    cluster.add_worker(**slow.env)

    report = kb.json("add", docs, "--timeout", 4, *cluster.flag, expect=1)

    assert report["counts"]["added"] == 2
    assert "timed out after 4 s" in report["documents"][-1]["reason"]

    tries = len(slow.workers())  # none, if the time ran out before OCR began
    retrying = kb.start("retry", *cluster.flag)
    slow.wait_until_started(times=tries + 1)
    retrying.stop(signal.SIGINT, expect=130)
    assert kb.states()["note-0003-scan.pdf"] == "queued"
    assert kb.staging() == []


def test_a_lost_scheduler_leaves_the_documents_queued(kb, docs, cluster, slow):
    write_notes(docs, 6)
    cluster.add_worker(**slow.env)
    adding = kb.start("add", docs, "--json", *cluster.flag)
    slow.wait_until_started()

    cluster.scheduler.kill()

    report = adding.wait(1).json()
    assert (report["stop_reason"], report["counts"]["failed"]) == ("blocked", 0)
    assert "lost the cluster's scheduler" in adding.stderr
    assert kb.states()["note-0003-scan.pdf"] == "queued"
    slow.finish()
    kb.run("resume", env=slow.env)
    assert set(kb.states().values()) == {"committed"}


@pytest.mark.parametrize("code", [{}, {"openkbd/__init__.py": ""}], ids=["same", "moved"])
def test_no_worker_or_one_of_another_version_fails_no_document(kb, docs, cluster, tmp_path, code):
    write_notes(docs, 3)
    kb.configure("cluster_patience = 4\n")
    assert "has no workers" in kb.run("add", docs, *cluster.flag, expect=1).stderr

    metadata = {"openkbd-99.0.dist-info/METADATA": "Name: openkbd\nVersion: 99.0\n"}
    cluster.add_worker(PYTHONPATH=os.fspath(write(tmp_path / "newer", metadata | code)))
    assert "worker has openkbd 99.0" in kb.run("resume", *cluster.flag, expect=1).stderr
    assert set(kb.states().values()) == {"queued"}


def test_an_address_where_nothing_listens_is_named(kb, docs):
    write_notes(docs, 1)
    kb.configure(IMPATIENT)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        added = kb.run("add", docs, "--cluster", address, expect=1)

    assert f"cannot reach the cluster at {address}" in added.stderr
    assert kb.states() == {"note-0000.md": "queued"}
    assert "no cluster address" in kb.run("resume", "--cluster", "http://x", expect=2).stderr


def test_a_scheduler_that_trickles_is_given_up_on(kb, docs):
    kb.configure(IMPATIENT)
    with SlowServer(DASK_MESSAGE) as server:
        added = kb.run("add", write_notes(docs, 1), "--cluster", server.address, expect=1)
    assert "cannot reach the cluster" in added.stderr
    assert kb.states() == {"note-0000.md": "queued"}


def test_a_resolver_that_never_answers_is_given_up_on(kb, docs):
    kb.configure(IMPATIENT)
    arguments = ("--kb-dir", kb.root, "add", write_notes(docs, 1), "--cluster", "dask.invalid:1")
    adding = kb.processes.start(sys.executable, "-c", WITH_STUCK_RESOLVER, *arguments)
    assert "cannot reach the cluster" in adding.wait(1).stderr


def test_a_suspended_worker_is_given_up_on(kb, docs, cluster):
    kb.configure("cluster_patience = 3\n")
    cluster.add_worker().popen.send_signal(signal.SIGSTOP)
    added = kb.run("add", write_notes(docs, 1), "--timeout", 1, *cluster.flag, expect=1)
    assert "gave no result within 8 s" in added.stderr
    assert kb.states() == {"note-0000.md": "queued"}


def credentials(processes, home):
    """Make a key as the manual says, and return the variables that it sets."""
    home.mkdir()
    making, setting = (script for script in SCRIPTS if "cluster.pem" in script)
    script = f"{making}{setting}env | grep ^DASK_"
    shell = processes.start("bash", "-ec", script, env={"HOME": str(home)}, cwd=home).wait()
    return dict(line.split("=", 1) for line in shell.stdout.splitlines())


@pytest.mark.parametrize("recipe", RECIPES, ids=["plain", "tls"])
def test_the_manuals_recipes_listen_only_where_they_are_told(kb, docs, processes, tmp_path, recipe):
    """The manual's private addresses become loopback, and its ports become free ones."""
    if "tls://" in recipe:
        if shutil.which("openssl") is None:
            pytest.skip("OpenSSL is not installed")
        processes.env |= credentials(processes, tmp_path / "member")
    processes.env["TMPDIR"] = str(tmp_path)
    recipe = re.sub(r"10\.0\.0\.\d+", "127.0.0.1", recipe).replace(":8787", ":0")
    lines = (shlex.split(line, comments=True) for line in recipe.splitlines())
    scheduling, working = (words[1:] for words in lines if words[:1] == ["dask"])
    for words in (scheduling, working):  # or this very test would open a port to the network
        assert "--host 127.0.0.1 " in " ".join(words)
        assert "--dashboard-address 127.0.0.1:" in " ".join(words)

    scheduler = processes.start(DASK, *scheduling, "--port", 0)
    port = wait_for(lambda: re.search(r"Scheduler at: +\S+:(\d+)\n", scheduler.stderr))[1]
    worker = processes.start(DASK, *(word.replace("8786", port) for word in working))
    wait_for(lambda: "Registered to" in worker.stderr, "the worker")
    address = re.search(r"--cluster (\S+)", recipe)[1].replace("8786", port)
    assert kb.json("add", write_notes(docs, 1), "--cluster", address)["counts"]["added"] == 1

    started = [psutil.Process(scheduler.pid), psutil.Process(worker.pid)]
    sockets = (s for p in started + started[1].children(True) for s in p.net_connections())
    listening = [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN]
    worker.stop(expect=None)
    assert len(listening) >= 4  # Dask's own port and an HTTP one, for each
    assert all(ipaddress.ip_address(ip).is_loopback for ip in listening), listening


@pytest.mark.skipif(shutil.which("openssl") is None, reason="OpenSSL is not installed")
def test_the_manuals_recipe_for_tls_admits_only_those_with_the_key(kb, docs, processes, tmp_path):
    stranger = credentials(processes, tmp_path / "stranger")
    processes.env |= credentials(processes, tmp_path / "member")
    cluster = Cluster(processes, "tls")
    cluster.add_worker()

    refused = kb.run("add", write_notes(docs, 2), *cluster.flag, env=stranger, expect=1)
    assert "cannot reach the cluster at tls://" in refused.stderr
    assert kb.json("resume", *cluster.flag)["counts"]["added"] == 2
