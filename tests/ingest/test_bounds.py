import os

import pytest

from tests.harness import note, outcomes, write, write_notes


@pytest.mark.parametrize("jobs", [1, 4])
def test_max_docs_stops_at_a_document_and_counts_the_rest(kb, docs, jobs):
    report = kb.json("add", write_notes(docs, 10), "--max-docs", 3, "--jobs", jobs)

    assert list(outcomes(report)) == ["note-0000.md", "note-0001.md", "note-0002.md"]
    assert (report["stop_reason"], report["residual"]) == ("max_docs", {"queued": 7})
    assert kb.staging() == []
    assert sum(record["type"] == "claimed" for record in kb.run("log", "--json").json_lines()) == 3
    assert kb.json("resume", "--max-docs", 5)["residual"] == {"queued": 2}
    assert kb.json("resume", "--max-docs", 2)["stop_reason"] == "drained"


def test_unchanged_files_are_free_even_when_touched(kb, docs):
    kb.run("add", write_notes(docs, 4))
    os.utime(docs / "note-0001.md", (1, 1))
    write(docs, {"x.md": note(10), "y.md": note(11), "z.md": note(12)})

    report = kb.json("add", docs, "--max-docs", 2)

    assert (report["counts"]["added"], report["counts"]["skipped"]) == (2, 4)
    assert kb.states()["z.md"] == "queued"


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_token_budget_stops_where_the_dry_run_says(kb, docs, jobs):
    # The small document after the large one would fit, but must not jump the queue.
    write(docs, {"a.md": note(1), "b.md": note(1), "c.md": note(2) * 9, "d.md": note(3)})
    budget = 3 * len(note(1)) // 4

    plan = kb.json("add", docs, "--token-budget", budget, "--dry-run")
    report = kb.json("add", docs, "--token-budget", budget, "--jobs", jobs)

    assert [d["action"] for d in plan["documents"]] == ["ingest", "ingest", "queue", "queue"]
    assert plan["tokens"] == plan["documents"][0]["tokens"]  # the duplicate costs nothing
    assert outcomes(report) == {"a.md": "added", "b.md": "skipped"}
    assert (report["stop_reason"], report["residual"]) == ("token_budget", {"queued": 2})
    assert kb.staging() == []
    assert kb.json("resume")["counts"]["added"] == 2
    kb.assert_sound()


def test_every_commit_refers_to_one_provenance_record(kb, docs):
    kb.run("add", write_notes(docs, 3), "--order", "cost", "--max-docs", 2)

    records = kb.run("log", "--json").json_lines()

    (run,) = (record for record in records if record["type"] == "run")
    assert (run["command"], run["options"]["order"], run["options"]["max_docs"]) == (
        "add",
        "cost",
        2,
    )
    assert run["options"]["compiler"].startswith("embedded/")
    assert [r["run"] for r in records if r["type"] == "outcome"] == [run["run"]] * 2
