import os
import signal
from pathlib import Path

import pytest

from tests.harness import SlowFile, note, outcomes, tree, wait_for, write, write_notes


def paths(report):
    return [Path(document["path"]).name for document in report["documents"]]


def index_order(kb):
    lines = kb.page("index").splitlines()
    return [line.split("/")[1].split("]")[0] for line in lines if line.startswith("- [[summaries/")]


@pytest.fixture
def mixed(docs):
    """Documents of many sizes, with a duplicate, a name collision and a broken file."""
    write(docs, {f"n{n:02d}.md": note(n) * (1 + n * 7 % 5) for n in range(12)})
    return write(docs, {"copy.md": note(0), "sub/n03.md": note(40), "broken.pdf": b"%PDF-1.7"})


def flags_for(order, docs):
    if order != "manifest":
        return ["--order", order]
    names = sorted((str(p.relative_to(docs)) for p in docs.rglob("*.*")), reverse=True)
    write(docs.parent, {"order.txt": "\n".join(names)})
    return ["--order", order, "--order-file", docs.parent / "order.txt"]


@pytest.mark.parametrize("order", ["path", "cost", "manifest", "quality"])
def test_an_order_is_that_of_its_dry_run_whatever_the_jobs_and_stops(new_base, mixed, order):
    whole, stopped, flags = new_base("whole"), new_base("stopped"), flags_for(order, mixed)

    plan = whole.json("add", mixed, "--dry-run", *flags)
    assert not whole.root.exists()
    report = whole.json("add", mixed, "--jobs", 4, *flags, expect=1)
    first = stopped.json("add", mixed, "--jobs", 1, "--max-docs", 5, *flags, expect=None)
    rest = stopped.json("resume", "--jobs", 3, expect=None)

    assert plan["order"] == order
    assert paths(plan) == paths(report) == paths(first) + paths(rest)
    assert stopped.pages() == whole.pages()
    stopped.assert_sound()


def test_quality_order_survives_an_interrupt_before_anything_is_placed(new_base, docs, tmp_path):
    slow = SlowFile(write_notes(docs, 8) / "scan.pdf", tmp_path / "tools")
    whole, stopped = new_base("whole"), new_base("stopped")
    running = stopped.start("add", docs, "--order", "quality", "--json", env=slow.env)
    slow.wait_until_started()

    assert running.stop(signal.SIGINT, 130).json()["documents"] == []
    assert stopped.staging() == []
    slow.finish()
    resumed = stopped.json("resume", env=slow.env)

    assert paths(resumed) == paths(whole.json("add", docs, "--order", "quality", env=slow.env))
    assert stopped.pages() == whole.pages()
    assert len(slow.workers()) == 3  # once in each run


def test_completion_order_does_not_wait_for_a_slow_first_file(kb, docs, tmp_path):
    slow = SlowFile(write_notes(docs, 5) / "a-scan.pdf", tmp_path / "tools")
    running = kb.start("add", docs, "--order", "completion", "--jobs", 2, "--json", env=slow.env)
    wait_for(lambda: all(kb.has(f"summaries/note-{n:04d}") for n in range(5)))
    slow.finish()

    assert paths(running.wait().json())[-1] == "a-scan.pdf"


def test_a_manifest_puts_unchanged_documents_in_its_reading_order(kb, new_base, docs):
    write(docs, {f"{name}.md": note(n, "tidal power") for n, name in enumerate("abc")})
    kb.run("add", docs)
    write(docs, {"order.txt": "# reading order\r\nc.md\r\na.md\r\nb.md\r\n".encode("utf-16")})

    report = kb.json("add", docs, "--order-file", docs / "order.txt")

    assert set(outcomes(report).values()) == {"skipped"}
    assert index_order(kb) == ["c", "a", "b"]
    (fresh := new_base("fresh")).run("add", docs, "--order-file", docs / "order.txt")
    assert kb.pages() == fresh.pages()
    kb.assert_sound()


def test_each_fault_of_a_manifest_has_a_line_and_nothing_changes(kb, docs):
    write(docs, {"a.md": note(1), "order.txt": "b.md\n"})

    refused = kb.run("add", docs, "--order-file", docs / "order.txt", expect=2)

    assert refused.stderr.splitlines()[1:] == [
        "  line 1: b.md is not a document in the folder",
        "  not listed: a.md",
    ]
    assert not kb.has("sources/a")


def test_an_edit_keeps_a_documents_rank(kb, docs, tmp_path):
    write(docs, {"a.md": note(1), "b.md": note(2)})
    kb.run("add", docs, *flags_for("manifest", docs))
    kb.run("add", write(docs, {"b.md": note(3), "0.md": note(4)}))

    assert index_order(kb) == ["b", "a", "0"]


def test_quality_order_counts_the_documents_that_are_already_in(kb, new_base, docs):
    kb.run("add", write_notes(docs, 6))
    write_notes(docs, 10)

    plan = kb.json("add", docs, "--order", "quality", "--dry-run")
    report = kb.json("add", docs, "--order", "quality")

    assert paths(plan) == paths(report)
    assert report["counts"]["added"] == 4
    (fresh := new_base("fresh")).run("add", docs, "--order", "quality")
    assert kb.pages() == fresh.pages()


def test_a_dry_run_leaves_a_base_as_it_was(kb, docs):
    kb.run("add", write_notes(docs, 2))
    write_notes(docs, 3)
    before = tree(kb.root)

    shown = kb.run("add", docs, "--order", "quality", "--dry-run").stdout

    assert tree(kb.root) == before
    assert "1 to ingest, 2 unchanged" in shown
    assert "note-0002.md" in shown


@pytest.mark.parametrize(
    "flags",
    [
        ["--order", "manifest"],
        ["--order", "cost", "--order-file", os.devnull],
        ["--order-file", "absent.txt"],
    ],
)
def test_a_misused_order_file_changes_nothing(kb, docs, flags):
    refused = kb.run("add", write_notes(docs, 1), *flags, expect=2)

    assert "order" in refused.stderr or "absent.txt" in refused.stderr
    assert not kb.root.exists()
