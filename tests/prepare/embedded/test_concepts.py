import pytest

from openkbd.prepare.embedded.english import singular

PADDING = "It was so, and then it was not so at all. " * 110


@pytest.mark.parametrize(
    ("note", "subject"),
    [
        ("We fitted a heat pump. Heat pumps are quiet.", "heat pump"),
        ("# Sourdough\n\nFeed it daily.", "sourdough"),
        ("# Crop Rotation\n\nIt rests the soil.", "crop rotation"),
        ("Photosynthesis makes sugar. Plants need photosynthesis.", "photosynthesis"),
        ("She has studied soil erosion. He has studied soil erosion.", "soil erosion"),
        ("We built a Markov chain. The Markov chain converges.", "Markov chain"),
        ("We rely on two-phase commit. Two-phase commit is slow.", "two-phase commit"),
        ("Sign the bill of lading. Keep all bills of lading.", "bill of lading"),
    ],
)
def test_a_short_note_yields_its_subject(pages, note, subject):
    assert [name for name, term in pages(note).items() if not term.type] == [subject]


def test_a_proper_adjective_keeps_its_capital(digest):
    assert digest("We saw Italians cut Italian leather.").concepts[0].name == "Italian leather"


def test_furniture_and_everyday_words_make_no_page(pages):
    text = "In this chapter, the following example shows a way. See Appendix B for the problem. "
    assert pages(text * 5) == {}


def test_a_name_with_an_everyday_noun_is_not_an_idea(pages):
    text = "The `setup` function calls a Python program on the hash table. " * 4
    assert set(pages(text + PADDING)) == {"hash table", "Python"}


def test_a_term_padded_with_an_everyday_noun_is_no_second_page(pages):
    text = "Fit a bilge pump. Open the bilge pump box. " * 2
    assert set(pages(text)) == {"bilge pump"}


def test_slight_phrases_are_listed_after_the_subject_as_incidental(digest):
    concepts = digest(
        "Tidal turbines need strong currents, sealed bearings and subsea cables. Marine growth,"
        " salt corrosion and storm damage raise the maintenance costs of tidal turbines, as do"
        " vessel hire, diver safety and grid connection."
    ).concepts
    assert (concepts[0].name, concepts[0].incidental) == ("tidal turbine", False)
    assert len(concepts) >= 10
    assert all(concept.incidental for concept in concepts[1:])


@pytest.mark.parametrize(
    "text",
    [
        "We use a support vector machine (SVM). The SVM is fast. SVMs scale well.",
        "We use an SVM (support vector machine). The SVM is fast.",
    ],
)
def test_an_acronym_is_an_alias_of_its_long_form(pages, text):
    assert {name: term.aliases for name, term in pages(text).items()} == {
        "support vector machine": ("SVM",)
    }


def test_a_term_is_either_a_concept_or_an_entity(digest):
    result = digest("We value open source. They back Open Source. We all use open source.")
    assert [term.name.lower() for term in result.concepts + result.entities].count(
        "open source"
    ) == 1


@pytest.mark.parametrize(
    ("sentence", "defines"),
    [
        ("A sextant is an instrument for measuring angles.", True),
        ("Sextants are optical instruments for navigators.", True),
        ("A *sextant* measures the height of a star.", True),
        ("An instrument with a graded arc is called a sextant.", True),
        ("An instrument with this arc is called a sextant.", False),
        ("A sextant is a good thing to own.", False),
        ("Sextants are a powerful tool for the navigator.", False),
        ("A sextant is an example of the maker's craft.", False),
        ("A *sextant* can rust in the damp air of a cabin.", False),
        ("Figure 2 shows a brass device known as a sextant.", False),
        ("The thing is called a sextant.", False),
        ("The price of a sextant is a barrier.", False),
        ("Is a sextant an instrument for angles?", False),
        ("The sextant is lying on the chart table.", False),
    ],
)
def test_only_a_definition_opens_a_page(pages, sentence, defines):
    best = pages(f"# Sextant\n\nSailors once carried a sextant on every voyage. {sentence}")
    assert best["sextant"].quotes[0].defines == defines
    assert not defines or best["sextant"].quotes[0].text == sentence.replace("*", "")


@pytest.mark.parametrize(
    "sentence",
    ["Peru's cloud forest is a wet and steep place.", "A cloud forest is the wettest place here."],
)
def test_a_remark_on_one_case_is_no_definition(pages, sentence):
    term = pages(f"We saw a cloud forest. {sentence}")["cloud forest"]
    assert not any(quote.defines for quote in term.quotes)


def test_symbols_and_numbered_statements_make_no_page(pages):
    text = "By Lemma 2 and this lemma, we see that Xi exceeds A1, that yj holds, and so does AI. "
    assert set(pages(text * 4)) == {"AI"}


def test_evidence_names_its_page_or_else_its_section(pages):
    text = "## Care\n\nOil the bilge pump monthly. Test the bilge pump weekly."
    assert pages("# Boats\n\n" + text)["bilge pump"].quotes[0].place == "Care"
    assert pages("<!-- page 7 -->\n" + text)["bilge pump"].quotes[0].place == "page 7"


def test_a_document_about_a_term_outweighs_one_that_uses_it(pages):
    text = "Oil the bilge pump monthly. Test the bilge pump weekly."
    assert pages("# Bilge pumps\n\n" + text)["bilge pump"].weight > pages(text)["bilge pump"].weight


@pytest.mark.parametrize(
    "pair",
    [
        *("batteries battery", "caches cache", "branches branch", "viruses virus", "houses house"),
        *("analyses analysis", "matrices matrix", "CPUs CPU", "physics physics", "series series"),
        *("status status", "Node.js Node.js", "equilibria equilibrium"),
    ],
)
def test_singular(pair):
    plural, expected = pair.split()
    assert singular(plural) == expected
