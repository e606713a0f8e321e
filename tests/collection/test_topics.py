import contextlib
import re
import signal
from random import Random

import openkbd
from openkbd.catalog import snapshot
from openkbd.catalog.term_index import SharedTerm, TermIndex
from openkbd.catalog.topics import Topic
from openkbd.collection import titles
from openkbd.collection import topics as collection
from openkbd.collection.clusters import Weights, find_centres
from openkbd.commit.outline import OutlineRenderer
from openkbd.kb.layout import Layout
from openkbd.steps import finish
from openkbd.wiki.block import Page
from openkbd.wiki.outline import Entry, Facts, overview_page
from tests.faults import injecting, traced
from tests.harness import note, wait_for, write
from tests.model_server import MODEL

SUBJECTS = {
    "bee": "hive nectar queen drone pollen wax apiary larva colony frame",
    "sail": "hull keel mast rudder jib tiller cleat winch anchor bow",
    "loom": "warp weft shuttle yarn heddle bobbin spindle wool dye reed",
}


def story(subject, number):
    first, *others = SUBJECTS[subject].split()
    nouns = [first, *Random(number).sample(others, 6)]
    sentences = (f"The {first} and the {noun} were seen on day {number}." for noun in nouns[1:4])
    return (
        f"---\ndate: {2001 + number}-05-01\n---\n# The {nouns[1]} of {subject} {number}\n\n"
        f"{' '.join(sentences)} It has a {', a '.join(nouns[4:])}.\n"
    )


def stories(subjects=SUBJECTS, numbers=range(11)):
    return {f"{s}-{n}.md": story(s, n) for s in subjects for n in numbers}


def topics(kb):
    """Return them by their subject, of which each must have only one."""
    found = openkbd.open(kb.root).topics()
    subjects = [{name.partition("-")[0] for name in topic["documents"]} for topic in found]
    return {subject: topic for (subject,), topic in zip(subjects, found, strict=True)}


def outline(kb):
    pages = kb.pages()
    return {p: pages[p] for p in pages if p.startswith(("topics/", "overview"))}


def test_topics_follow_the_documents_and_keep_notes(kb, docs, new_base):
    added = kb.run("add", write(docs, stories() | stories(["bee"], range(11, 14))))
    assert "wiki/overview.md" in added.stderr
    found = topics(kb)
    assert kb.json("topics") == list(found.values())
    assert [len(topic["documents"]) for topic in found.values()] == [14, 11, 11]
    for subject, topic in found.items():
        assert SUBJECTS[subject].split()[0] in topic["title"].lower()
        assert f"[[{topic['page'][:-3]}|{topic['title']}]]" in kb.page("overview")
    assert "36 documents, dated 2001 to 2014." in kb.page("overview")
    assert "- 2001–2004: 12 documents\n" in kb.page("overview")

    # Killed as it publishes new topics: the removal itself has taken the words away.
    old_page = kb.wiki / found["bee"]["page"]
    old_page.write_text(old_page.read_text() + "My note on bees.\n")
    write(docs, {n: t.replace("hive", "skep") for n, t in stories(["bee"], range(14)).items()})
    (docs / "sail-3.md").unlink()
    at_the_topics = injecting(
        "renameat2,rename,renameat", "signal=KILL", kb.state / "digests/collection.topics"
    )
    traced(kb, at_the_topics, "add", docs).wait(-signal.SIGKILL)
    kb.run("recover", "--rollback")
    assert not re.search(rb"(?i)hive", b"".join(outline(kb).values()))
    assert "the topics lack the latest changes" in kb.run("status").stdout
    kb.assert_sound()

    # The daemon catches up.
    kb.watch()
    wait_for(lambda: "bee" in topics(kb))
    new_page = kb.wiki / topics(kb)["bee"]["page"]
    wait_for(lambda: new_page.exists() and not old_page.exists())
    kb.run("remove", "sail-3")
    assert b"sail-3" not in b"".join(outline(kb).values())

    (fresh := new_base("fresh")).run("add", docs, "--jobs", "1")
    expected = outline(fresh)
    page = f"topics/{new_page.name}"
    expected[page] = b"My note on bees.\n\n" + expected[page]

    def is_the_same():
        with contextlib.suppress(FileNotFoundError):  # the daemon has just taken a page away
            return outline(kb) == expected

    wait_for(is_the_same, "the same pages")


def test_a_model_writes_about_each_topic_until_a_source_goes(kb, docs, model):
    report = kb.json("add", write(docs, stories()), *MODEL)
    assert report["overviews"]["written"] == len(model.overviews()) == 3
    page = (topic := topics(kb)["sail"])["page"][:-3]
    assert re.search(r"## Overview\n\nIn sum: .*\(\[\[summaries/sail-", kb.page(page))
    kb.assert_sound()

    kb.run("remove", topic["documents"][-1])
    assert "In sum" not in kb.page(topics(kb)["sail"]["page"][:-3])
    assert "In sum" in kb.page(topics(kb)["loom"]["page"][:-3])

    assert "Warp" in topics(kb)["loom"]["title"]
    kb.run("hide", "warp")
    assert "warp" not in topics(kb)["loom"]["title"].lower()
    kb.assert_sound()


def test_a_small_collection_has_an_overview_unless_a_person_wrote_one(kb, docs):
    write(docs, {f"{n}.md": note(n, "tidal power") for n in range(2)})
    kb.run("add", write(docs, {"guide.md": "# A guide\n\nFirst read [this](1.md).\n"}))
    overview = kb.page("overview")
    assert "3 documents. Its main subjects are: [[concepts/tidal-power|" in overview
    assert "## Where to start\n\n- [[summaries/1|" in overview
    assert "## Most cited\n\n- [[summaries/1|Notes on tidal power]], by 1 document\n" in overview
    assert "[[summaries/guide]] (short) — **A guide**" in kb.page("index")
    assert not (kb.wiki / "topics").exists()

    write((own := kb.wiki.parent.with_name("own")) / "wiki", {"overview.md": "# Mine\n"})
    openkbd.open(own, create=True).add(docs)
    assert (own / "wiki/overview.md").read_text() == "# Mine\n"


def test_a_large_topic_has_headings_that_go_with_their_documents(kb, docs, monkeypatch):
    texts = stories(numbers=range(12))
    base = openkbd.open(kb.root, create=True)
    base.add(write(docs, texts), jobs=1)

    def page_of_all(catalog):
        """As if the first clustering had made one topic of them."""
        clustering, names = collection._Clustering(catalog), [name[:-3] for name in texts]
        topic = finish(clustering._topic(names, 99, finish(clustering._cluster(names))))
        found.append(topic)
        return OutlineRenderer(None, catalog, TermIndex(catalog)).topic_page(found[0], None).body

    found = []
    monkeypatch.setattr(collection, "_DIVIDED_FROM", 30)
    sections = snapshot.read_indexed(Layout(kb.root), page_of_all).split("\n## ")
    for subject, nouns in SUBJECTS.items():
        (section,) = (s for s in sections if nouns.split()[0] in s.partition("\n")[0].lower())
        assert set(re.findall(r"summaries/(\w+)", section)) == {subject}

    base.remove(*(f"bee-{n}" for n in range(12)))
    assert not re.search(r"(?im)^## .*hive", snapshot.read_indexed(Layout(kb.root), page_of_all))


def test_a_topic_is_named_by_what_sets_it_apart():
    pep, wheel = (SharedTerm(t, t, t, "", n, "", None) for t, n in (("pep", 100), ("wheel", 12)))
    vector, usual = {"wheel": 0.8, "metadata": 0.6}, {"wheel": 0.1, "metadata": 0.1}
    spellings = [{"wheel": word, "metadata": "metadata"} for word in ["wheel"] * 8 + ["wheels"] * 2]
    members = [titles.Member("a", "", vector, spelt, {pep, wheel}, ()) for spelt in spellings]
    assert titles.main_terms(members, 10, 100) == [wheel]
    parts = titles.title_parts(members, [wheel], usual, lambda _: False)
    assert titles.title(parts) == "Wheels and metadata"


def test_a_list_gives_a_title_once():
    entry = Entry("a", "Hints: a guide (2014)", "Hints: a guide: It adds hints.")
    assert entry.line == "[[summaries/a|Hints: a guide (2014)]] — It adds hints."


def test_the_overview_is_bounded():
    long = "long " * 40
    terms = [SharedTerm(long, f"concepts/{long}", long, "", 9, "", None)] * 15
    entry, topic = Entry(long, long, "x" + long), Topic(long, [], long, {}, 9, [], b"", None)
    years = dict.fromkeys(range(1, 3000), 1)
    facts = Facts(years, ("1", "2"), [(topic, terms)] * 30, terms, terms, [entry] * 5, [(entry, 2)])
    page = Page(None).with_block(overview_page(facts)).decode()
    assert 11_000 < len(page) <= 12_000
    assert len(re.findall("^## ", page, re.MULTILINE)) == 6


def test_documents_that_form_no_groups_get_no_topics():
    random = Random(1)
    documents = [{str(word): 1 for word in random.sample(range(300), 40)} for _ in range(200)]
    assert finish(find_centres(list(map(Weights(documents).vector, documents)))).count == 0
