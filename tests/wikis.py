import shutil
from typing import NamedTuple

import pytest

from tests.harness import Base, Processes, note, write

NOTES = {"a.md": note(0), "b.md": note(6), "c.md": note(1)}
CHANGES = {"a.md": note(12), "d.md": note(7)}


class Wikis(NamedTuple):
    """A base that holds NOTES in raw/, its pages, and its pages once CHANGES are added."""

    root: object
    before: dict
    after: dict


@pytest.fixture(scope="session")
def wikis(tmp_path_factory):
    with Processes(folder := tmp_path_factory.mktemp("wikis")) as processes:
        before, after = Base(folder / "before", processes), Base(folder / "after", processes)
        before.run("add", write(before.raw, NOTES))
        after.run("add", write(after.raw, NOTES | CHANGES))
    return Wikis(before.root, before.pages(), after.pages())


@pytest.fixture
def filled(kb, wikis):
    shutil.copytree(wikis.root, kb.root)
    return kb


@pytest.fixture
def changed(filled):
    """A base whose raw/ holds an edit and a new file, both yet to be added."""
    write(filled.raw, CHANGES)
    return filled
