"""Input whose cost would grow with its square is flattened, divided or refused."""

import itertools
import unicodedata

import pytest

from openkbd.kb.names import name_key
from openkbd.kb.urls import normal_url
from openkbd.prepare.convert import ConversionError, convert
from openkbd.prepare.convert.limits import FLATTENED, MAX_INDENTS
from openkbd.text.marks import MAX_MARKS, normalize
from openkbd.text.runs import FORMULA
from openkbd.text.terms import slug
from tests.harness import outcomes, write
from tests.samples import epub


def longest_run(text):
    runs = itertools.groupby(
        unicodedata.normalize("NFKD", text), lambda c: unicodedata.combining(c) > 0
    )
    return max(len(list(run)) for is_mark, run in runs if is_mark)


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73", "\uff9e\u0301", "\U0001d165\u0316"])
def test_a_long_run_of_marks_is_divided_and_loses_none(marks):
    text = "x" + marks * 500
    markdown = convert(text.encode(), "text").markdown.strip()
    for result in (markdown, name_key(text), slug(text) + "\u0301"):
        assert longest_run(result) <= 2 * MAX_MARKS  # one character may be two marks
    kept = unicodedata.normalize("NFD", markdown.replace("\u034f", ""))
    assert kept == unicodedata.normalize("NFD", text)


def test_real_writing_is_normalised_as_ever():
    text = "Vie\u0302\u0323t שָׁלוֹם नमस्ते བོད་སྐད ｶﾞ " + "─" * 80 + "\u093e" * 80
    assert normalize("NFKC", text) == unicodedata.normalize("NFKC", text)


def test_an_escaped_dollar_sign_starts_no_search_for_a_formulas_end():
    assert FORMULA.search(r"\$a$") is None


def test_a_host_of_endless_marks_is_no_address():
    assert normal_url("https://a" + "\u0301\u0316" * 3000 + ".org/") is None


@pytest.mark.parametrize(
    ("opening", "closing"), [("<blockquote>", "</blockquote>"), ("<ul><li>", "</li></ul>")]
)
@pytest.mark.parametrize("format", ["html", "mail", "office"])
def test_deep_quotations_and_lists_keep_their_words_at_a_bounded_depth(format, opening, closing):
    words = [f"w{number}" for number in range(100)]
    page = "".join(opening + word for word in words) + closing * len(words)
    data = {"html": page.encode(), "mail": f"Content-Type: text/html\n\n{page}".encode()}
    result = convert(data.get(format) or epub(page), format)
    assert [word for word in result.markdown.split() if word.isalnum()] == words
    assert max(map(len, result.markdown.splitlines())) <= 2 * MAX_INDENTS + len(words[-1])
    assert result.warnings == (FLATTENED,)


@pytest.mark.parametrize(
    ("text", "format", "cause"),
    [
        ("<blockquote>a" * 1600, "html", "1,000 deep"),
        ("<ul><li>a" * 600, "html", "1,000 deep"),
        ("<table><tr><td>a" * 400, "html", "1,000 deep"),
        ("".join(f"<p><b id={n}>a</p>" for n in range(60)), "html", "formatting tags open"),
        ("<style>" + "p{display:none}" * 5001 + "</style>a", "html", "5,000 rules"),
        ("Content-Type: message/rfc822\n\n" * 60 + "\na", "mail", "50 deep"),
    ],
    ids=["quotations", "lists", "tables", "formatting", "rules", "forwards"],
)
def test_what_is_past_a_limit_is_refused(text, format, cause):
    with pytest.raises(ConversionError, match=cause):
        convert(text.encode(), format)


@pytest.mark.parametrize(
    ("opening", "item"),
    [("", "<p>a"), ("<ul>", "<li><span>a"), ("<table>", "<tr><td><font size={}>a")],
)
def test_end_tags_that_are_left_out_are_not_nesting(opening, item):
    page = opening + "".join(item.format(number) for number in range(1100))
    assert convert(page.encode(), "html").markdown.count("a") == 1100


def test_deep_json_is_shown_as_it_is():
    text = '{"a":' * 100 + "1" + "}" * 100
    result = convert(text.encode(), "json")
    assert result.markdown == f"```json\n{text}\n```\n"
    assert "64 deep" in result.warnings[0]


def test_the_command_refuses_one_and_adds_the_other(kb, docs):
    write(docs, {"deep.html": "<blockquote>a" * 1600, "marks.md": "A" + "\u0301\u0316" * 5000})
    assert outcomes(kb.json("add", docs, expect=1)) == {"deep.html": "failed", "marks.md": "added"}
