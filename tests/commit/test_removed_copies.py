"""A removed duplicate stays out, but says nothing against other copies."""

import os

from tests.harness import note, write


def test_a_removed_duplicate_is_told_from_a_new_copy_by_its_time(kb, docs):
    os.utime(write(docs, {"a.md": note(0), "b.md": note(0)}) / "b.md", (1e9, 1e9))
    kb.run("add", docs)
    kb.run("remove", docs / "b.md")
    (docs / "b.md").rename(docs / "c.md")
    kb.run("add", docs)
    assert kb.states() == {"a.md": "committed", "c.md": "removed"}

    (docs / "c.md").unlink()
    kb.run("add", write(docs, {"d.md": note(0)}))
    assert kb.states()["d.md"] == "duplicate"
