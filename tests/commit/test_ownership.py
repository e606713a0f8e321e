"""Only what the journal proves that we wrote is deleted or overwritten, whatever it looks like."""

import os
import shutil
import stat

import pytest

from journal.syscalls import is_open_for_writing
from tests import people
from tests.faults import unchanged
from tests.harness import git, note, without_warnings, write, write_notes
from tests.model_server import MODEL, completion
from tests.samples import png

TOPIC = "concepts/tidal-power"
PAGES = ("summaries/a", "sources/a", TOPIC)
RETRACTED = "for 2 years"
LINE = b"reader: mine\n"


@pytest.fixture
def built(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}))
    return kb


def change(kb, page, how):
    file = kb.wiki / f"{page}.md"
    file.write_bytes(how(file.read_bytes(), LINE))
    return file.read_bytes()


def holding(kb, text):
    return sorted(page for page, data in kb.pages().items() if data and text.encode() in data)


def problems(kb):
    return "\n".join(kb.json("verify", expect=1)["problems"])


@pytest.mark.parametrize("also", [[], [".openkb"]], ids=["state", "all but the wiki"])
def test_a_wiki_without_its_state_is_never_taken_for_an_empty_one(built, docs, also):
    for folder in (".openkbd", *also):
        shutil.rmtree(built.root / folder)
    write(docs, {"c.md": note(1)})
    for command in (["add", docs / "c.md"], ["recover"], ["init"], ["watch", docs], ["status"]):
        with unchanged(built):
            assert "openkbd recover --salvage" in built.run(*command, expect=3).stderr
    assert "openkbd recover --salvage" in problems(built)


@pytest.mark.parametrize("has_originals", [True, False])
def test_salvage_brings_such_a_wiki_back_from_its_pages(kb, docs, has_originals):
    write(
        docs, {"c.md": f"---\ntitle: From its metadata\n---\n{note(9)}![A](a.png)", "a.png": png()}
    )
    kb.run("add", write_notes(docs, 8))
    change(kb, TOPIC, people.note_below)
    before = kb.pages()
    shutil.rmtree(kb.state)
    if not has_originals:
        shutil.rmtree(docs)

    assert kb.json("recover", "--salvage", "--dry-run")["salvaged"] == 9
    assert kb.json("recover", "--salvage")["salvaged"] == 9
    kb.run("resume")
    kb.run("rebuild")
    assert (without_warnings(kb.pages()), kb.rescued()) == (without_warnings(before), [])
    assert set(kb.states().values()) == {"committed" if has_originals else "missing"}
    kb.assert_sound()
    kb.run("remove", "note-0000")
    assert holding(kb, RETRACTED) == []


def test_and_keeps_what_a_model_wrote_without_calling_it(kb, docs, model):
    kb.run("add", write_notes(docs, 8), *MODEL)
    before, calls = kb.pages(), len(model.calls)
    shutil.rmtree(kb.state)
    kb.run("recover", "--salvage")
    kb.run("resume")
    assert (kb.pages().keys(), len(model.calls)) == (before.keys(), calls)
    for page, data in before.items():
        said = {line for line in (data or b"").splitlines() if b"has studied" in line}
        assert said <= set((kb.pages()[page] or b"").splitlines()), page
    assert "In sum: " in kb.page(TOPIC)
    kb.assert_sound()


def test_an_older_state_leaves_the_pages_that_it_never_knew(built, docs, tmp_path):
    shutil.copytree(built.state, tmp_path / "backup")
    built.run("add", write(docs, {"a.md": note(12), "c.md": note(1), "d.md": note(7)}))
    newer = built.pages()
    shutil.rmtree(docs)
    shutil.rmtree(built.state)
    shutil.copytree(tmp_path / "backup", built.state)

    notices = "\n".join(built.json("rebuild")["notices"])
    for page in ("sources/c.md", "summaries/d.md", "concepts/crop-rotation.md"):
        assert built.pages()[page] == newer[page]
        assert page in notices
        assert page in problems(built)
    assert newer["sources/a.md"] in built.rescued()
    built.run("recover", "--salvage")
    assert {d["name"]: d["path"] for d in built.json("list")} == {
        n: f"{docs}/{n}.md" for n in "abcd"
    }
    built.assert_sound()


def test_an_older_wiki_that_is_put_back_is_noticed_by_the_next_command(built, docs, tmp_path):
    shutil.copytree(built.wiki, tmp_path / "older")
    built.run("remove", "a")
    shutil.copytree(tmp_path / "older", built.wiki, dirs_exist_ok=True)
    assert "front page is an old one" in built.run("add", docs).stderr
    assert (holding(built, RETRACTED), built.rescued()) == ([], [])


def test_two_bases_that_share_a_wiki_delete_nothing_of_each_others(built, new_base, tmp_path):
    fresh, other = new_base("fresh"), new_base("other")
    other.run("init")
    shutil.rmtree(other.wiki)
    for base in (fresh, other):
        base.root.mkdir(exist_ok=True)
        base.wiki.symlink_to(built.wiki)
    fresh.run("init", expect=3)

    before = built.pages()
    other.run("add", write(tmp_path / "more", {"a.md": note(1), "z.md": note(7)}))
    other.run("rebuild")
    other.run("remove", "a", "z")
    assert all(data in (*built.pages().values(), *other.rescued()) for data in before.values())
    assert built.pages()["sources/b.md"] == before["sources/b.md"]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("copy", ["{}/keep.md", "notes/old/keep.md", "{}/a.md.orig"])
def test_a_copy_of_a_page_is_a_persons_and_is_named(built, page, copy):
    copy = copy.format(page.partition("/")[0])
    write(built.wiki, {copy: (text := built.page(page))})
    built.run("rebuild")
    assert f"wiki/{copy} has generated text" in built.run("remove", "a").stderr
    assert (built.wiki / copy).read_text() == text
    assert f"wiki/{copy} has generated text" in problems(built)
    write(built.wiki, {copy: people.strip_markers(text.encode(), LINE)})  # as it advises
    built.assert_sound()


def test_a_comment_and_a_mode_outlive_an_update_and_a_second_key_is_rescued(built, docs):
    file = built.wiki / "summaries/a.md"
    text = file.read_text().replace("\ndoc_type: short\n", "\n  # check\ndoc_type: short # why\n")
    file.write_text(text)
    file.chmod(0o600)
    doubled = change(built, TOPIC, people.second_description)

    report = built.json("add", write(docs, {"a.md": note(12)}))
    assert "for 14 years" in file.read_text()
    assert "\n# check\n# why\n---\n" in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (built.rescued(), len(report["notices"])) == ([doubled], 1)
    built.assert_sound()


def test_what_is_written_to_a_page_that_was_replaced_while_open_is_kept(built, docs):
    with (built.wiki / "summaries/a.md").open("a") as still_open:
        if not is_open_for_writing(still_open.name):
            pytest.skip("it needs Linux's leases")
        report = built.json("add", write(docs, {"a.md": note(12)}))
        still_open.write("Written late.\n")
    [kept] = built.rescued()
    assert kept.endswith(b"Written late.\n")
    assert "still open" in report["notices"][0]
    built.assert_sound()


def test_a_note_stays_with_its_document_when_another_has_the_same_file_name(kb, docs):
    kb.run("add", write(docs / "a", {"contract.md": note(0)}))
    change(kb, "summaries/contract", people.note_below)
    kb.run("remove", "contract")
    [other] = kb.json("add", write(docs / "b", {"contract.md": note(1)}))["documents"]
    assert other["name"] != "contract"
    assert kb.page("summaries/contract") == LINE.decode()

    kb.run("add", docs / "a/contract.md")
    assert RETRACTED in kb.page("summaries/contract")
    assert holding(kb, "reader: mine") == ["summaries/contract.md"]


@pytest.mark.parametrize("has_gap", [False, True], ids=["at once", "after a time with no page"])
def test_a_note_follows_a_concept_that_becomes_an_entity(kb, docs, model, has_gap):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}), *MODEL)
    change(kb, TOPIC, people.note_below)
    change(kb, TOPIC, people.key)
    if has_gap:
        kb.run("remove", "a")

    def as_entity(call):
        if not call.is_overview:
            said = call.answer()
            entities = [term | {"type": "product"} for term in said["concepts"]]
            return completion(said | {"concepts": [], "entities": entities})
        return None

    model.respond = as_entity
    said = kb.run("add", write(docs, {f"{n}.md": note(6 * n) for n in (2, 3, 4)}), *MODEL).stderr
    assert "your notes on wiki/concepts/tidal-power.md have followed" in said
    assert holding(kb, "reader: mine") == ["entities/tidal-power.md"]
    assert (kb.page("entities/tidal-power").count("reader: mine"), kb.rescued()) == (2, [])
    kb.assert_sound()


def test_a_note_follows_a_term_that_is_given_another_name(built):
    change(built, TOPIC, people.note_below)
    built.configure('aliases = { "tidal power" = "sea energy" }')
    built.run("rebuild")
    assert holding(built, "reader: mine") == ["concepts/sea-energy.md"]
    built.assert_sound()


@pytest.mark.parametrize("page", ["concepts/mine", "concepts/crop-rotation"])
def test_a_page_that_quotes_the_markers_is_not_cut(built, docs, page):
    text = (
        "Before. A block ends with `<!-- openkbd:end -->`, like so:\n\n"
        "```\n<!-- openkbd:begin -->\nText\n<!-- openkbd:end -->\n```\n\nAfter.\n"
    )
    write(built.wiki, {f"{page}.md": text})
    built.run("add", write(docs, {"c.md": note(1), "d.md": note(7)}))
    built.run("rebuild")
    built.assert_sound()
    built.run("remove", "c")
    assert (built.page(page), built.rescued()) == (text, [])


@pytest.mark.parametrize("is_journal_lost", [False, True])
def test_a_sync_tools_copy_of_a_digest_harms_nothing(built, is_journal_lost):
    before, history = built.pages(), built.run("log").stdout
    shutil.copy(built.state / "digests/a.digest", built.state / "digests/a 2.digest")
    if is_journal_lost:
        shutil.rmtree(built.state / "journal")
    built.run("recover", "--salvage")
    assert built.pages() == before
    assert is_journal_lost or built.run("log").stdout == history
    built.assert_sound()


def test_stray_files_in_the_state_are_never_deleted_or_obeyed(built, docs):
    names = ["staging/a.txt", "staging/own/b", "requests/c.txt", "requests/1-1 2.request"]
    strays = {
        name: f"Mine, in {name}".encode() for name in [*names, "digests/overviews/d.overview"]
    }
    write(built.state, strays)
    built.run("rebuild")
    built.run("add", docs)
    for name, data in strays.items():
        assert data in built.rescued() or (built.state / name).read_bytes() == data
    built.assert_sound()


def test_a_journal_that_is_shortened_under_the_daemon_stops_it(built, docs):
    [segment] = (built.state / "journal").iterdir()
    older = segment.read_bytes()
    daemon = built.watch(docs)
    built.run("add", write(docs, {"c.md": note(1)}))
    segment.write_bytes(older)
    assert "git or a sync tool" in daemon.wait(3).stderr
    assert segment.read_bytes() == older


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(
    "how", [people.double, people.strip_markers, people.second_front_matter, people.conflict]
)
def test_retracted_text_leaves_a_page_whatever_was_done_to_it(built, page, how):
    changed = change(built, page, how)
    notices = built.json("remove", "a")["notices"]
    assert holding(built, RETRACTED) == holding(built, "<<<<<<<") == []
    is_unprovable = how in (people.strip_markers, people.conflict)
    assert (built.rescued(), len(notices)) == (([changed], 1) if is_unprovable else ([], 0))
    assert bool(holding(built, "reader: mine")) == (how is people.second_front_matter)
    built.assert_sound()


def test_a_real_merge_conflict_is_found_and_rebuild_mends_it(built, docs):
    git(built.wiki, "init", "-b", "main")
    for branch, number in (("main", 0), ("theirs", 12), ("ours", 18)):
        git(built.wiki, "checkout", "-B", branch, *["main"] * bool(number))
        built.run("add", write(docs, {"a.md": note(number)}))
        git(built.wiki, "add", "-A")
        git(built.wiki, "commit", "-m", branch)
    git(built.wiki, "merge", "theirs", check=False)
    shutil.rmtree(built.wiki / ".git")
    assert all(f"wiki/{page}.md" in problems(built) for page in PAGES)
    built.run("rebuild")
    assert holding(built, "=======") == holding(built, "for 14 years") == []
    built.assert_sound()


def test_a_conflict_between_a_persons_own_notes_is_left_to_them(built):
    conflict = "<<<<<<< HEAD\nYes.\n=======\nNo.\n>>>>>>> other\n"
    write(built.wiki, {f"{TOPIC}.md": built.page(TOPIC) + conflict})
    built.run("rebuild")
    assert built.page(TOPIC).endswith(conflict)
    assert "conflict markers in your own text" in problems(built)


def test_a_formatters_blank_lines_are_no_edit(built, docs):
    for page in (*PAGES, "index"):
        change(built, page, people.reformat)
    built.assert_sound()
    report = built.json("add", write(docs, {"a.md": note(12)}))
    assert (report["notices"], built.rescued(), holding(built, RETRACTED)) == ([], [], [])


@pytest.mark.parametrize("name", ["mine.md", "tidal-power.md", "../log.md", "../index.md"])
@pytest.mark.parametrize("make", [lambda path: path.symlink_to("/"), os.mkfifo, os.mkdir])
def test_something_else_in_a_pages_place_stops_nothing(built, docs, name, make):
    (path := built.wiki / "concepts" / name).unlink(missing_ok=True)
    make(path)
    kind = stat.S_IFMT(path.lstat().st_mode)
    built.configure("min_sources = 1")
    said = built.run("add", write(docs, {"c.md": note(12)})).stderr + built.run("rebuild").stderr
    assert built.has("summaries/c")
    assert stat.S_IFMT(path.lstat().st_mode) == kind
    assert (f"{path.name} cannot be kept current" in said) == (name != "mine.md")
    found = built.json("verify", expect=None)["problems"]
    assert bool(found) == (name in ("tidal-power.md", "../index.md"))
    assert all(path.name in problem for problem in found)
