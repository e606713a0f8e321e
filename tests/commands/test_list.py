"""`list`."""

from tests.harness import by_file, note, write


def test_it_shows_what_a_document_says_about_itself_with_or_without_a_catalog(kb, docs):
    kb.run("add", write(docs, {"a.md": "---\ndate: 2024-03-05\n---\n" + note(0), "b.md": note(1)}))
    for _ in range(2):
        assert [document["date"] for document in kb.json("list")] == ["2024-03-05", None]
        (kb.state / "catalog.db").unlink(missing_ok=True)


def test_a_warning_shows_wherever_its_document_does(kb, docs):
    write(docs, {"a.md": note(0), "b.md": f"{note(1)}\n![Map](map.png)\n"})
    (warning,) = by_file(kb.json("add", docs))["b.md"]["warnings"]
    assert [d["warnings"] for d in kb.json("list")] == [[], [warning]]
    for command in (["list"], ["status"], ["log", "b"]):
        assert warning in kb.run(*command).stdout
    assert f"## Warnings\n\n- {warning}" in kb.page("summaries/b").replace("\\", "")

    (kb.state / "catalog.db").unlink()
    status = kb.json("status")
    assert (status["warned"], status["outdated"]) == (1, 0)
    assert status["warnings"] == [{"path": str(docs / "b.md"), "reason": warning}]


def test_every_file_that_is_left_out_is_listed_with_its_reason(kb, docs):
    reasons = {
        ".draft.md": "hidden",
        "a (conflicted copy).md": "conflicted copy",
        "data.bin": "unsupported",
        "photo.JPG": "ocr_pictures",
        "private": ".openkbdignore",
    }
    write(docs, {name.replace("private", "private/x.md"): note(1) for name in reasons})
    write(docs, {"a.md": note(0), ".openkbdignore": "private/", ".named.md": note(2)})
    kb.run("add", docs, docs / ".named.md")
    skipped = kb.json("list", "--skipped")
    assert [file["path"] for file in skipped] == [str(docs / name) for name in reasons]
    assert all(word in file["reason"] for file, word in zip(skipped, reasons.values(), strict=True))

    (docs / "data.bin").unlink()
    assert "data.bin" not in (text := kb.run("list", "--skipped").stdout)
    assert "photo.JPG" in text
