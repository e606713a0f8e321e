"""Search finds words as people type them."""

import pytest

from tests.harness import Base, Processes, write, write_notes
from tests.samples import text_pdf
from tests.search.searching import found

GERMAN = "Wir haben das mit der Firma besprochen, und sie ist damit einverstanden. "
DOCUMENTS = {
    "taxes/2021/BoilerReceipt_07.md": "# Heating\n\nIt was paid in cash on the spot.\n",
    "essay.md": "---\nauthor: Ida Quill\ntags: [seafaring]\n---\n# Knots\n\nThe bowline is one.\n",
    "post.md": "# Post\n\nThe e-mail from Jens Müller said that the nonstop ferry cost 1,920.00.\n",
    "brief.md": f"# Brief\n\n{GERMAN}Die Rechnung der Haftpflichtversicherung beträgt 1.284,50.\n",
    "vertrag.md": f"# Vertrag\n\n{GERMAN}Die Kündigungsfrist ist für alle gleich.\n",
    "lettre.md": "# Lettre\n\nNous avons vu les chevaux dans la cour, et ils sont à vous.\n",
    "fields.md": "# Fields\n\nThe corn is ripe, and that is the end of it.\n",
    "tides.md": "# 潮汐发电\n\n潮汐发电站利用海水涨落的能量来发电。\n",
    "marked.md": "# Marked\n\n## Old *rules*\n\n> [!note] Read ==this== [[essay|knot]] rule ^ab1\n",
    "book.pdf": text_pdf(["The first page is about gulls.", "The second page is about puffins."]),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Processes(folder := tmp_path_factory.mktemp("typed")) as processes:
        base = Base(folder / "kb", processes)
        base.run("add", write(base.raw, DOCUMENTS))
        yield base


@pytest.mark.parametrize(
    ("query", "name"),
    [
        *((query, "boilerreceipt_07") for query in ("taxes 2021", "boiler receipt", "heating")),
        *((query, "essay") for query in ("quill", "seafaring")),
        *((query, "post") for query in ("email", "e-mail", "non-stop", "Mueller", "muller")),
        *((query, "post") for query in ("1920", "1,920.00", "1920.00")),
        *((query, "brief") for query in ("Rechnungen", "Versicherung", "1284,50", "1.284,50")),
        ("Kündig*", "vertrag"),
        ("kuendig*", "vertrag"),
        ("cheval", "lettre"),
        ("潮汐发电站是怎么发电的？", "tides"),
    ],
)
def test_a_document_is_found(library, query, name):
    assert [page.partition("/")[2].lower() for page in found(library, query)] == [f"{name}.md"]


@pytest.mark.parametrize("query", ["corner", "192", "284,5", "raw"])
def test_a_looser_match_is_none(library, query):
    assert found(library, query) == []


def test_a_note_too_short_to_tell_is_read_in_the_language_of_the_rest(kb):
    notes = {"brief.md": GERMAN, "zettel.txt": "Häuser: Rechnung, Kündigungsfrist\n"}
    kb.run("add", write(kb.raw, notes))
    for query in ("Haus", "Frist", "die Rechnung"):
        assert found(kb, query) == ["sources/zettel.md"], query


def test_a_hit_knows_its_place_and_shows_no_markup(library):
    (hit,) = library.json("search", "puffins")
    assert (hit["path"], hit["page_number"]) == (str(library.raw / "book.pdf"), 2)
    (hit,) = library.json("search", "knot rule")
    assert (hit["heading"], hit["snippet"]) == ("Old rules", "Old rules Read this knot rule")


def test_a_near_spelling_is_offered_on_stderr(library):
    run = library.run("search", "bowlnie", "knots", "--json")
    assert (run.json(), run.stderr) == ([], "Did you mean: bowline knots\n")
    assert "mean" not in library.run("search", "xylophone").stderr


def test_no_spelling_comes_from_a_removed_document(kb):
    kb.run("add", write_notes(write(kb.raw, {"essay.md": DOCUMENTS["essay.md"]}), 1))
    assert "bowline" in kb.run("search", "bowlnie").stderr
    kb.run("remove", "essay")
    assert "bowline" not in kb.run("search", "bowlnie").stderr
