import pytest

from openkbd.kb.digest import Digest
from openkbd.prepare.embedded import mentions, with_mentions
from openkbd.prepare.embedded.abbreviations import defined_in
from openkbd.text.terms import term_key


def times(text):
    usage = with_mentions(Digest("model/1/any/one"), text).usage
    return {key: used.times for used in usage for key in used.keys.split()}


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("two-phase commit", "Two-phase commits block. So *two phase*\ncommit is slow."),
        ("bill of lading", "Sign the bills of lading, as a bill of lading binds."),
        ("C++", "It is in C++, and C++ is not C."),
        ("Ada Quill", "See [Ada Quill](quill.md), and Ada Quill's notes."),
        ("neighbour", "One neighbour, and two neighbors."),
    ],
)
def test_a_phrase_is_found_in_any_spelling(term, text):
    assert times(text)[term_key(term)] == 2


def test_no_phrase_reaches_across_a_stop():
    assert term_key("sea level") not in times("The sea. Level it. The sea, level again.")


def test_every_part_of_a_long_text_is_read(monkeypatch):
    monkeypatch.setattr(mentions, "_PART_CHARS", 500)
    filler = "It was so, and then it was not.\n\n" * 100
    assert times(f"A neap tide.\n\n{filler}A neap tide.\n\n{filler}")[term_key("neap tide")] == 2


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("We log the mean sea level (MSL) daily.", [("MSL", "mean sea level")]),
        ("We log the MSL (mean sea level) daily.", [("MSL", "mean sea level")]),
        ("They use two-phase commit (2PC).", [("2PC", "two-phase commit")]),
        ("Ask the Board of Trade (BT).", [("BT", "Board of Trade")]),
        ("We log the height of the water (MSL).", []),
        ("We log the MSL (see below).", []),
    ],
)
def test_an_abbreviation_is_defined_by_its_initials(text, defined):
    assert list(defined_in(text, ())) == defined
