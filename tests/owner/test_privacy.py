"""Other users cannot read a base, git does not take its state, and what was removed stays out."""

import os
import shutil
import stat

import pytest

from tests.harness import OPENKBD, git, note, outcomes, write
from tests.watch.daemons import catch_up


def modes(kb):
    return [
        stat.S_IMODE((kb.root / name).stat().st_mode) for name in ("wiki", ".openkbd", ".openkb")
    ]


def run_with_umask(kb, umask, *arguments):
    command = (OPENKBD, "--kb-dir", kb.root, *arguments)
    return kb.processes.start("sh", "-c", f'umask {umask}; exec "$@"', "sh", *command).wait()


@pytest.mark.parametrize(("umask", "mode"), [("022", 0o700), ("002", 0o700), ("027", 0o750)])
def test_a_new_base_is_closed_to_others_and_a_system_unit_keeps_its_group(kb, docs, umask, mode):
    said = run_with_umask(kb, umask, "add", "--copy", write(docs, {"a.md": note(0)})).stderr
    assert (modes(kb), "closed" in said) == ([mode] * 3, False)
    assert stat.S_IMODE((kb.raw / "a.md").stat().st_mode) == mode & 0o666
    shutil.rmtree(kb.wiki)
    run_with_umask(kb, umask, "rebuild")
    assert modes(kb) == [mode] * 3


def test_a_persons_chmod_stands(kb, docs):
    kb.run("init")
    kb.wiki.chmod(0o755)
    run_with_umask(kb, "022", "add", write(docs, {"a.md": note(0)}))
    (kb.state / "catalog.db").unlink()
    kb.run("rebuild")
    shutil.rmtree(kb.state / "journal")
    kb.run("recover", "--salvage")
    assert modes(kb) == [0o755, 0o700, 0o700]
    assert (kb.wiki / "summaries/a.md").stat().st_mode & stat.S_IROTH


@pytest.mark.parametrize("own_rules", [None, "*.tmp", "!.env\n"])
def test_git_takes_neither_the_state_nor_the_keys(kb, docs, tmp_path, own_rules):
    kb.run("init")
    write(kb.root, {".env": "KEY=secret\n"} | ({".gitignore": own_rules} if own_rules else {}))
    (kb.state / ".gitignore").unlink()
    for _ in range(2):
        kb.run("add", write(docs, {"a.md": note(0)}))
    git(tmp_path, "init")
    git(tmp_path, "add", "-A", "kb")
    taken = git(kb.root, "ls-files").split()
    assert "wiki/summaries/a.md" in taken
    assert not [file for file in taken if file.startswith(".openkbd")]
    assert (".env" in taken) == (own_rules == "!.env\n")
    rules = (kb.root / ".gitignore").read_text()
    assert rules.startswith(own_rules or "#")
    assert rules.count(".env") == 1


def test_what_git_has_taken_already_is_named_until_it_is_untracked(kb):
    kb.run("init")
    git(write(kb.root, {".env": "KEY=secret\n"}), "init")
    git(kb.root, "add", "--force", ".")
    [notice] = kb.json("resume")["notices"]
    assert "`git rm -r --cached .openkbd .env`" in notice
    git(kb.root, "rm", "-rf", "--cached", ".openkbd", ".env")
    assert kb.json("resume")["notices"] == []


@pytest.mark.parametrize("how", ["as it is", "touched", "moved", "copied", "gone for a while"])
def test_a_removed_document_stays_out_of_its_folder_until_it_is_named(kb, docs, how):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}))
    if how == "gone for a while":
        (docs / "a.md").unlink()
        kb.run("add", docs)
    kb.run("remove", "a")
    path = docs / ("z.md" if how in ("moved", "copied") else "a.md")
    if how == "moved":
        (docs / "a.md").rename(path)
    elif how != "as it is":
        path.write_text(note(0))
    for _ in range(2):
        said = kb.run("add", docs).stdout
        assert f"{path.name}: it was removed" in said
        assert os.listdir(kb.wiki / "sources") == ["b.md"]
    assert f"added   docs/{path.name}: it had been removed" in kb.run("add", path).stdout


def test_removed_bytes_that_replace_another_document_take_that_out_and_say_so(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "draft.md": note(1)}))
    kb.run("remove", "draft")
    (docs / "draft.md").replace(docs / "a.md")
    assert "removed docs/a.md: it now has the bytes of a removed" in kb.run("add", docs).stdout
    assert outcomes(kb.json("add", write(docs, {"a.md": note(0)}))) == {"a.md": "added"}


def test_a_salvage_that_cannot_know_of_removals_names_them(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(1)}))
    kb.run("remove", "a")
    shutil.rmtree(kb.state)
    assert (
        "may now come back unless you ignore them: a.md." in kb.run("recover", "--salvage").stdout
    )


def test_an_edit_brings_it_back_and_may_then_be_undone(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0)}))
    write(docs, {"a.md": note(1)})
    kb.run("remove", "a")
    os.utime(docs / "a.md")
    assert outcomes(kb.json("add", docs)) == {"a.md": "skipped"}
    assert outcomes(kb.json("add", write(docs, {"a.md": note(2)}))) == {"a.md": "added"}
    assert outcomes(kb.json("add", write(docs, {"a.md": note(0)}))) == {"a.md": "updated"}


def test_a_file_that_was_only_confirmed_as_gone_is_welcome_back(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0)}))
    (docs / "a.md").unlink()
    kb.run("add", docs)
    kb.run("remove", "--missing")
    assert outcomes(kb.json("add", write(docs, {"a.md": note(0)}))) == {"a.md": "added"}


def test_nor_does_a_copy_and_delete_under_the_daemon_bring_it_back(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0)}))
    kb.run("remove", "a")
    daemon = kb.watch()
    shutil.copy(kb.raw / "a.md", kb.raw / "z.md")
    catch_up(kb, daemon)
    (kb.raw / "a.md").unlink()
    catch_up(kb, daemon)
    assert kb.states()["z.md"] == "removed"
    assert not kb.has("sources/z")


@pytest.mark.parametrize("is_journal_lost", [False, True])
def test_nor_does_a_salvage_with_its_old_digest_put_back(kb, docs, is_journal_lost):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}))
    digest = (kb.state / "digests/a.digest").read_bytes()
    kb.run("remove", "a")
    write(kb.state, {"digests/a.digest": digest})
    if is_journal_lost:
        shutil.rmtree(kb.state / "journal")
    kb.run("recover", "--salvage")
    kb.run("add", write(docs, {"z.md": note(0)}))
    assert kb.states() == {"a.md": "removed", "b.md": "committed", "z.md": "removed"}
    kb.assert_sound()
