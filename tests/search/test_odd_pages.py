"""Long pages are indexed in pieces, and a page that cannot be indexed fails alone."""

import os

import pytest

from openkbd.commands.read import backlinks, search
from openkbd.kb.layout import Layout
from openkbd.search.index.contents import PIECE_SIZE
from tests.harness import write
from tests.readonly import unprivileged
from tests.search.searching import WALRUS, found, indexed, run_search

SENTENCE = "The ferry leaves at noon and comes back before dark.\n\n"
FILLER = SENTENCE * (2 * PIECE_SIZE // len(SENTENCE))


def linking(kb, page):
    return [entry.page for entry in backlinks(Layout(kb.root), page, limit=10).pages]


def test_a_long_page_is_one_page_whichever_pieces_hold_the_words(kb):
    kb.run("init")
    book = f"# Almanac\n\nA walrus. [[first]]\n\n{FILLER}A narwhal eats kelp. [[last]]\n\n{FILLER}"
    write(kb.wiki, {"book.md": book, "other.md": f"A walrus.\n\n{FILLER}", "short.md": SENTENCE})
    write(kb.wiki, {"first.md": "", "last.md": ""})
    (hit,) = search(Layout(kb.root), "almanac narwhal kelp").hits
    assert (hit.page, hit.title) == ("book.md", "Almanac")
    assert "A narwhal eats kelp." in hit.snippet
    assert found(kb, "walrus narwhal") == ["book.md"]
    assert found(kb, "ferry") == ["book.md", "other.md", "short.md"]
    assert found(kb, "walrus orca") == []
    assert linking(kb, "first") == linking(kb, "last") == ["book.md"]

    for text, has_walrus in ((f"A walrus.\n\n{FILLER}", True), ("An orca.", False)):
        write(kb.wiki, {"book.md": text})
        assert found(kb, "narwhal") == found(kb, "almanac") == linking(kb, "last") == []
        assert ("book.md" in found(kb, "walrus")) == has_walrus
    (kb.wiki / "other.md").unlink()
    assert found(kb, "ferry") == ["short.md"]


def test_long_pages_are_ranked_by_all_of_their_text(kb):
    kb.run("init")
    pages = {
        "titled.md": f"# Walrus\n\n{FILLER}",
        "keen.md": FILLER + "A walrus. " * 50,
        "passing.md": f"A walrus.\n\n{FILLER}",
    }
    write(kb.wiki, pages)
    assert [hit.page for hit in search(Layout(kb.root), "walrus").hits] == list(pages)


@pytest.mark.parametrize("gap", [" ", "\n", ",", "é "])
def test_no_phrase_word_or_code_is_lost_at_a_cut(kb, gap):
    kb.run("init")
    words = [f"w{number}x{gap[:-1]}" for number in range(PIECE_SIZE // 3)]
    text = "```\n" + gap[-1].join(words) + "\nVec<Otter>\n```\n"
    write(kb.wiki, {"code.md": text})
    for place in (PIECE_SIZE, 2**18, 2 * PIECE_SIZE):
        at = text[:place].count("x")
        assert found(kb, f'"{" ".join(words[at - 20 : at + 20])}"') == ["code.md"]
    assert found(kb, "Vec<Otter>") == ["code.md"]


@pytest.mark.parametrize("head", ["", "| name | number |\n|---|---|\n"], ids=["bare", "headed"])
@pytest.mark.cold
def test_a_large_table_is_indexed_within_the_least_memory_limit(kb, head):
    """The kernel holds the indexer to the limit, so it would fail a page that it read whole."""
    kb.run("add", write(kb.raw, {"beasts.md": WALRUS}))
    assert found(kb, "walrus")
    kb.configure("memory_limit_mb = 64\n")
    rows = "".join(f"| item{number} | {number * 7919} |\n" for number in range(400_000))
    write(kb.wiki, {"table.md": head + rows})
    kb.run("remove", "beasts")
    assert indexed(kb, "table")
    assert run_search(kb, "item0 item399999") == (["table.md"], "")


def test_a_page_that_cannot_be_read_is_named_and_tried_again_only_once_it_changes(large):
    closed, prefix = large.wiki / "sources/beasts.md", unprivileged()
    write(large.wiki, {"idea.md": WALRUS, "vast.md": ""})
    os.truncate(large.wiki / "vast.md", 10**11)
    os.mkfifo(large.wiki / "pipe.md")
    closed.chmod(0)
    pages, said = run_search(large, "walrus", "--rescan", prefix=prefix)
    assert "idea.md" in pages
    assert "sources/beasts.md" not in pages
    assert "wiki/sources/beasts.md was not searched: permission denied; make it readable" in said
    assert "wiki/vast.md was not searched: it is over 1,000 MB; split it" in said

    before = (large.state / "search.db").read_bytes()
    assert "sources/beasts.md was not searched" in run_search(large, "walrus", prefix=prefix)[1]
    assert (large.state / "search.db").read_bytes() == before

    closed.chmod(0o600)
    (large.wiki / "vast.md").unlink()
    assert run_search(large, "walrus", prefix=prefix) == (["idea.md", "sources/beasts.md"], "")


@pytest.mark.parametrize(
    "text",
    ["# &#" + "9" * 5000 + ";", "\n" + " " * 140_000 + "x", "\0" * 400_000, "# " + "y" * 400_000],
    ids=["an endless reference", "an endless indent", "zeros", "an endless title"],
)
def test_an_odd_text_is_indexed_like_any_other(kb, text):
    kb.run("init")
    write(kb.wiki, {"odd.md": f"An orca.\n{text}\nA walrus.\n"})
    assert run_search(kb, "orca walrus") == (["odd.md"], "")
