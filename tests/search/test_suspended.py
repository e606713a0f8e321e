"""A process that is suspended while it writes the index holds nobody up."""

import contextlib
import os
import signal
import sqlite3
import subprocess

import pytest

from openkbd.kb.lock import is_locked
from tests.harness import is_alive, wait_for, write
from tests.search.searching import NARWHAL, found, indexed, run_search

LONG_TO_INDEX = "".join(f"item{number} {number * 7919}\n" for number in range(150_000))


def is_writing(kb):
    with contextlib.closing(sqlite3.connect(kb.state / "search.db", timeout=0)) as db:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return is_locked(kb.state / "search.lock")
    return False


@pytest.fixture
def suspended_search(large):
    write(large.wiki, {"table.md": LONG_TO_INDEX})
    search = large.start("search", "walrus", "--json")
    wait_for(lambda: is_writing(large))
    os.kill(search.pid, signal.SIGSTOP)
    assert is_locked(large.state / "search.lock")
    (large.wiki / "table.md").unlink()
    return search


def test_commands_and_searches_go_on_and_show_nothing_removed(large, suspended_search):
    large.run("remove", "beasts")
    large.run("add", write(large.raw, {"more.md": NARWHAL}) / "more.md")
    assert run_search(large, "walrus")[0] == []
    assert run_search(large, "narwhal")[0] == ["sources/more.md"]

    os.kill(suspended_search.pid, signal.SIGCONT)
    assert suspended_search.wait().json() == []
    assert (found(large, "walrus"), found(large, "narwhal")) == ([], ["sources/more.md"])
    assert indexed(large, "sources/more")


def test_a_search_waits_for_one_that_is_only_slow(large):
    write(large.wiki, {"table.md": LONG_TO_INDEX * 3})
    searches = [large.start("search", "item7", "--json") for _ in range(2)]
    for search in searches:
        assert [hit["page"] for hit in search.wait().json()] == ["table.md"]


def test_a_command_does_not_wait_for_its_suspended_indexer(large):
    write(large.wiki, {"table.md": LONG_TO_INDEX})
    command = large.start("remove", "beasts")
    wait_for(lambda: is_writing(large))
    (indexer,) = (
        pid
        for pid in command.workers()
        if b"search.index" in subprocess.check_output(["ps", "-ww", "-o", "args=", "-p", str(pid)])
    )
    os.kill(indexer, signal.SIGSTOP)
    command.wait()
    assert not is_alive(indexer)
    assert (found(large, "walrus"), found(large, "item7")) == ([], ["table.md"])
