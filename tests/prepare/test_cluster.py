import json
import os
import re
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest

from tests.harness import SlowFile, note, outcomes, wait_for, write, write_notes
from tests.samples import png

DASK = Path(sys.executable).with_name("dask")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
IMPATIENT = "cluster_patience = 1\n"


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
    assert remote.staging() == []
    assert set(outcomes(remote.json("add", docs, expect=None)).values()) <= {"skipped", "failed"}


def test_the_time_limit_and_an_interrupt_hold(kb, docs, cluster, slow):
    write_notes(docs, 2)
    cluster.add_worker(**slow.env)

    report = kb.json("add", docs, "--timeout", 4, *cluster.flag, expect=1)

    assert report["counts"]["added"] == 2
    assert "timed out after 4 s" in report["documents"][-1]["reason"]

    retrying = kb.start("retry", *cluster.flag)
    slow.wait_until_started(times=2)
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


def test_no_worker_or_one_of_another_version_fails_no_document(kb, docs, cluster, tmp_path):
    write_notes(docs, 3)
    kb.configure("cluster_patience = 4\n")
    assert "has no workers" in kb.run("add", docs, *cluster.flag, expect=1).stderr

    metadata = {"openkbd-99.0.dist-info/METADATA": "Name: openkbd\nVersion: 99.0\n"}
    cluster.add_worker(PYTHONPATH=os.fspath(write(tmp_path / "newer", metadata)))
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


@pytest.mark.skipif(shutil.which("openssl") is None, reason="OpenSSL is not installed")
def test_the_manuals_recipe_for_tls_admits_only_those_with_the_key(kb, docs, processes, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text().partition("and TLS")[2]
    making, setting, _ = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)

    def credentials(name):
        (home := tmp_path / name).mkdir()
        script = f"{making}{setting}env | grep ^DASK_"
        shell = processes.start("bash", "-ec", script, env={"HOME": str(home)}, cwd=home).wait()
        return dict(line.split("=", 1) for line in shell.stdout.splitlines())

    stranger = credentials("stranger")
    processes.env |= credentials("member")
    cluster = Cluster(processes, "tls")
    cluster.add_worker()

    refused = kb.run("add", write_notes(docs, 2), *cluster.flag, env=stranger, expect=1)
    assert "cannot reach the cluster at tls://" in refused.stderr
    assert kb.json("resume", *cluster.flag)["counts"]["added"] == 2
