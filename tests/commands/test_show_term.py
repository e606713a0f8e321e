"""A term's page, and `show TERM`."""

import shutil

import openkbd
from openkbd.catalog.term_index import SHOWN_SOURCES
from tests.harness import note, without_warnings, write


def passing(number):
    return f"# Walk {number}\n\n```\ntidal power\n```\n\nWe passed it, as tidal power hummed.\n"


def test_a_page_leads_with_those_about_it_and_show_lists_every_mention(kb, docs):
    defining = (
        "# Mills\n\nTidal power is a form of energy that comes from the tides. "
        "We use tidal power, since tidal power is cheap.\n"
    )
    files = {"a-mills.md": defining, "z-study.md": f"---\ndate: 2021-03-04\n---\n{note(0)}"}
    files |= {f"walk-{n:02d}.md": passing(n) for n in range(SHOWN_SOURCES + 1)}
    files |= {"crops.md": note(1), "fields.md": note(7)}
    kb.run("add", write(docs, files))

    page = kb.page("concepts/tidal-power")
    assert "# Tidal power\n\n> Tidal power is a form of energy" in page
    assert "Documents\n\n**[[summaries/z-study|Notes on tidal power (2021-03-04)]]**" in page
    assert "Also mentioned in:\n\n- [[summaries/walk-00|Walk 0]]" in page
    assert "3 more documents mention it." in page
    assert "# Crop rotation\n\n## Related Documents" in kb.page("concepts/crop-rotation")

    shown = kb.json("show", "Tidal Powers")
    expected = {"kind": "concept", "page": "concepts/tidal-power.md", "title": "Tidal power"}
    assert (expected | {"aliases": []}).items() <= shown.items()
    assert shown["mentions"] == ["z-study", "a-mills", *(f"walk-{n:02d}" for n in range(13))]
    assert openkbd.open(kb.root).show("concepts/tidal-power.md") == shown
    assert "did you mean tidal power?" in kb.run("show", "tidal powr", expect=1).stderr

    before = kb.pages()
    shutil.rmtree(kb.state)
    docs.rename(docs.with_name("away"))
    kb.run("recover", "--salvage")
    assert without_warnings(kb.pages()) == without_warnings(before)


def test_notes_and_links_follow_an_abbreviation_to_its_long_form(kb, docs):
    files = {
        f"s{n}.md": f"# Weir {n}\n\nThe TSG rose by {n}, so the TSG is high.\n" for n in (1, 2)
    }
    files |= {f"l{n}.md": note(n, "tidal stream gauge") for n in (1, 2, 3)}
    (base := openkbd.open(kb.root, create=True)).add(write(docs, files))
    write(kb.wiki, {"entities/tsg.md": f"{kb.page('entities/tsg')}\nMy own remark.\n"})
    write(kb.wiki, {"notes/mine.md": "See [[entities/tsg]].\n"})

    base.add(
        write(docs, {"both.md": "# Dykes\n\nThe tidal stream gauge (TSG) rose. The TSG fell.\n"})
    )
    assert not kb.has("entities/tsg")
    assert "My own remark." in kb.page("concepts/tidal-stream-gauge")
    assert "Also called TSG." in kb.page("concepts/tidal-stream-gauge")
    assert "[[concepts/tidal-stream-gauge|TSG]]" in kb.page("summaries/s1")
    shown = base.show("entities/tsg")
    assert shown == base.show("TSG") == base.show("tidal stream gauge")
    assert sorted(shown["mentions"]) == ["both", "l1", "l2", "l3", "s1", "s2"]
    kb.assert_sound()


def test_a_near_copy_is_not_listed_as_a_further_source(kb, docs):
    plan = f"{note(0)}\n```\n{' '.join(map(str, range(400)))}\n```\n"
    files = {"plan-v1.md": plan, "plan-v2.md": f"{plan}\nDone.\n", "study.md": note(6)}
    openkbd.open(kb.root, create=True).add(write(docs, files | {"walk.md": passing(1)}))
    page = kb.page("concepts/tidal-power")
    assert "Also mentioned in:\n\n- [[summaries/walk|Walk 1]]\n<!--" in page
    assert "plan-v1" not in page
