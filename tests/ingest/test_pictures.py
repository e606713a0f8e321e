"""A document's pictures are found anywhere in the added folder, and nowhere else."""

import os
import re

import pytest

from openkbd.prepare import picture_index
from tests import forked
from tests.containers import zipped
from tests.harness import note, wait_for, write
from tests.history import succeed
from tests.samples import png

SHADES = {png(shade): shade for shade in range(20)}
PICTURES = {
    "Attachments/Bed sketch.png": 1,
    "Attachments/icons/tick.png": 2,
    "far/away/tick.png": 3,
    "garden/art/tick.png": 4,
    "garden/notes/own.png": 5,
    "own.png": 6,
    ".assets/hidden.png": 7,
    "private/salary.png": 8,
}
SHOWN = {
    "![[Bed sketch.png]]": 1,
    "![[bed SKETCH.png|300x200]]": 1,
    "| a |\n|-|\n| ![[Bed sketch.png#icon\\|100]] |": 1,
    "![[icons/tick.png]]": 2,
    "![[far/away/tick.png]]": 3,
    "![[tick.png]]": 4,
    "![[own.png]]": 5,
    "![[../../own.png]]": 6,
    "![](../../Attachments/Bed%20sketch.png)": 1,
    "![](/Attachments/icons/tick.png)": 2,
    "![](Bed%20sketch.png#interface)": 1,
    "![](../../.assets/hidden.png)": 7,
    "![](tick.png)": None,  # one of three
    "![[hidden.png]]": None,
    "![[salary.png]]": None,
    "![](../../private/salary.png)": None,
    "![[outside.png]] ![](../../../outside.png) ![[../../../outside.png]]": None,
    "![[link.png]] ![](../../link.png) ![[up/outside.png]] ![](../../up/outside.png)": None,
}


@pytest.fixture(scope="module", autouse=True)
def _warm_up():
    forked.preload([b"![A plan](plan.png) ![[plan.png]] is `here`."])


def shown(kb, name="a"):
    files = re.findall(r"\]\((sources/images/[^)]+)\)", kb.page(f"sources/{name}"))
    return [SHADES[(kb.wiki / file).read_bytes()] for file in files]


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_picture_is_found_as_obsidian_finds_it_but_never_outside(kb, docs, is_packed):
    files = {f"garden/notes/{n}.md": f"Case {n}.\n\n{text}\n" for n, text in enumerate(SHOWN)}
    files |= {path: png(shade) for path, shade in PICTURES.items()}
    write(docs, {"vault.zip": zipped(files)} if is_packed else files)
    write(docs, {".openkbdignore": "private/", "../outside.png": png(9)})
    (docs / "link.png").symlink_to("../outside.png")
    (docs / "up").symlink_to("..")
    succeed(kb.root, "add", docs)
    found = {text: shown(kb, number) for number, text in enumerate(SHOWN)}
    assert found == {text: [shade] if shade else [] for text, shade in SHOWN.items()}
    succeed(kb.root, "add", docs)  # a file that was new may be read once more
    claims = succeed(kb.root, "log").count("claimed")
    succeed(kb.root, "add", docs)
    assert succeed(kb.root, "log").count("claimed") == claims >= len(SHOWN)


def test_add_follows_a_picture_that_comes_moves_changes_and_goes(kb, docs, new_base):
    def add(files=()):
        succeed(kb.root, "add", write(docs, dict(files)))
        return shown(kb)

    text = note(0) + "\n![[plan.png|The plan]]\n"
    assert add({"x/notes/a.md": text}) == []
    assert "\nThe plan\n" in kb.page("sources/a")
    assert add({"far/plan.png": png(1)}) == [1]
    (docs / "far").rename(docs / "further")
    assert add() == [1]
    assert add({"further/plan.png": png(2)}) == [2]
    assert add({"x/near/plan.png": png(3)}) == [3]
    assert add({".openkbdignore": "plan.png"}) == []
    assert add({".openkbdignore": "near"}) == [2]
    succeed((fresh := new_base("fresh")).root, "add", docs)
    assert (kb.pages(), kb.rescued()) == (fresh.pages(), [])
    (docs / "further/plan.png").unlink()
    assert (add(), kb.rescued()) == ([], [png(2)])
    succeed(kb.root, "verify")


def test_only_an_added_folder_is_searched_and_never_its_wiki(kb):
    write(kb.raw, {"n/a.md": "A plan: ![[plan.png]] ![](../b.png)", "b.png": png(2)})
    write(kb.raw, {"n/art/plan.png": png(1)})
    for added, expected in (("raw/n/a.md", []), ("raw/n", [1]), (".", [1, 2])):
        succeed(kb.root, "add", kb.root / added)
        assert shown(kb) == expected
    (kb.raw / "n/art/plan.png").unlink()
    succeed(kb.root, "add", kb.root)
    assert shown(kb) == [2]


def test_many_documents_cost_one_walk(kb, docs, tmp_path, monkeypatch):
    def logged(base, root, walk=picture_index._walk):
        with open(tmp_path / "walks", "a") as log:
            log.write("+")
        return walk(base, root)

    monkeypatch.setattr(picture_index, "_walk", logged)
    write(docs, {f"{n}/{n}.md": f"Plan {n}: ![[p{n}.png]] ![[none.png]]" for n in range(9)})
    write(docs, {f"art/p{n}.png": png(n) for n in range(9)})
    for walks in ("+", "++"):
        succeed(kb.root, "add", docs)
        assert (tmp_path / "walks").read_text() == walks
    assert shown(kb, 8) == [8]


def test_the_daemon_follows_a_picture_by_its_name(kb, docs):
    def wait_until_shown(*shades):
        folder = kb.wiki / "sources/images/a"
        wait_for(lambda: os.path.exists(folder / "plan.png") == bool(shades))
        wait_for(lambda: not shades or SHADES[(folder / "plan.png").read_bytes()] in shades)

    kb.configure("rescan = 3600")
    write(kb.raw, {"x/notes/a.md": note(0) + "\n![[plan.png]]\n"})
    daemon = kb.watch("--settle", "0.05")
    wait_for(lambda: kb.has("sources/a"))
    write(kb.raw, {"Plan.jpg": png(9), "plan.png": png(1)})
    wait_until_shown(1)
    write(docs, {"deep/plan.png": png(2)}).rename(kb.raw / "x/art")
    wait_until_shown(2)
    (kb.raw / "x/art").rename(docs)
    wait_until_shown(1)
    (kb.raw / "plan.png").unlink()
    wait_until_shown()
    daemon.stop()
    succeed(kb.root, "verify")
