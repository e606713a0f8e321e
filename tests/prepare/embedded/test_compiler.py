import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from openkbd.kb.digest import MAX_WEIGHT, Converted
from openkbd.prepare.embedded import compile_digest
from openkbd.text.terms import term_key

EXAMPLES = Path(__file__).parents[3] / "examples"
PIECES = [
    *"*_`[]()<>|#\\.,:!?'\"-&\n\t\x00\x1b中é1",
    *(" ", " ", " ", ". ", "\n\n", "```", "<!--", "'s", " of ", " and ", " is a ", "(AB)", "Mr."),
    *("Anna", "Bell", "The", "Inc", "pump", "heat", "A.", "der", "U.S.", "&#10;", "called"),
]


def check_bounds(digest):
    terms = digest.concepts + digest.entities
    quotes = [*digest.summary, *(quote for term in terms for quote in term.quotes)]
    assert len(digest.description) <= 200
    assert len(digest.summary) <= 7
    assert len({term_key(term.name) for term in terms} - {""}) == len(terms) <= 200
    assert all(len(term.quotes) <= 2 and 0 < term.weight <= MAX_WEIGHT for term in terms)
    assert all(0 < len(quote.text) <= 400 and quote.text.count("`") % 2 == 0 for quote in quotes)
    texts = [digest.title, digest.description, *(q.text for q in quotes), *(t.name for t in terms)]
    assert all(text.isprintable() for text in texts)


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_markdown_gives_a_bounded_digest_of_plain_lines(markdown):
    check_bounds(compile_digest(Converted(markdown)))


FORMS = [
    *("Invoice", "Rechnung Nr. 7", "Total", "Total incl. VAT", "Due", "$5.00", "1.190,00 €", "7"),
    *("Bill to", "Keel Ltd", "Description", "Dear Ann,", "Regards", "Bo Ek", "Present", "Agenda"),
    *("Meeting", "Abstract", "Page footer", "This paper presents a pump.", "The", "[1]", "`"),
    *("\n", "\n\n", "\n\n", "\n# ", "\n- ", "\n> ", ": ", " ", "   ", "|", "\n|-|-|\n", "\n```\n"),
]
FIELDS = st.dictionaries(
    st.sampled_from(["from", "to", "subject", "description", "message-id"]),
    st.sampled_from([*FORMS[:22], "a@b.example", ("Ann", "Bo")]),
)


@settings(deadline=None)
@given(st.lists(st.sampled_from(FORMS), max_size=40).map("".join), FIELDS)
def test_any_form_or_letter_gives_a_bounded_digest(markdown, properties):
    check_bounds(compile_digest(Converted(markdown, properties=properties)))


@pytest.mark.parametrize("unit", ["a", "[", "*a ", "Foo of ", "heat pump ", "中", "| a | b |\n"])
def test_long_unbroken_input_gives_a_bounded_digest(digest, unit):
    result = digest(unit * (20_000 // len(unit)))
    check_bounds(result)
    assert result.description


def test_a_huge_document_is_read_from_start_to_end(pages):
    def part(subject):
        return (f"We oil the {subject} daily. " + "x" * 2000 + ". ") * 1000

    assert {"bilge pump", "anchor winch"} <= set(pages(part("bilge pump") + part("anchor winch")))


def run_python(code, **environment):
    command = [sys.executable, "-c", code, EXAMPLES / "atlantic-cable.md"]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


COMPILE = """
import sys
from openkbd.kb.digest import Converted
from openkbd.prepare.embedded import compile_digest
digest = compile_digest(Converted(open(sys.argv[1], encoding="utf-8").read()))
"""


def test_the_digest_does_not_depend_on_the_hash_seed():
    assert len({run_python(COMPILE + "print(digest)", PYTHONHASHSEED=s) for s in "123"}) == 1


def test_english_loads_no_other_languages_data():
    modules = run_python(COMPILE + "print(*sys.modules)").split()
    assert {"rjieba", "stopwordsiso", "Stemmer"}.isdisjoint(modules)


def test_the_examples_share_their_subjects(pages):
    texts = [path.read_text(encoding="utf-8") for path in EXAMPLES.glob("*.md")]
    holders = Counter(name for text in texts for name in pages(text))
    shared = {name for name, count in holders.items() if count > 1}
    assert {"electric telegraph", "electromagnet", "Samuel Morse", "Western Union"} <= shared
