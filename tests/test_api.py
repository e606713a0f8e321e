import inspect
import signal
import sys

import pytest

import openkbd
from tests.crawl.sites import Site, page
from tests.harness import SlowFile, outcomes, write, write_notes


def test_each_call_returns_what_its_command_prints(new_base, docs):
    write(write_notes(docs, 4), {"broken.pdf": b"%PDF-1.7 no more"})
    by_command, by_call = new_base("command"), new_base("call")
    base = openkbd.open(by_call.root, create=True)

    assert base.add(docs, jobs=1) == by_command.json("add", docs, expect=1)
    assert base.remove("note-0003") == by_command.json("remove", "note-0003")
    assert by_call.pages() == by_command.pages()
    assert base.search("tidal power", limit=2) == by_call.json(
        "search", "tidal power", "--limit", 2
    )
    assert base.search("tidal power") != []
    assert base.status() == by_call.json("status")


def test_it_works_beside_a_daemon(kb, docs):
    daemon = kb.watch()
    base = openkbd.open(kb.root)

    report = base.add(write_notes(docs, 3), max_docs=2)

    assert (report["stop_reason"], report["residual"]) == ("max_docs", {"queued": 1})
    assert base.status()["owner"] == daemon.pid


def test_a_crawl_takes_its_bounds_from_the_call_or_else_the_settings(kb):
    kb.configure("crawl_delay = 0\nmax_depth = 1\n")
    base = openkbd.open(kb.root, create=True)
    with Site() as site:
        site.pages = {f"/{n}": page(n, f"/{n + 1}") for n in range(5)}

        shallow = base.crawl(f"{site.url}/0", allow_hosts=["127.0.0.1"])
        deeper = base.crawl(max_depth=3, allow_hosts="127.0.0.1")

    assert (shallow["counts"]["added"], deeper["counts"]["added"]) == (2, 2)
    assert deeper["blocked_by_bound"]["max_depth"] == 1


def test_bad_arguments_raise_and_change_nothing(kb, docs):
    with pytest.raises(openkbd.UsageError, match="not a knowledge base"):
        openkbd.open(kb.root)
    base = openkbd.open(kb.root, create=True)
    write_notes(docs, 1)
    for arguments in ({"jobs": 0}, {"max_docs": 0}, {"order": "best"}, {"token_budget": "9"}):
        with pytest.raises(openkbd.UsageError):
            base.add(docs, **arguments)
    with pytest.raises(openkbd.UsageError, match="no such file"):
        base.add(docs / "absent.md")

    assert kb.states() == {}


def test_ctrl_c_stops_the_run_cleanly_and_reaches_the_caller(kb, docs, processes, tmp_path):
    slow = SlowFile(write_notes(docs, 2) / "scan.pdf", tmp_path / "tools")
    program = (
        "import openkbd, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job ignores it
        "try: openkbd.open(sys.argv[1], create=True).add(sys.argv[2])\n"
        "except KeyboardInterrupt: sys.exit(7)"
    )
    caller = processes.start(sys.executable, "-c", program, kb.root, docs, env=slow.env)
    slow.wait_until_started()

    caller.stop(signal.SIGINT, expect=7)

    assert not kb.json("status")["needs_recovery"]
    assert kb.staging() == []
    slow.finish()
    assert outcomes(kb.json("resume", env=slow.env))["scan.pdf"] == "added"


def test_the_public_names_and_arguments_stay():
    def arguments(function):
        return " ".join(inspect.signature(function).parameters).removeprefix("self").strip()

    assert all(hasattr(openkbd, name) for name in openkbd.__all__)
    assert arguments(openkbd.open) == "path create"
    assert arguments(openkbd.restore) == "file path"
    assert {
        name: arguments(method)
        for name, method in inspect.getmembers(openkbd.KnowledgeBase, inspect.isfunction)
        if not name.startswith("_")
    } == {
        "add": "paths order order_file copy max_docs token_budget jobs timeout model",
        "crawl": "urls max_depth min_demand max_docs per_host_cap token_budget allow_hosts model",
        "remove": "names_or_paths purge",
        "backup": "file keep",
        "compact": "",
        "doctor": "",
        "pause": "",
        "resume": "",
        "merge": "term into",
        "hide": "term document",
        "pin": "term type",
        "set": "document title description date authors tags",
        "list": "state filters",
        "ask": "question limit model token_budget filters",
        "search": "query limit filters",
        "show": "name_or_path",
        "status": "",
        "topics": "",
    }
