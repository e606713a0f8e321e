"""Choosing documents in `list` and `search`."""

import datetime

import pytest

import openkbd
from tests.harness import note, write


def noted(number, fields):
    return f"---\n{fields}\n---\n{note(12 * number)}"


def test_each_filter_narrows_the_list_and_the_search(kb, docs, monkeypatch):
    files = {
        "a.md": noted(0, "date: 2021-03-04\nauthor: Åsa Lee\ntags: [sea/north]\nStatus: Final"),
        "old/b.md": noted(1, "date: 2021\nauthor: Bo Ek\nstatus: Finalist\ntopic: Ebb, Flow"),
        "older/c 2019-12-31.txt": note(24),
        "d.md": noted(3, "status: final\ntags: season"),
    }
    kb.run("add", write(docs, files))
    base = openkbd.open(kb.root)
    for filters, expected in [
        ({"since": datetime.date(2021, 3, 4)}, "ab"),
        ({"since": "2021-03-05"}, "b"),
        ({"until": 2019}, "c"),
        ({"since": "March 2021", "until": "2021-03"}, "ab"),
        ({"author": "åsa"}, "a"),
        ({"tag": "#Sea"}, "a"),
        ({"under": docs / "old"}, "b"),
        ({"under": "OLDER/"}, "c"),
        ({"format": ".TXT"}, "c"),
        ({"where": {"Status": "final"}}, "ad"),
        ({"where": {"topic": "flow"}, "author": ["bo", "ek"]}, "b"),
        ({"where": {"status": "final"}, "author": "ek"}, ""),
    ]:
        assert "".join(sorted(d["name"][0] for d in base.list(**filters))) == expected, filters
        pages = [hit["page"] for hit in base.search("tidal", **filters)]
        assert "".join(sorted(page.partition("/")[2][0] for page in pages)) == expected, filters
    for wrong in ({"since": "03/04/2021"}, {"where": "status"}, {"autor": "x"}, {"state": "x"}):
        with pytest.raises(openkbd.UsageError):
            base.list(**wrong)

    monkeypatch.setattr("openkbd.search.ranking.LISTED", 1)  # as in a very large wiki
    for author in ("lee", "ek"):
        assert len(base.search("tidal", limit=1, author=author)) == 1

    (kb.state / "catalog.db").unlink()
    for command in (["list"], ["search", "tidal"]):
        done = kb.run(*command, "--where", "status=final", "--since", "2020", "--json")
        assert done.stdout.count('"title"') == 1
        assert "1 document with no date" in done.stderr


def test_a_date_in_the_name_follows_a_rename(kb, docs):
    write(docs, {"2021-03-04.md": "# Minutes\n\nWe met, and agreed to mend the north quay.\n"})
    kb.run("add", docs)
    (docs / "2021-03-04.md").rename(renamed := docs / "2022-05-06.md")
    assert kb.json("add", docs)["counts"]["moved"] == 1
    expected = {"title": "Minutes (2022-05-06)", "date": "2022-05-06"}.items()
    (listed,) = openkbd.open(kb.root).list(since="2022")
    assert expected <= listed.items()
    assert expected <= kb.json("inspect", renamed).items()
    assert "# Minutes (2022-05-06)" in kb.page(f"summaries/{listed['name']}")
