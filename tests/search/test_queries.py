"""What a query finds, and in which order."""

import os
import pty
import subprocess

import pytest

from openkbd.commands.read import search
from openkbd.kb.layout import Layout
from tests.harness import OPENKBD, Base, Processes, note, write

FILLER = "The ferry leaves at noon and comes back before dark. "
DOCUMENTS = {
    "mills.md": "# Windmills\n\nThey ground the corn of the whole parish.\n",
    "parish.md": "# The parish\n\nIt had windmills, old windmills and new windmills.\n",
    "travel.md": "# Travel\n\nA café in Łódź, on Hauptstraße, near Ørsted's house in Αθήνα.\n",
    "cpp.md": "# Compilers\n\nWe don't write C++ AND we use std::vector, not --force.\n",
    "rust.md": "# Lists\n\nA `Vec<Otter>` _grows_.\n\n```\ncalls[0](badger) || __init__\n```\n",
    "c.md": "# Kernels\n\nThe kernel is in C. See [the manual](https://example.org/hidden).\n",
    "chinese.md": "# 潮汐发电\n\n潮汐发电站利用海水涨落的能量来发电，使用SQLite记录数据。\n",
    "japanese.md": "# 灯台\n\n東京湾の灯台はガスランプで船を導きました。\n",
    "korean.md": "# 바다\n\n등대는 배를 안내합니다.\n",
    "hindi.md": "# नदी\n\nयह किताब नदी के बारे में है।\n",
    "book.md": f"# Ferries\n\n{FILLER * 900}A walrus slept. {FILLER * 900}The walrus ate kelp.\n",
    "escapes.md": "# Odd \u202etitle\n\nA narwhal \x1b[31m in <b>red</b> &amp; **blue**.\n",
    "lamp.html": "<p>The lamp<sup>2</sup> burns 10<sup>5</sup> or 10<sup>k</sup> hours on 7 m² of "
    "H<sub>2</sub>O, on <s>Mondays</s> Tuesdays, for <math><msqrt>81</msqrt></math> keepers.",
    "crate.txt": "The crate holds 2*3*4 metres of __cord__, as x[[1]] says.",
    "void.md": f"The ~~{'old void rules and ' * 120}eel traps {'were void too ' * 30}here~~ end.",
    "tide-1.md": note(0),
    "tide-2.md": note(12),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Processes(folder := tmp_path_factory.mktemp("library")) as processes:
        base = Base(folder / "kb", processes)
        base.run("add", write(base.raw, DOCUMENTS))
        yield base


def hits(base, query, **options):
    return search(Layout(base.root), query, **options).hits


def highlighted(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


@pytest.mark.parametrize(
    ("query", "name", "words"),
    [
        ("CAFE", "travel", ["café"]),
        ("cafe\u0301 lodz", "travel", ["café", "Łódź"]),
        ("hauptstrasse orsted", "travel", ["Hauptstraße", "Ørsted"]),
        ("αθηνα", "travel", ["Αθήνα"]),
        ("writing", "cpp", ["write"]),
        ("C++", "cpp", ["C++"]),
        ("c", "c", ["C"]),
        ("don’t", "cpp", ["don't"]),
        ("std::vector", "cpp", ["std::vector"]),
        ("Vec<Otter>", "rust", ["Vec<Otter"]),
        ("badger", "rust", ["badger"]),
        ("corn AND parish", "mills", ["corn", "parish"]),
        ("who ground the corn?", "mills", ["ground", "corn"]),
        ('"whole parish"', "mills", ["whole parish"]),
        ('corn"', "mills", ["corn"]),
        ("海水", "chinese", ["海水"]),
        ("潮", "chinese", ["潮"]),
        ("sqlite", "chinese", ["SQLite"]),
        ("海水的能量", "chinese", ["海水", "能量"]),
        ("東京", "japanese", ["東京"]),
        ("ｶﾞｽﾗﾝﾌﾟ", "japanese", ["ガスランプ"]),
        ("東京のランプ", "japanese", ["東京", "ランプ"]),
        ("등대", "korean", ["등대"]),
        ("किताब", "hindi", ["किताब"]),
        ("walrus kelp", "book", ["walrus", "kelp"]),
    ],
)
def test_a_query_finds_its_one_document_and_shows_why(library, query, name, words):
    (hit,) = hits(library, query)
    assert (hit.page, highlighted(hit)) == (f"sources/{name}.md", words)
    assert len(hit.snippet) < 210


@pytest.mark.parametrize(
    "query",
    [
        *("", " ", '"', '""', "'", "*", "^", "(", "-", "\0", "\udcb7", "🙂", "\u0301"),
        *(
            "title:corn",
            "NEAR(corn parish)",
            "corn walrus",
            '"parish whole"',
            "水海",
            "zebra " * 999,
        ),
        *("hidden", "openkbd", "key points"),  # a link's address, and the frames of pages
    ],
    ids=lambda query: ascii(query[:20]),
)
def test_any_other_text_is_a_query_that_finds_nothing(library, query):
    assert hits(library, query) == []


def test_a_title_outweighs_repeats_in_the_text(library):
    pages = [hit.page for hit in hits(library, "windmill") if hit.page.startswith("sources")]
    assert pages == ["sources/mills.md", "sources/parish.md"]


def test_a_terms_page_comes_first_and_each_document_once(library):
    first, *others = (hit.page for hit in hits(library, "tidal power"))
    assert first == "concepts/tidal-power.md"
    documents = sorted(page for page in others if page.startswith(("sources", "summaries")))
    assert documents == ["sources/tide-1.md", "sources/tide-2.md"]


def test_the_best_pages_win_even_if_too_many_match_to_score_them_all(kb):
    kb.run("init")
    best = {
        "best/named.md": "# Harbour\n\nIt is small.",
        "best/titled.md": f"# The harbour wall\n\n{FILLER}",
        "best/keen.md": "# Boats\n\nA harbour, a harbour, and again a harbour.",
    }
    write(kb.wiki, best)
    assert len(hits(kb, "harbour")) == 3
    write(kb.wiki, {f"many/{n}.md": f"# Note\n\nA harbour. {FILLER}" for n in range(1100)})

    assert [hit.page for hit in hits(kb, "harbour", limit=3)] == list(best)
    assert len(hits(kb, "harbour", limit=2000)) == 1103


def test_the_command_takes_words_dashes_and_a_limit(library):
    (hit,) = library.json("search", "--force", "AND", "vector")
    assert (hit["page"], hit["title"]) == ("sources/cpp.md", "Compilers")
    assert hit["snippet"] == "We don't write C++ AND we use std::vector, not --force."
    assert len(library.json("search", "AND", "--limit", 2)) == 2
    assert "limit" in library.run("search", "corn", "--limit", 0, expect=2).stderr
    nothing = library.run("search", "corn", "--limt", 2)
    assert nothing.stdout == ""
    assert nothing.stderr == "No page holds all of these words: corn --limt 2\n"
    assert library.run("search", "-h").stdout == library.run("search", "--help").stdout


def test_only_a_terminal_gets_colours_and_none_of_them_are_a_documents(library):
    piped = library.run("search", "narwhal").stdout
    assert "kb/wiki/sources/escapes.md\n  A narwhal" in piped
    assert piped.endswith("red & blue.\n  kb/raw/escapes.md\n")
    assert not {"\x1b", "\u202e"} & set(piped)

    screen, terminal = pty.openpty()
    command = [OPENKBD, "--kb-dir", library.root, "search", "narwhal"]
    env = library.processes.env | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(command, stdout=terminal, env=env, check=True)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"\x1b[1mnarwhal\x1b[0m" in shown
    assert b"\x1b[31m" not in shown


def test_snippets_are_sentences_not_the_lists_and_labels_of_generated_pages(kb):
    table = "Year,Who,What\n1901,Harbour Institute,The Harbour Institute built a mill.\n"
    sections = {f"{n}.md": note(n).replace("\n\n", "\n\n## Findings\n\n") for n in (0, 12)}
    kb.run("add", write(kb.raw, {"dates.csv": table, **sections}))
    assert "(Findings)" in kb.page("concepts/tidal-power")

    found = {hit["page"]: hit["snippet"] for hit in kb.json("search", "harbour")}
    assert "built a mill" in found["sources/dates.md"]
    assert not any("(Findings)" in snippet for snippet in found.values())
    (hit,) = kb.json("search", "columns")
    assert hit["snippet"] == "A table with the columns Year, Who and What."
    (hit,) = kb.json("search", "dates")
    assert hit["page"] == "sources/dates.md"


def test_a_snippet_keeps_code_as_it_is_and_drops_emphasis(library):
    (hit,) = hits(library, "otter")
    assert hit.snippet == "A Vec<Otter> grows. calls[0](badger) || __init__"


def test_snippets_and_summaries_say_what_the_document_says(library):
    lamp = "The lamp² burns 10⁵ or 10^(k) hours on 7 m² of H₂O, on {}Tuesdays, "
    lamp += "for {} keepers."
    plain, root = lamp.format("[struck out: Mondays] ", "sqrt(81)"), "$\\sqrt{81}$"
    for query, words in {"lamp": "lamp", "H2O": "H₂O", "m2": "m²", "10⁵": "10⁵"}.items():
        (hit,) = [hit for hit in hits(library, query) if hit.page == "sources/lamp.md"]
        assert (hit.snippet, highlighted(hit)) == (plain, [words])
    assert hits(library, "105") == hits(library, "10k") == hits(library, "234") == []
    assert f"\n- {lamp.format('', root)}\n" in library.page("summaries/lamp")
    assert hits(library, "crate")[0].snippet == DOCUMENTS["crate.txt"]
    assert r"- The crate holds 2\*3\*4 metres of \_\_cord\_\_, as x\[\[1\]\] says." in library.page(
        "summaries/crate"
    )


def test_a_snippet_from_within_struck_text_is_marked(library):
    (hit,) = hits(library, "traps")
    assert hit.snippet.startswith("…[struck out: ")
    assert (hit.snippet[-2:], highlighted(hit)) == ("]…", ["traps"])
