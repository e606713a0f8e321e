import pytest

from openkbd.prepare.references import references


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(see HTTP://Example.ORG:80/a/../b#top).", "http://example.org/b"),
        ("[x](https://example.org/Tide_(sea))", "https://example.org/Tide_(sea)"),
        ("At https://example.org/Tide_(sea), too", "https://example.org/Tide_(sea)"),
        ("**https://example.org/a\\_b**", "https://example.org/a_b"),
        ("<https://me:pw@example.org?utm_source=x&amp;q=%7e%2f>", "https://example.org/?q=~%2F"),
        ("https://bücher.example/ä。", "https://xn--bcher-kva.example/%C3%A4"),
        ("www.example.org.", "https://www.example.org/"),
        ("doi:10.1000/A(1)b; https://dx.doi.org/10.1000/a(1)B", "doi:10.1000/a(1)b"),
        ("arXiv:1706.03762v2, https://arxiv.org/pdf/1706.03762v7.pdf", "arxiv:1706.03762"),
        ("RFC 0793, [RFC793](https://www.rfc-editor.org/rfc/rfc793.html)", "rfc:793"),
        ("[x](https://a.org/b_%28c%29#d) (https://a.org/b_(c))(e)", "https://a.org/b_(c)"),
        ("«https://a.org/b» https://a.org/b… https://a.org/b—so", "https://a.org/b"),
        ("~~https://a.org/b~~ &lt;https://a.org/b&gt; https://a.org/b،", "https://a.org/b"),
        ("https://a.org/b,https://a.org/b#c;https://a.org/b.#d", "https://a.org/b"),
        ("[x](<https://a.org/b c>)", "https://a.org/b%20c"),
        ("[https://a.org/lo](https://a.org/long) [ng](https://a.org/long)", "https://a.org/long"),
        ("https://a.org/2020/https://b.org/c", "https://a.org/2020/https://b.org/c"),
        ("“doi:10.1000/a” doi.org/10.1000/a#b 10.1000/a。", "doi:10.1000/a"),
        ("arxiv.org/abs/1706.03762/", "arxiv:1706.03762"),
        ("Notes\n~~~~~\n\nSee RFC\n793.", "rfc:793"),
    ],
)
def test_spellings_of_a_reference_are_one(text, expected):
    assert references(text) == (expected,)


@pytest.mark.parametrize(
    "text",
    [
        "![a picture](https://example.org/a.png)",
        "```sh\ncurl https://example.org\n```",
        "- Run:\n\n  ```sh\n  curl https://example.org\n  ```",
        '<img src="https://example.org/a.png"> ![b](https://example.org/b_(1).png)',
        "[a](mailto:a@example.org) [b](ftp://example.org/) [c](notes.md) http:// http://[x",
        "version 10.12/3, and https://example.org:99999/",
    ],
)
def test_what_is_no_citation(text):
    assert references(text) == ()
