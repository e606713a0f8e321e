"""`list`."""

from tests.harness import note, write


def test_it_shows_what_a_document_says_about_itself_with_or_without_a_catalog(kb, docs):
    kb.run("add", write(docs, {"a.md": "---\ndate: 2024-03-05\n---\n" + note(0), "b.md": note(1)}))
    for _ in range(2):
        assert [document["date"] for document in kb.json("list")] == ["2024-03-05", None]
        (kb.state / "catalog.db").unlink(missing_ok=True)
