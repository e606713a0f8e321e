import pytest

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.embedded.blocks import read_blocks


def to_plain(markdown):
    return next(read_blocks(markdown)).plain


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("A **bold** and _slanted_ [link](a_(b).html).", "A bold and slanted link."),
        ("Call ``a*b*c`` on snake_case_name.", "Call `a*b*c` on snake_case_name."),
        ("![a duck](d.png)Ducks<br>swim [1] well[^note].", "Ducks swim [1] well."),
        (r"2 \* 3 &lt; 7 <span class='x'>always</span>", "2 * 3 < 7 always"),
        ("It is so. [Laughter] Yes. (Applause.)", "It is so. Yes."),
        ("See [[page|the page]] or [this][ref].", "See the page or this."),
        ("A \x1b[31mred\x07 ` tick", "A red tick"),
        ("10<sup>5</sup>, 2<sup>n+1</sup>, H<sub>2</sub>O", "10⁵, 2ⁿ⁺¹, H₂O"),
        ("e<sup>*x*</sup>, V<sub>max</sub>, 1<sup>st</sup>", "e^(x), V_(max), 1st"),
        ('4<span style="vertical-align: super">2</span> tides<sup>[a]</sup>', "4² tides"),
        ("On ~~Monday~~ <del>or *Friday*</del> <s>now</s> Tuesday.", "On Tuesday."),
        ("<del>\n\nMonday\n\n</del>\n\nTuesday", "Tuesday"),
        ("Type <s> for ~5 to 6~ km", "Type for ~5 to 6~ km"),
        ("- [x] Pay <input type=checkbox> Book", "☒ Pay ☐ Book"),
        (r"So $a*b*c \{x_1\} [1]$ holds", r"So `$a*b*c \{x_1\} [1]$` holds"),
        ("$$\na\n- b\n$$", "`$$ a - b $$`"),
        ("**$5** or **$6** for $x$ in `$Id$`", "$5 or $6 for `$x$` in $Id$"),
        (
            r"x\[[1]], a[i][j], b[2], [0, 1] and y = [3]",
            "x[[1]], a[i][j], b[2], [0, 1] and y = [3]",
        ),
        ("Match [^a-z] in the array [1, 2]", "Match [^a-z] in the array [1, 2]"),
        (r"2\*\*3 + 4\*\*5", "2**3 + 4**5"),
    ],
)
def test_markup_is_removed(markdown, text):
    assert to_plain(markdown).text == text


def test_emphasis_is_located_in_the_plain_text():
    plain = to_plain("A [keel](k.md) is not *the  keel*.")
    assert [plain.text[start:end] for start, end in plain.stressed] == ["the keel"]


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("## The `tide` *table*\n\nTides rise.", "The tide table"),
        ("Tides\n=====\n\nTides rise.", "Tides"),
        ("Tides of the North Sea\nThe tide rises twice a day.", "Tides of the North Sea"),
        ("```yaml\ntags: [a]\n```\n\n# Tides", "Tides"),
        ("The tide rises.\n\n# Later heading", ""),
        ("# 1 Introduction\n\nThe tide rises.", ""),
        ("# I. Background\n\nThe tide rises.", ""),
        ("# Chapter 1: Introduction\n\nThe tide rises.", ""),
        ("# Introduction to tides\n\nThe tide rises.", "Introduction to tides"),
        ("# Part I: Tides\n\nThey rise.", "Part I: Tides"),
        ("# Part I: Tides\n\nThey rise.\n\n# Part II: Winds", ""),
        ("# 1984\n\nIt was wet.", "1984"),
        ("- id: 17\n- port: Oslo", ""),
        ("Tides\n\n*twice daily*\n\nThey rise.", "Tides"),
        ("Tides\n\n**Figure 1: A gauge**\n\nThey rise.", "Tides"),
    ],
)
def test_title(digest, markdown, title):
    assert digest(markdown).title == title


def test_a_title_from_metadata_wins():
    assert compile_digest(Converted("# Site name\n\nText.", title="Tides")).title == "Tides"


def test_a_title_from_metadata_is_no_markdown():
    title = "__init__ and 2*3*4"
    assert compile_digest(Converted("Text.", title=title)).title == title


def test_a_footnotes_mark_ends_its_sentence_and_is_no_part_of_a_term(digest):
    text = "The tidal turbine¹ turns all day.² The tidal turbine rests at night.<sup>a</sup>"
    result = digest(text)
    assert [quote.text for quote in result.summary] == [
        "The tidal turbine¹ turns all day.²",
        "The tidal turbine rests at night.^(a)",
    ]
    assert result.concepts[0].name == "tidal turbine"


def test_a_formula_is_quoted_whole_and_is_no_part_of_a_term(digest):
    result = digest("The $x! Y$ axis is long here. The $x! Y$ axis is wide there.")
    assert result.description == "The `$x! Y$` axis is long here."
    assert not any("$" in term.name for term in result.concepts + result.entities)


def test_text_that_is_all_struck_is_not_quoted(digest):
    assert "Monday" not in str(digest("~~We open on Monday.~~"))


def test_a_title_from_metadata_must_say_something():
    assert compile_digest(Converted("# Introduction\n\nText.", title="Introduction")).title == ""


def test_no_row_is_a_key_point(digest):
    result = digest("## Depths\n\n| Port | Note |\n|---|---|\n| Oslo | The quay is deep. |")
    assert [quote.text for quote in result.summary] == ["A table with the columns Port and Note."]


def test_a_salutation_is_not_quoted(digest):
    result = digest("Madam Chair, Mr. Mayor, and friends: The harbour has had a good year.")
    assert result.description == "The harbour has had a good year."


def test_credits_are_left_out_unless_they_are_the_document(digest):
    credits = "## Imprint\n\nOur volunteers set this book in type.\n\n"
    assert "volunteers" not in str(digest(f"# Tides\n\n{credits}## One\n\nThe sea rises daily."))
    assert "volunteers" in digest(credits).description


def test_a_long_text_without_a_title_is_described_by_its_subject(digest):
    point = "The harbour wall protects the town from storms."
    result = digest(f"{'It is so good to be here. ' * 50}{point} Mend the harbour wall. " * 4)
    assert result.description == point


def test_the_summary_holds_only_whole_sentences_of_the_documents_own_prose(digest):
    result = digest(
        "```yaml\nnote: Front matter is not prose.\n```\n\n# Kilns\n\n"
        "[Home](/) [About our kiln shop](/about)\n\n"
        "Dr. Ito fires the\nkiln at dawn. Load the kiln as follows:\n\n"
        "~~~\nThe kiln code is not prose.\n~~~\n\n<!--\nThe kiln comment is hidden.\n-->\n\n"
        "> The kiln cools for two days.\n\nAll rights reserved by the kiln makers.\n\n"
        "## References\n\n1. A history of the kiln was printed in 1990.\n"
    )
    assert [quote.text for quote in result.summary] == [
        "Dr. Ito fires the kiln at dawn.",
        "The kiln cools for two days.",
    ]


def test_a_section_called_references_may_be_prose(digest):
    result = digest("# Memory\n\n## References\n\nA reference points to a value.")
    assert result.description == "Memory: A reference points to a value."


def test_filler_text_yields_no_terms(pages):
    assert pages("Donec quis nulla vitae amet. Donec quis nulla vitae amet.") == {}


@pytest.mark.parametrize(
    ("markdown", "description"),
    [
        ("| Port | Depth |\n|---|---|\n| Oslo | 11 |", "A table with the columns Port and Depth."),
        ("```c\nint *a = *b;\n```", "int *a = *b;"),
        ("# Only a title", "Only a title"),
        ("word", "word"),
        ("<!--\nAn unclosed comment.", "An unclosed comment."),
    ],
)
def test_any_text_gets_a_summary(digest, markdown, description):
    result = digest(markdown)
    assert result.description == description
    assert result.summary
