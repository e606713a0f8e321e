"""`merge`, `hide`, `pin` and `set`, and editing corrections.toml by hand."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import openkbd
from openkbd.commands.read import read_page
from openkbd.kb.layout import Layout
from tests import forked
from tests.harness import note, wait_for, write

TITLE = "Mills [[of]] <b>Brittany</b>"
TEXTS = {
    "mill.md": note(0, "tidal power", "Harbour Institute") + "\nSee [the weir](weir.md).\n",
    "weir.md": note(1, "tidal power", "Harbour Institute"),
    "barrage.md": note(2, "wave energy", "Moorland Council"),
    "lagoon.md": note(3, "wave energy", "Moorland Council") + "\nIt lies behind the sluice gate.\n",
    "farm.md": note(4, "crop rotation", "Estuary Foundation"),
    "field.md": note(5, "crop rotation", "Estuary Foundation"),
}


@pytest.fixture
def run(kb):
    """Fill the base. Return a function that runs a command, and gives its JSON or its error."""

    def run(*arguments, expect=0):
        code, stdout, stderr = forked.run("--kb-dir", kb.root, *arguments, "--json")
        assert code == expect, stdout + stderr
        return json.loads(stdout) if stdout else stderr

    forked.preload()
    run("add", write(kb.raw, TEXTS))
    return run


def edit(kb, text):
    write(kb.root, {"corrections.toml": text})


def entries(kb):
    return (kb.root / "corrections.toml").read_text()


def changed(before, kb):
    after = kb.pages()
    return {page for page in {*before, *after} if before.get(page) != after.get(page)}


def test_what_is_set_shows_everywhere_until_its_entry_goes(kb, run):
    before = kb.pages()
    run("set", kb.raw / "weir.md", "--title", TITLE, "--date", "4 March 1999", "--tag", "#sea")
    done = run("set", "weir", "--author", "Ann Lee", "--description", "On old mills.")

    assert (done["name"], done["page"], done["notices"]) == ("weir", "summaries/weir.md", [])
    wanted = {"title": TITLE, "date": "1999-03-04", "authors": ["Ann Lee"], "tags": ["sea"]}
    (listed,) = run("list", "--until", "1999", "--author", "lee", "--tag", "sea")
    assert wanted.items() <= listed.items()
    assert (wanted | {"description": "On old mills."}).items() <= run("show", "weir").items()
    assert [hit["page"] for hit in run("search", "brittany", "--tag", "sea")] == ["sources/weir.md"]
    assert "# Mills \\[\\[of\\]\\] &lt;b>Brittany" in kb.page("summaries/weir")
    assert "(Notes on" not in kb.page("summaries/weir")
    assert "On old mills." in kb.page("index")
    for page in ("summaries/mill", "concepts/tidal-power"):
        assert "[[summaries/weir|Mills ((of)) ‹b›Brittany" in kb.page(page)
    assert not any("crop" in page or "farm" in page for page in changed(before, kb))
    kb.assert_sound()

    edit(kb, "".join(line for line in entries(kb).splitlines(True) if "weir" not in line))
    assert "`openkbd resume` applies that" in run("status")["alerts"][0]
    run("resume")
    assert kb.pages() == before


def test_what_is_set_stays_with_its_document(kb, run):
    run("set", "weir", "--title", "Minutes", "--date", "2021")
    (kb.raw / "weir.md").rename(kb.raw / "2021-05-06 dam.md")
    run("add", kb.raw)
    write(kb.raw, {"2021-05-06 dam.md": note(7)})
    run("add", kb.raw)
    assert {"title": "Minutes", "date": "2021"}.items() <= run("show", "weir").items()

    run("remove", "weir")
    report = run("add", write(kb.raw / "other", {"weir.md": note(8)}))
    assert run("show", kb.raw / "other/weir.md")["title"].startswith("Notes on")
    assert 'no document has the name "weir", of [set] in corrections.toml' in report["notices"][0]
    run("add", kb.raw / "2021-05-06 dam.md")
    assert run("show", kb.raw / "2021-05-06 dam.md")["title"] == "Minutes"


def test_a_merge_takes_notes_and_links_along_until_its_entry_goes(kb, run):
    before = kb.pages()
    write(kb.wiki, {"concepts/wave-energy.md": kb.page("concepts/wave-energy") + "\nMy remark.\n"})
    write(kb.wiki, {"notes/mine.md": "See [[concepts/wave-energy]].\n"})

    done = run("merge", "Wave Energies", "concepts/tidal-power")
    assert done["page"] == "concepts/tidal-power.md"
    shown = run("show", "concepts/wave-energy")
    assert (shown["title"], shown["aliases"]) == ("Tidal power", ["wave energy"])
    assert sorted(shown["mentions"]) == ["barrage", "lagoon", "mill", "weir"]
    assert not kb.has("concepts/wave-energy")
    assert "My remark." in kb.page("concepts/tidal-power")
    assert "[[concepts/tidal-power|" in kb.page("summaries/lagoon")
    linked = read_page(Layout(kb.root), "concepts/wave-energy", 1, size=9000, most_backlinks=20)
    assert linked.page == "concepts/tidal-power.md"
    assert "notes/mine" in str(linked.backlinks)
    assert not any("crop" in page or "farm" in page for page in changed(before, kb))
    # The page that is merged into stays where it is, though it has fewer documents.
    done = run("merge", "tidal power", "Estuary Foundation")
    assert done["page"] == "entities/estuary-foundation.md"
    kb.assert_sound()

    (kb.root / "corrections.toml").unlink()
    run("resume")
    assert changed(before, kb) == {"notes/mine.md", "entities/estuary-foundation.md"}
    assert "My remark." in kb.page("entities/estuary-foundation")


def test_hides_and_pins_outlast_edits_moves_and_the_catalog(kb, run):
    assert run("hide", "crop rotations")["page"] is None
    assert run("hide", "tidal power", "--in", kb.raw / "weir.md")["page"] is not None
    assert run("pin", "sluice gate", "--type", "Place")["page"] == "entities/sluice-gate.md"
    assert run("pin", "lies behind")["page"] == "concepts/lies-behind.md"
    run("set", "lagoon", "--title", "The lagoon")
    assert "It lies behind the sluice gate." in kb.page("concepts/lies-behind")
    kb.assert_sound()

    (kb.raw / "weir.md").rename(kb.raw / "dam.md")
    run("add", write(kb.raw, {"farm.md": TEXTS["farm.md"] + "\nIt has two sluice gates.\n"}))
    assert "concepts/crop-rotation" not in str(kb.pages())
    assert "summaries/weir" not in kb.page("concepts/tidal-power")
    assert "more document" not in kb.page("concepts/tidal-power")
    assert "concepts/tidal-power" not in kb.page("summaries/weir")
    before = kb.pages()
    (kb.state / "catalog.db").unlink()
    assert run("show", "tidal power")["mentions"] == ["mill"]
    assert sorted(run("show", "sluice gate")["mentions"]) == ["farm", "lagoon"]
    assert run("rebuild")["notices"] == []
    assert kb.pages() == before


def test_a_later_command_wins_over_any_name_of_the_term_and_over_the_settings(kb, run):
    kb.configure('blocked_terms = ["crop rotation"]\naliases = { "tidal power" = "wave energy" }')
    text = "The Bureau of Tidal Research (BTR) measures tides. The BTR has {} boats.\n"
    run("add", write(kb.raw, {f"{n}.md": f"# Boats {n}\n\n{text.format(n)}" for n in (7, 8)}))
    assert run("pin", "crop rotation")["page"] == "concepts/crop-rotation.md"
    assert run("merge", "wave energy", "tidal power")["page"] == "concepts/tidal-power.md"
    assert run("hide", "wave energy")["page"] is None
    assert run("pin", "tidal power")["page"] == "concepts/tidal-power.md"
    assert run("hide", "BTR")["page"] is None
    assert not kb.has("entities/bureau-of-tidal-research")
    assert run("merge", "Bureau of Tidal Research", "Harbour Institute")["page"] is not None
    assert sorted(run("show", "BTR")["mentions"]) == ["7", "8", "mill", "weir"]
    kb.assert_sound()


def test_an_unknown_name_or_a_broken_file_changes_nothing(kb, run):
    before = kb.pages()
    for *arguments, advice in (
        ("merge", "tidal powre", "wave energy", 'did you mean "tidal power"'),
        ("merge", "tidal power", "wave enrgy", 'did you mean "wave energy"'),
        ("hide", "tidal power", "--in", "wier", 'did you mean "weir"'),
        ("pin", "tidal power", "--type", "persn", "choose one of concept, person"),
        ("pin", "moon\udce9 base", "no document has the term"),
        ("set", "lagon", "--title", "A", 'did you mean "lagoon"'),
        ("set", "lagoon", "--date", "soon", "no clear date"),
        ("set", "lagoon", "give a title"),
    ):
        assert advice in run(*arguments, expect=2)
    assert not (kb.root / "corrections.toml").exists()
    assert kb.pages() == before

    run("set", "weir", "--title", "Dams")
    before = kb.pages()
    edit(kb, broken := entries(kb).replace('"Dams"', "Dams"))
    for arguments in (["hide", "tidal power"], ["rebuild"]):
        assert "corrections.toml is not valid TOML" in run(*arguments, expect=2)
    assert "the corrections stay as they were" in run("add", kb.raw)["notices"][0]
    assert "line 4" in run("status")["alerts"][0]
    shutil.rmtree(kb.state / "journal")
    run("recover", "--salvage")
    assert (kb.pages(), entries(kb)) == (before, broken)


def test_the_daemon_serves_commands_at_once_and_follows_edits(kb, run):
    before, daemon, base = kb.pages(), kb.watch(), openkbd.open(kb.root)
    with ThreadPoolExecutor(3) as threads:
        done = [
            threads.submit(base.set, "weir", date=1999, authors=["Ann Lee"]),
            threads.submit(base.merge, "wave energy", "tidal power"),
            threads.submit(base.hide, "crop rotation"),
        ]
    pages = ["summaries/weir.md", "concepts/tidal-power.md", None]
    assert [each.result()["page"] for each in done] == pages
    assert entries(kb).count("\n[") == 3
    assert base.show("weir")["date"] == "1999"
    assert not kb.has("concepts/crop-rotation")
    corrected = kb.pages()

    edit(kb, "[hide\n")
    wait_for(lambda: "the corrections stay as they were" in daemon.stderr)
    assert kb.pages() == corrected
    edit(kb, '[hide]\n"tidal powre" = true\n')
    wait_for(lambda: 'did you mean "tidal power"' in daemon.stderr)
    assert kb.pages() == before

    kb.configure("min_sources = none")
    daemon.popen.send_signal(signal.SIGHUP)
    wait_for(lambda: "the settings stay as they were" in daemon.stderr)
    wait_for(lambda: daemon.stderr.count('did you mean "tidal power"') == 2)
    kb.configure('blocked_terms = ["wave energy"]')
    daemon.popen.send_signal(signal.SIGHUP)
    wait_for(lambda: not kb.has("concepts/wave-energy"))
    daemon.stop()


def test_a_salvage_takes_nothing_that_was_set_for_the_documents_own(kb, run):
    before = kb.page("summaries/weir")
    run("set", "weir", "--title", "Dams", "--description", "Mine.", "--date", "1999", "--tag", "a")
    corrected = kb.page("summaries/weir")
    shutil.rmtree(kb.state)
    run("recover", "--salvage")
    assert kb.page("summaries/weir") == corrected
    (kb.root / "corrections.toml").unlink()
    run("recover")
    assert kb.page("summaries/weir") == before
