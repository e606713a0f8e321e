"""New files, however they are written."""

import itertools
import os
import time

import pytest

from openkbd.commit.committer import SMALL_COLLECTION
from tests.harness import note, wait_for, with_hook, write, write_notes
from tests.watch.daemons import (
    catch_up,
    history,
    lines,
    wait_for_outcomes,
    wait_until,
    watch_notes,
    watch_unprivileged,
)


def test_scale_a_large_drop_shares_its_transactions(kb, docs):
    daemon = kb.watch()
    write_notes(docs, 200).rename(kb.raw / "drop")
    wait_for_outcomes(daemon, 200)
    assert history(daemon) == [(f"note-{number:04d}.md", "added") for number in range(200)]
    records = kb.run("log", "--json").json_lines()
    assert 0 < sum(record["type"] == "commit" for record in records) < 50


def write_with_a_pause(kb, daemon, owner=None):
    with (kb.raw / "a.md").open("w") as file:
        if owner is not None:
            os.fchown(file.fileno(), owner, owner)
        print(note(0), file=file, flush=True)
        assert catch_up(kb, daemon) == []
        print("The last line came late.", file=file)
    wait_until(daemon, "a.md", "added")


def test_a_file_that_is_still_open_is_taken_once_it_is_closed(kb):
    write_with_a_pause(kb, kb.watch())
    assert "came late" in kb.page("sources/a")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write another user's file")
def test_so_is_a_file_that_another_user_writes(kb):
    write_with_a_pause(kb, watch_unprivileged(kb), owner=4242)
    assert "came late" in kb.page("sources/a")


def test_a_half_written_version_is_replaced_by_the_whole_one(kb):
    daemon = kb.watch()
    write(kb.raw, {"a.md": note(0)})
    wait_until(daemon, "a.md", "added")
    with (kb.raw / "a.md").open("a") as file:
        file.write("\nThe scanner came back for this line.\n")
    wait_until(daemon, "a.md", "updated")
    assert "came back" in kb.page("sources/a")


def test_a_download_is_taken_only_under_its_final_name(kb, tmp_path):
    # On a busy machine, catching up can take longer than an empty file is waited for.
    patient = "from openkbd.watch import settle; settle.EMPTY_SECONDS *= 100"
    daemon = kb.watch(env=with_hook(tmp_path / "hook", patient))
    write(kb.raw, {"a.md": "", "a.md.part": note(0)})  # as Firefox begins
    assert catch_up(kb, daemon) == []
    (kb.raw / "a.md.part").replace(kb.raw / "a.md")
    wait_until(daemon, "a.md", "added")
    assert catch_up(kb, daemon) == [("a.md", "added")]


def test_a_steady_stream_of_files_starves_none(kb):
    daemon = kb.watch()
    numbers = itertools.count()

    def stream():
        number = next(numbers)
        write(kb.raw, {f"{number}.md": note(number), "restless.md": f"Line {number}."})
        time.sleep(0.03)
        return kb.has("summaries/0") and kb.has("summaries/10")

    wait_for(stream, "early files while later ones keep coming")
    wait_for(lambda: lines(daemon, "restless.md"))


def test_duplicate_work_one_version_has_one_claim_and_one_outcome(kb, slow):
    kb.configure("rescan = 0.05")
    daemon = kb.watch("--jobs", "2", env=slow.env)
    slow.wait_until_started()
    (kb.raw / "slow.pdf").open("a").close()  # an event, but no change
    assert catch_up(kb, daemon, unfinished=1) == []  # and a slow file holds up no later one
    slow.finish()
    wait_until(daemon, "slow.pdf", "added")
    assert catch_up(kb, daemon) == [("slow.pdf", "added")]
    records = kb.run("log", kb.raw / "slow.pdf", "--json").json_lines()
    assert [record["type"] for record in records] == ["queued", "claimed", "outcome"]


def test_duplicate_content_points_at_the_original_and_leaves_the_queue(kb):
    daemon = watch_notes(kb, 1)
    write(kb.raw, {"copy.md": note(0)})
    assert "raw/0.md" in wait_until(daemon, "copy.md", "skipped")["reason"]
    assert kb.states() == {"0.md": "committed", "copy.md": "duplicate"}


def test_file_name_that_is_not_utf8_survives_a_replay_and_is_escaped(kb):
    name = os.fsdecode(b"a\xb7\x1b[2J\n.md")
    write(kb.raw, {name: note(0), f"empty-{name}": b"\0\1\2"})
    daemon = kb.start("watch")
    wait_for(lambda: "added" in daemon.stdout and "failed" in daemon.stdout)
    daemon.stop()
    for catalog in kb.state.glob("catalog.db*"):
        catalog.unlink()
    assert catch_up(kb, kb.watch()) == []
    assert kb.states()[name] == "committed"
    for output in (daemon.stdout, kb.run("status").stdout):
        assert r"a\xb7\x1b[2J\x0a.md" in output


def test_front_matter_of_a_note_is_not_doubled_and_a_broken_one_delays_nothing(kb):
    notes = {"a.md": f"---\ntitle: [open\n---\n{note(0)}", "b.md": f"---\ntags: x\n---\n{note(6)}"}
    write(kb.raw, notes)
    kb.configure("rescan = 0.05")
    daemon = kb.watch()
    assert "front matter" in wait_until(daemon, "a.md", "added")["warnings"][0]
    assert catch_up(kb, daemon) == [("a.md", "added"), ("b.md", "added")]
    assert {name: (kb.raw / name).read_text() for name in notes} == notes
    for page in ("summaries/a", "summaries/b", "concepts/tidal-power"):
        assert kb.page(page).splitlines().count("---") == 2


def test_a_large_index_is_written_although_files_keep_coming(kb):
    kb.run("add", write(kb.raw, {f"{n}.txt": f"Line {n}." for n in range(SMALL_COLLECTION + 1)}))
    daemon = kb.watch()
    numbers = itertools.count()

    def stream():
        number = next(numbers)
        write(kb.raw, {f"late-{number}.md": note(number)})
        time.sleep(0.3)
        return "summaries/late-3" in kb.page("index/documents-002")

    wait_for(stream, "the index")
    daemon.stop()
    kb.assert_sound()
    kb.run("resume")
    kb.assert_sound()
