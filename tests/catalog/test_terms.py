"""Which terms the collection gives a page, and which of them are one."""

from random import Random

import pytest

from openkbd.catalog.snapshot import scratch_catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.kb.digest import Converted
from openkbd.kb.stored import Content, Published, pack_digest
from openkbd.prepare.embedded import compile_digest, with_mentions
from tests.harness import note

SPELT_OUT = "# Dykes\n\nThe tidal stream gauge (TSG) rose. The tidal stream gauge is a worry.\n"
SHORT = "# Weirs\n\nThe TSG rose, and the weir stands above the TSG.\n"
LONG = "# Locks\n\nThe tidal stream gauge fell. We log the tidal stream gauge.\n"
OTHER_MEANING = "# Help\n\nWe asked the Tay Survey Group (TSG). The TSG agreed.\n"


def published(name, text):
    digest = with_mentions(compile_digest(Converted(text)), text)
    return Published(name, name.encode(), b"", None, Content("markdown", 1, pack_digest(digest)))


def index_of(*texts):
    index = TermIndex(scratch_catalog())
    index.update({f"d{n}": published(f"d{n}", text) for n, text in enumerate(texts)})
    return index


def pages(index):
    return {term.label: sorted(index.mentioning(term)) for term in index.shared_terms()}


def test_an_abbreviation_and_its_long_form_are_one_term_unless_it_has_two_meanings():
    index = index_of(SPELT_OUT, SHORT, SHORT, LONG)
    term = index.shared_term_named("TSG")
    assert {term.label, *index.aliases(term)} == {"TSG", "tidal stream gauge"}
    assert pages(index)[term.label] == ["d0", "d1", "d2", "d3"]

    index.update({"d4": published("d4", OTHER_MEANING)})
    assert pages(index)["tidal stream gauge"] == ["d0", "d3"]
    assert index.shared_term_named("TSG") != index.shared_term_named("tidal stream gauge")


def test_an_abbreviation_does_not_swallow_a_word():
    treaty = "# Arms\n\nThe Strategic Arms Limitation Talks (SALT) began. SALT took years.\n"
    word = "# Salt\n\nSalt is a mineral that keeps fish. The salt is dug, and salt is sold.\n"
    index = index_of(treaty, treaty, word, word)
    assert pages(index)["Strategic Arms Limitation Talks"] == ["d0", "d1"]
    assert index.shared_term_named("salt").label == "salt"


def test_spelling_variants_are_one_term():
    spellings = ("harbour wall", "harbor walls", "harbour-wall", "Harbor wall")
    index = index_of(*(note(n, spelling) for n, spelling in enumerate(spellings)))
    assert list(pages(index).values()) == [["d0", "d1", "d2", "d3"]]


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["Ada Quill", "Ada M. Quill", "Dr. Ada Quill", "Dr. A. Quill"], [4]),
        (["Ada M. Quill", "Ada M. Quill", "Ada B. Quill", "Ada B. Quill"], [2, 2]),
        (["Ada Quill", "Ada Quill", "Alan Quill", "Alan Quill", "Dr. A. Quill"], [2, 2]),
        (["Greg Quill", "Gregory Quill"], [2]),
        (["Dr. Paul Quill", "Dr. Pauline Quill"] * 2, [2, 2]),
        (["John Adams", "John Adams", "John Quincy Adams", "John Quincy Adams"], [2, 2]),
    ],
)
def test_a_short_name_joins_a_fuller_one_only_if_it_could_be_nobody_else(names, people):
    index = index_of(*(f"# Visit\n\nOn Monday, {name} came to see us.\n" for name in names))
    assert [term.sources for term in index.shared_terms() if term.type == "person"] == people


def test_a_heading_of_a_template_has_no_page_but_a_subject_in_headings_has():
    def filled(number):
        return f"{note(number)}\n## Field Protocol\n\nWe went out {number} times.\n"

    subject = "# Rules\n\nThe field protocol is short. We kept to the field protocol.\n"
    assert "field protocol" in pages(index_of(subject, subject, filled(0)))
    assert "field protocol" not in pages(index_of(subject, subject, *map(filled, range(5))))


def test_a_sentence_that_every_document_repeats_makes_no_page():
    def signed(number, verb):
        return f"{note(number)}\nOur postal service {verb} the mail, as a postal service should.\n"

    verbs = ("sorts", "weighs", "loses", "stamps", "opens")
    assert "postal service" in pages(index_of(*map(signed, range(5), verbs)))
    assert "postal service" not in pages(index_of(*(signed(n, "sorts") for n in range(5))))


def test_a_word_that_is_everywhere_loses_its_page_until_the_collection_outgrows_it():
    texts = [
        f"{note(n)}\nSluice {n} leaks, so the sluice was shut for {n} days.\n" for n in range(18)
    ]
    assert "sluice" in pages(index_of(*texts[:8]))
    index = index_of(*texts)
    assert "sluice" not in pages(index)
    dirty = index.update({f"e{n}": published(f"e{n}", note(n)) for n in range(18)})
    assert len(pages(index)["sluice"]) == 18
    assert "concepts/sluice" in dirty.new_pages


def test_a_phrase_that_tops_no_document_gets_a_page_if_several_dwell_on_it():
    def report(number):
        filler = " ".join(f"It was {n} degrees when we went there again." for n in range(100))
        remark = f"We saw a spring tide on day {number}, and slept through one spring tide."
        return f"{note(number)}\n{filler}\n\n{remark}\n"

    own = compile_digest(Converted(report(0))).concepts
    assert "spring tide" not in [term.name for term in own if not term.incidental]
    assert "spring tide" not in pages(index_of(*map(report, range(2))))
    assert len(pages(index_of(*map(report, range(6))))["spring tide"]) == 6


def long_text(number, remark):
    filler = " ".join(f"Then w{n} came and w{n} went, if not for long." for n in range(150))
    return f"{note(number)}\n{remark}\n\n{filler}\n"


@pytest.mark.parametrize(("word", "has_page"), [("capstan", True), ("sender", False)])
def test_an_everyday_word_needs_a_good_share_of_its_users_to_be_about_it(word, has_page):
    about = [f"The {word} broke {n} times, so we wrote to the {word}. " * 6 for n in range(2)]
    passing = [
        f"On day {n} it rained so long that we left one {word} for another {word}."
        for n in range(6)
    ]
    texts = [long_text(n, remark) for n, remark in enumerate(about + passing)]
    assert (word in pages(index_of(*texts))) == has_page


def test_an_everyday_word_has_a_page_if_several_documents_say_very_much_of_it():
    about = [f"The sender broke {n} times, so we wrote to the sender. " * 12 for n in range(3)]
    passing = [
        f"On day {n} it rained, and we left one sender for another sender." for n in range(6)
    ]
    assert "sender" in pages(index_of(*map(long_text, range(9), about + passing)))


@pytest.mark.parametrize(
    ("remark", "has_page"),
    [
        ("To see chart {}, select Unfurl. Unfurl the chart, and then click Unfurl again.", False),
        ("We drew chart {} in Unfurl, since Unfurl is quick and Unfurl is free.", True),
    ],
)
def test_a_button_or_an_order_is_no_name(remark, has_page):
    texts = [f"# Step {n}\n\n{remark.format(n)}\n" for n in range(2)]
    assert ("Unfurl" in pages(index_of(*texts))) == has_page


def test_a_person_whom_two_long_texts_name_once_has_no_page():
    once, twice = "Dr. Ada Quill came by.", "Dr. Ada Quill came by, and Dr. Ada Quill left."
    assert "Ada Quill" not in pages(index_of(long_text(0, once), long_text(1, once)))
    assert "Ada Quill" in pages(index_of(long_text(0, twice), long_text(1, twice)))


def test_a_name_is_not_mentioned_by_the_word_that_it_is_made_of():
    name = "# Tools\n\nWe wrote it in Rust, since Rust is quick.\n"
    word = "# Gates\n\n```\nscrape the rust, and paint over the rust\n```\n"
    assert pages(index_of(name, name, word))["Rust"] == ["d0", "d1"]


def test_terms_do_not_depend_on_history():
    people = (f"# Visit\n\nToday, Dr. {n} Quill came.\n" for n in ("Ada", "Ada M.", "Ada B.", "A."))
    texts = [
        SPELT_OUT,
        SHORT,
        LONG,
        OTHER_MEANING,
        *people,
        note(0),
        "# Tidal stream gauge\n\nYes.\n",
    ]
    versions = {f"d{n}": [None, *(published(f"d{n}", text) for text in texts)] for n in range(8)}
    random, held, index, seen = Random(0), {}, TermIndex(scratch_catalog()), set()
    for _ in range(100):
        names = random.sample(sorted(versions), random.randint(1, 3))
        held |= (changes := {name: random.choice(versions[name]) for name in names})
        index.update(changes)
        (fresh := TermIndex(scratch_catalog())).update(held)
        assert list(index.shared_terms()) == list(fresh.shared_terms())
        for term in index.shared_terms():
            assert index.rows(term.term) == fresh.rows(term.term)
            assert index.mentioning(term) == fresh.mentioning(term)
            seen.update(index.aliases(term))
    assert {"TSG", "Ada M. Quill"} <= seen
