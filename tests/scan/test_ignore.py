"""Ignore files work as in git, and apply to what is in the wiki already."""

import os
from random import Random

import pytest

from openkbd.kb.layout import Layout
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop
from tests import people
from tests.harness import git, note, outcomes, wait_for, write
from tests.samples import png
from tests.watch.daemons import alerts, catch_up, wait_until

IGNORE = ".openkbdignore"
PIECES = ("a", "b", "ab", "*", "**", "a*", "?", "[ab]", "[!a]*", "*.md", "a.md", "b.md")


def found_in(folder, tmp_path):
    listing = FolderScan(Layout(tmp_path / "kb"), Stop())
    listing.add_folder(bytes(folder))
    return sorted(os.path.relpath(os.fsdecode(path), folder) for path in listing.files)


@pytest.mark.parametrize("seed", range(4))
def test_any_patterns_leave_the_files_that_git_would(docs, tmp_path, seed):
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/ab/", "a/b/a/"]
    write(docs, {folder + name: "x" for folder in folders for name in ("a.md", "b.md", "ab.txt")})
    git(docs, "init")
    random = Random(seed)

    def pattern():
        path = "/".join(random.choices(PIECES, k=random.choice([1, 1, 2, 3])))
        return random.choice(["", "", "/", "!", "!/"]) + path + random.choice(["", "", "/", " "])

    for _ in range(60):
        rules = {f + IGNORE: "\n".join(pattern() for _ in range(3)) for f in ("", "a/", "a/b/")}
        write(docs, rules)
        start = docs / random.choice(folders)
        left = git(start, "ls-files", "--others", f"--exclude-per-directory={IGNORE}").split()
        assert found_in(start, tmp_path) == sorted(f for f in left if IGNORE not in f), (
            start,
            rules,
        )


@pytest.mark.parametrize("name", ["caf\u00e9.md", "cafe\u0301.md"])
@pytest.mark.parametrize("pattern", ["caf\u00e9*", "cafe\u0301*"])
def test_a_pattern_matches_however_its_accents_are_composed(docs, tmp_path, pattern, name):
    write(docs, {IGNORE: f"\ufeff{pattern}\r\n", name: "x", "tea.md": "x"})
    assert found_in(docs, tmp_path) == ["tea.md"]


@pytest.mark.parametrize("where", ["docs", "kb", "."])
def test_a_rule_holds_however_the_way_to_a_file_is_named(kb, docs, tmp_path, where):
    files = ["2024/salary.md", "2024/plan.md", "private/sub/diary.md", "salary.md"]
    write(docs, {file: note(number) for number, file in enumerate(files)})
    (docs / "salary link").symlink_to(write(tmp_path / "elsewhere", {"bonus.md": note(9)}))
    write(tmp_path / where, {IGNORE: "*salary*\nprivate/\n"})
    kb.run("add", docs / "2024")
    kb.run("add", docs / "private/sub", docs / "private/sub/diary.md")
    said = kb.run("add", *sorted(docs.glob("[!.]*"))).stdout
    assert "private: an .openkbdignore file excludes it" in said
    assert kb.states() == {"plan.md": "committed"}


def test_the_bases_own_list_of_exceptions_starts_from_the_added_folder(kb, docs):
    write(kb.root, {IGNORE: "/*\n!/papers\n"})
    kb.run("add", write(docs, {"papers/a.md": note(0), "other/b.md": note(1)}))
    assert kb.states() == {"a.md": "committed"}
    kb.assert_sound()


@pytest.mark.parametrize("command", ["add", "rebuild"])
def test_a_new_rule_takes_documents_out_and_they_return_without_it(kb, docs, command):
    write(docs, {"a.md": note(0), "old/b.md": note(6), "old/twin.md": note(6)})
    kb.run("add", docs)
    write(
        kb.wiki, {"summaries/b.md": people.note_below(kb.page("summaries/b").encode(), b"Mine.\n")}
    )
    before = kb.pages()

    write(docs, {IGNORE: "old/\n"})
    assert "old/b.md is in the wiki, though" in kb.run("verify", expect=1).stdout
    report = kb.json(command, *[docs] * (command == "add"))
    assert (outcomes(report)["b.md"], kb.states()) == ("removed", {"a.md": "committed"})
    assert "took 1 out of the wiki" in report["notices"][0]
    assert (kb.page("summaries/b"), kb.rescued()) == ("Mine.\n", [])
    kb.assert_sound()

    (docs / IGNORE).unlink()
    kb.run("add", docs)
    assert kb.pages().keys() == before.keys()
    assert "Mine." in kb.page("summaries/b")
    kb.assert_sound()


def test_text_whose_original_is_gone_is_rescued_first(kb, docs):
    kb.run("add", write(docs, {"old/b.md": note(6) + "![A](a.png)", "old/a.png": png()}))
    (docs / "old/b.md").unlink()
    kb.run("add", docs)
    said = kb.run("add", write(docs, {IGNORE: "old/\n"})).stderr
    assert "the last copy of wiki/sources/b.md was saved" in said
    assert not kb.has("sources/b")
    assert png() in kb.rescued()
    assert any(note(6).encode() in data for data in kb.rescued())


def test_a_rule_stops_what_is_queued_and_a_removal_outlasts_it(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}), "--max-docs", 1)
    kb.run("remove", "a")
    write(docs, {IGNORE: "*.md\n"})
    assert outcomes(kb.json("resume")) == {"b.md": "skipped"}
    kb.run("add", docs)
    (docs / IGNORE).unlink()
    kb.run("add", docs)
    assert kb.states() == {"a.md": "removed", "b.md": "committed"}


@pytest.mark.parametrize("where", ["docs/sub", "docs", "kb", "."])
def test_the_daemon_follows_a_rule_wherever_it_is(kb, docs, tmp_path, where):
    daemon = kb.watch(write(docs, {"sub/b.md": note(6)}))
    wait_until(daemon, "b.md", "added")
    write(tmp_path / where, {IGNORE: "b.md\n"})
    wait_until(daemon, "b.md", "removed")
    (tmp_path / where / IGNORE).unlink()
    wait_until(daemon, "b.md", "added", times=2)


def test_a_typo_holds_its_own_folder_and_nothing_else(kb, docs):
    kb.run("add", write(docs, {"sub/a.md": note(0)}))
    write(
        docs, {f"sub/{IGNORE}": "x\n*[work-in-progress]*\n", "sub/b.md": note(1), "c.md": note(2)}
    )
    assert "line 2 is no pattern" in kb.run("add", docs, expect=1).stdout
    assert "line 2 is no pattern" in kb.run("add", docs / "sub/b.md", expect=1).stdout
    assert "line 2 is no pattern" in kb.run("verify", expect=1).stdout
    daemon = kb.watch(docs)
    wait_for(lambda: "line 2 is no pattern" in alerts(kb))
    assert catch_up(kb, daemon, docs) == []
    assert (kb.states()["a.md"], kb.has("sources/b")) == ("committed", False)
    write(docs, {f"sub/{IGNORE}": "*\\[work-in-progress]*\n"})
    wait_until(daemon, "b.md", "added")
    wait_for(lambda: not alerts(kb))


def test_the_bases_rules_start_from_the_outermost_folder_that_was_added(kb, docs):
    files = ["secret.md", "hr/pay/a.md", "hr/secret.md", "late.md"]
    write(kb.root, {IGNORE: "/secret.md\nhr/pay/\n"})
    kb.run("add", write(docs, {file: note(number) for number, file in enumerate(files)}))
    kb.run("add", *docs.iterdir(), docs / "hr/pay")
    assert [d["path"] for d in kb.json("list")] == [str(docs / file) for file in files[2:]]
    write(kb.root, {IGNORE: "/late.md\n"})
    assert "late.md is in the wiki, though" in kb.run("verify", expect=1).stdout


@pytest.mark.parametrize("command", ["add", "rebuild"])
def test_an_ignored_picture_is_left_out_of_the_note_that_shows_it(kb, docs, command):
    kb.run("add", write(docs, {"a.md": note(0) + "![A](private/a.png)", "private/a.png": png()}))
    write(docs, {IGNORE: "private/\n"})
    assert "sources/a.md shows a picture, though" in kb.run("verify", expect=1).stdout
    assert "private/a.png was left out" in kb.run(command, *[docs] * (command == "add")).stdout
    assert png() not in (*kb.pages().values(), *kb.rescued())
    kb.assert_sound()
    (docs / IGNORE).unlink()
    kb.run("add", docs)
    assert png() in kb.pages().values()


@pytest.mark.parametrize("is_watched", [False, True])
def test_a_file_that_is_moved_to_an_ignored_folder_leaves_the_wiki(kb, docs, is_watched):
    kb.run("add", write(docs, {IGNORE: "private/\n", "a.md": note(0), "private/x/b.md": note(1)}))
    daemon = kb.watch(docs) if is_watched else None
    (docs / "a.md").rename(docs / "private/x/a.md")
    wait_until(daemon, "a.md", "removed") if daemon else kb.run("add", docs)
    assert (kb.states(), kb.has("sources/a"), kb.rescued()) == ({}, False, [])
