"""Nothing is paid for twice, or beyond a budget."""

import threading

from tests.harness import (
    note,
    outcomes,
    wait_for,
    without_originals,
    without_warnings,
    write,
    write_notes,
)
from tests.model_server import MODEL, failure


def test_a_move_and_a_rebuild_cost_no_call(kb, docs, model):
    kb.run("add", write_notes(docs, 8), *MODEL)
    calls, pages = len(model.calls), without_originals(kb.pages())
    kb.run("add", docs.rename(docs.with_name("moved")), *MODEL)
    (kb.state / "catalog.db").unlink()
    kb.run("rebuild", *MODEL)
    assert (len(model.calls), without_originals(kb.pages())) == (calls, pages)


def test_a_crash_pays_for_no_finished_call_again(kb, docs, model, new_base):
    release = threading.Event()
    model.respond = lambda call: release.wait(60) and None if "trial 0," in call.prompt else None
    add = kb.start("add", write_notes(docs, 8), *MODEL)
    wait_for(lambda: len([p for p in kb.state.glob("cache/*/*") if not p.suffix]) == 7)
    wait_for(lambda: len(model.digests()) >= 8, "the held call, which the others may overtake")
    add.kill()
    release.set()
    kb.run("resume")
    assert len(model.digests()) == 8 + 1
    (fresh := new_base("fresh")).run("add", docs, *MODEL, "--jobs", 1)
    assert kb.pages() == fresh.pages()


def test_only_an_explicit_none_replaces_a_models_digests(kb, docs, model):
    kb.run("add", write_notes(docs, 8), *MODEL)
    pages = kb.pages()
    kb.run("rebuild")
    report = kb.json("add", write(docs, {"note-0000.md": note(12)}), expect=1)
    assert "--model" in report["documents"][0]["reason"]
    assert without_warnings(kb.pages()) == without_warnings(pages)
    kb.run("rebuild", "--model", "none")
    assert not any(b"The model says" in d or b"In sum" in d for d in kb.pages().values() if d)
    kb.assert_sound()


def test_a_budget_covers_overviews_and_a_dry_run_estimates_it(kb, docs, model):
    plan = kb.json("add", write_notes(docs, 8), *MODEL, "--dry-run")
    assert not model.calls
    three = sum(document["tokens"] for document in plan["documents"][:3])
    report = kb.json("add", docs, *MODEL, "--token-budget", three)
    assert (report["stop_reason"], report["residual"]["queued"]) == ("token_budget", 5)
    assert len(model.calls) == 3
    report = kb.json("resume", "--token-budget", plan["tokens"] - three)
    assert (report["stop_reason"], len(model.calls)) == ("token_budget", 8)
    assert set(outcomes(report).values()) == {"added"}
    assert kb.json("resume")["overviews"]["written"] == report["overviews"]["left"] > 0


def test_the_daemon_outlasts_an_outage_and_writes_overviews_when_quiet(kb, model):
    kb.configure("model_patience = 0\nsettle = 0")
    model.respond = lambda call: failure(503)
    write(kb.raw, {"a.md": note(0), "b.md": note(12)})
    daemon = kb.watch(*MODEL)
    wait_for(lambda: "stays queued" in daemon.stderr)
    model.respond = lambda call: None
    page = "concepts/tidal-power"
    wait_for(lambda: kb.has(page) and "## Overview" in kb.page(page))
    assert {line["outcome"] for line in daemon.stop().json_lines()} == {"added"}


def test_the_daemon_stops_at_its_daily_budget_and_says_so(kb, model):
    plan = kb.json("add", write_notes(kb.raw, 4), *MODEL, "--dry-run")
    two = sum(document["tokens"] for document in plan["documents"][:2])
    kb.watch(*MODEL, "--token-budget", two, "--settle", 0)
    wait_for(lambda: any("midnight" in alert for alert in kb.json("status")["alerts"]))
    assert sorted(kb.states().values()) == ["committed", "committed", "queued", "queued"]
    assert len(model.calls) == 2
