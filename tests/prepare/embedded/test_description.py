"""Which sentence describes a document, and which may not open anything."""

import pytest

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded import compile_digest
from openkbd.wiki.escape import prose

RIVALS = "Existing gauges drift in cold water [3]. Marsh et al. built a gauge that needs no float. "
OWN = "We present Limpet, a tide gauge that calibrates itself against the moon."
BODY = "\n\n## 1 Introduction\n\n" + "Tide gauges stand in most harbours of the world. " * 4
COVER = (
    "# Self-calibrating tide gauges\n\n"
    "Ann Lee, Dept. of Marine Science, University of Bergen, Norway."
    "\n\nThis paper is included in the Proceedings of the Ninth Workshop on Tides.\n\n"
    "Copyright 2019 by the authors of this work. This work was supported in part by a grant.\n\n"
)


@pytest.mark.parametrize(
    "label",
    ["## Abstract\n\n", "**Abstract.** ", "Abstract—", "ABSTRACT\n\n", "Summary: ", ""],
)
def test_a_paper_is_described_by_what_it_does(digest, label):
    result = digest(f"{COVER}{label}{RIVALS}{OWN} We also test it at sea.{BODY}")
    assert result.description == OWN
    points = " ".join(quote.text for quote in result.summary)
    assert OWN in points
    assert not any(word in points for word in ("Bergen", "Proceedings", "grant", "Abstract"))


@pytest.mark.parametrize(
    ("heading", "before", "abstract"),
    [
        ("Abstract", "The board has turned the plan down.", "Gauges can be read from the shore."),
        (
            "Zusammenfassung",
            "Der Vorstand hat den Plan nach langer Beratung abgelehnt.",
            "In dieser Arbeit wird ein Pegel beschrieben, der sich selbst eicht.",
        ),
        (
            "Résumé",
            "Le conseil a rejeté le projet après une longue séance.",
            "Cet article présente une jauge qui se règle toute seule dans le port.",
        ),
    ],
)
def test_an_abstract_comes_before_the_opening(digest, heading, before, abstract):
    result = digest(f"# Pegel\n\n{before}\n\n## {heading}\n\n{abstract}")
    assert result.description.removeprefix("Pegel: ") == abstract


def test_a_closing_summary_is_no_description(digest):
    text = f"# Gauges{BODY * 2}\n\n## Summary\n\nYou have now seen every part of it at work."
    assert digest(text).description.startswith("Tide gauges stand")


@pytest.mark.parametrize(
    ("stated", "description"),
    [
        ("How to read a gauge. For pilots.", "How to read a gauge. For pilots."),
        (RIVALS * 2 + OWN, OWN),
        ("Gauges", "Tide gauges stand in most harbours of the world."),
        ("", "Tide gauges stand in most harbours of the world."),
    ],
)
def test_the_authors_own_description_comes_first(stated, description):
    converted = Converted(BODY, "Gauges", properties={"description": stated})
    assert compile_digest(converted).description == description


@pytest.mark.parametrize(
    "leaning",
    [
        "Tide mills built in this simple style are a cheap source of power for a tide mill town.",
        "However, it is a tide mill that grinds the corn of the whole tide mill town.",
        "The tide mill is also a landmark for the ships that pass the tide mill.",
        "We review their use in a tide mill, since each tide mill has two.",
        "Such a tide mill is a machine that any town with a tide mill can mend.",
        "Its wheel and pond are together known as a tide mill, or a tide mill works.",
        "A tide mill is a machine that lets the tide mill town solve (c).",
        "A tide mill is a machine that gives a tide mill town all of the above.",
        "A tide mill is a machine that does the latter for a tide mill town.",
    ],
)
def test_a_sentence_that_leans_opens_nothing(digest, leaning):
    rest = "Millers worked at any hour of the day or night."
    result = digest(f"# The tide mill\n\nWell, why not? {leaning} {rest}")
    assert result.description == f"The tide mill: {rest}"
    assert result.summary[0].text != leaning
    [quote] = {q for term in result.concepts for q in term.quotes if q.text == leaning}
    assert quote.fragment
    assert not quote.defines


@pytest.mark.parametrize(
    "text",
    [
        "This RFC proposes a new way to number the berths of a harbour.",
        "It is proposed to number the berths of the harbour from the north.",
        "Pilots must (a) hold a licence and (b) know the berths of the harbour.",
        "The harbour has a quay and a slip, and the latter is closed this year.",
        "We met the former mayor on a quay that stands well above the spring tides.",
        "Vessels such as ferries pay no harbour dues this year.",
    ],
)
def test_a_sentence_may_point_at_its_own_document_or_at_nothing(digest, text):
    assert digest(f"Well, why not? {text} Pilots have asked about berths.").description == text


def test_quotes_keep_their_citations_and_numbers(digest):
    sentences = [
        "The tide mill [12] is a mill that the sea drives [3, 4][7].",
        "Clocks order events (Lamport et al. 1978; cf. Part 2) as PEP 484 says for 3.X and .NET.",
        "The tide mill was known in Roman times.[5]",
    ]
    result = digest(" ".join(sentences))
    assert [quote.text for quote in result.summary] == sentences
    assert result.concepts[0].quotes[0].defines


def test_labels_fields_and_remarks_are_no_key_points():
    result = compile_digest(
        Converted(
            "<!-- page 1 -->\n# Dredging\n\nReviewer: Ann Lee of the harbour board staff.\n\n"
            "Keywords: silt and mud in the channel.\n\nNext: how the silt is dumped at sea.\n\n"
            "**Comment by Bo:** The silt figure looks wrong to me.\n\n"
            "Please check the silt again.\n\n"
            "> **Speaker's notes:** The channel fills with silt every spring.\n\n"
            "<!-- page 2 -->\nThe dredger clears the channel in a week.\n\n"
            "> Note by Ada: The dredger is far too slow.\n\n---\n\n"
            "**Page footer:** The harbour board printed all the slides.\n\nDo not pass them on.",
            properties={"reviewer": "Ann Lee"},
        )
    )
    assert [quote.text for quote in result.summary] == [
        "The channel fills with silt every spring.",
        "The dredger clears the channel in a week.",
    ]


@pytest.mark.parametrize("text", ["- more boats", "Click the blue icon on the left."])
def test_a_document_with_no_opening_is_described_by_its_headings(digest, text):
    slides = "".join(f"## {name}\n\n{text}\n\n" for name in ("Berths", "Dues", "Dredging"))
    assert digest(f"# Port plan\n\n{slides}").description == "Port plan: Berths; Dues; Dredging"


@pytest.mark.parametrize(
    "opening", ["Ask at the gate if you need a port pass.", "Bring a warm coat in winter."]
)
def test_headings_tell_more_than_an_aside(digest, opening):
    sections = "".join(f"## {name}\n\n- more boats\n\n" for name in ("Berths", "Dues", "Dredging"))
    description = digest(f"# Port plan\n\n{opening}\n\n{sections}").description
    assert description == "Port plan: Berths; Dues; Dredging"


def test_code_is_shown_as_code_or_as_plain_text(digest):
    result = digest("Call `__init__` to turn `[[a]]` into `</b>` at once.")
    shown = r"Call `__init__` to turn \[\[a\]\] into &lt;/b> at once."
    assert prose(result.description) == prose(result.summary[0].text) == shown


@pytest.mark.parametrize(
    ("abstract", "description"),
    [
        ("Cold water is hard on floats.", "Tide gauges: Cold water is hard on floats."),
        ("Cold is hard on floats. We measure the drift.", "Tide gauges: We measure the drift."),
        ("We measured a gauge. We have built a new gauge.", "We have built a new gauge."),
    ],
)
def test_the_title_stands_before_a_sentence_that_does_not_name_it(digest, abstract, description):
    assert digest(f"# Tide gauges\n\n## Abstract\n\n{abstract}{BODY}").description == description


def test_a_form_is_called_one(digest):
    questions = "Please say if you can swim well. ☐ Yes ☐ No\n\n" * 4
    assert (
        digest(f"# Berth request\n\n{questions}").description == "Berth request: A form to fill in."
    )


def test_a_speech_is_described_by_its_main_terms(digest):
    terms = ("harbour wall", "ferry service", "fish market")
    body = "".join(f"We need the {term}. A {term} is costly. " for term in terms) * 5
    description = digest(f"Ladies and gentlemen, it is good to be here. {body}").description
    assert description.startswith("A speech on ")
    assert all(term in description for term in terms)
