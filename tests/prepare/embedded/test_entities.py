import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yesterday Marie Curie left for Poland.", {"Marie Curie": "person", "Poland": "place"}),
        ("We met Prime Minister Zanele Okoro on Monday.", {"Zanele Okoro": "person"}),
        ("We thank Engineer Paul Varga.", {"Paul Varga": "person"}),
        ("It was Ludwig van Beethoven.", {"Ludwig van Beethoven": "person"}),
        ("The Bank of England raised rates.", {"Bank of England": "organization"}),
        ("Ask Paul Varga of Ohio.", {"Paul Varga": "person", "Ohio": "place"}),
        ("Ask the Food and Drug Administration.", {"Food and Drug Administration": "organization"}),
        ("Ask the Land and Water Trust Fund.", {"Land and Water Trust Fund": "organization"}),
        ("We swam in Lake Orta after World War I.", {"Lake Orta": "place", "World War I": "event"}),
        ("We write C++ and C# at Zorblat.", {"C++": "other", "C#": "other", "Zorblat": "other"}),
        ("Kubernetes restarts containers.", {"Kubernetes": "other"}),
        ("We paid Voss GmbH & Co. KG today.", {"Voss GmbH & Co. KG": "organization"}),
        ("We read J.H. Varga on it.", {"J.H. Varga": "person"}),
        ("It was written in C, and needs a C compiler.", {"C": "other"}),
        ("If the clock C stops, then C sends a vote to every node in C.", {}),
        ("Clients MUST NOT retry, and SHOULD wait.", {}),
        ("By Rule B2 and Algorithm 3, this rule and algorithm hold.", {}),
        ("For more, see How Zorblat stores data.", {}),
        ("See the Rejected Ideas section.", {}),
        ("Mr. Speaker, see Figure 3. Although it rained, I went.", {}),
        ("# Growing Better Tomatoes\n\nWater them well.", {}),
    ],
)
def test_names_and_their_types(digest, text, expected):
    assert {term.name: term.type for term in digest(text).entities} == expected


@pytest.mark.parametrize(
    ("text", "name", "aliases"),
    [
        (
            "Marie Curie won. Curie, or Marie S. Curie, won again.",
            "Marie Curie",
            ("Marie S. Curie", "Curie"),
        ),
        ("# Zanele Dlamini\n\nLast year Dlamini won.", "Zanele Dlamini", ("Dlamini",)),
        (
            "The World Health Organization (WHO) met. So WHO acted.",
            "World Health Organization",
            ("WHO",),
        ),
        ("The European Space Agency met. Then ESA acted.", "European Space Agency", ("ESA",)),
        ("We sued Zorblat Inc last year, and Zorblat paid.", "Zorblat", ("Zorblat Inc",)),
    ],
)
def test_names_of_one_thing_are_one_entity(digest, text, name, aliases):
    assert [(term.name, term.aliases) for term in digest(text).entities] == [(name, aliases)]


def test_a_shared_surname_joins_neither_person(pages):
    found = pages("Marie Curie met Pierre Curie. Later Curie taught.")
    assert found["Marie Curie"].aliases == found["Pierre Curie"].aliases == ()


def test_an_office_holder_is_not_taken_for_a_namesake(pages):
    assert pages("We thank Governor Varga, and also Anna Varga.")["Anna Varga"].aliases == ()
    assert pages("We thank Governor Anna Varga. So Governor Varga left.")["Anna Varga"].aliases


def test_a_town_is_not_taken_for_the_person_it_is_named_after(pages):
    assert pages("We read Charles Darwin. We live in Darwin.")["Charles Darwin"].aliases == ()


def test_a_thing_named_after_a_person_is_not_evidence_of_them(pages):
    found = pages("The Fourier series is much used today. We owe it to the work of Joseph Fourier.")
    assert found["Joseph Fourier"].quotes[0].text.endswith("Joseph Fourier.")


def test_nationalities_and_bare_first_names_make_no_page(pages):
    assert pages("We met Anna, who is French. Then Anna left, being French.") == {}


def test_shouted_words_and_variables_make_no_page(pages):
    assert set(pages("It is REQUIRED that we set newValue on macOS. " * 3)) == {"macOS"}


def test_running_lines_and_citations_make_no_page(pages):
    page = """<!-- page {0} -->

{0} Harbour Pilots Quarterly

We sailed on day {0} with Anna Varga.

Annals of Coastal Shipping, Vol. 4, No. 2, 1988.

"""
    assert set(pages("# Week\n\n" + "".join(map(page.format, (1, 2, 3))))) == {"Anna Varga"}
