import pytest

from openkbd.kb.records import Origin
from openkbd.prepare.convert import convert
from openkbd.prepare.convert.neighbours import FolderPictures
from tests.samples import png


def test_a_page_loses_its_menus_and_its_title_loses_the_site():
    page = b"""<title>Spring tides | Harbour News</title>
        <meta property="article:published_time" content="2024-03-05T10:00:00Z">
        <nav><a href="/">Home</a></nav><script>track()</script>
        <header><h1>Spring tides <a href="#top">#</a></h1></header>
        <form><p>See <a href="#below">below</a>.</p><button>Share</button></form>"""
    result = convert(page, "html")
    assert result.markdown.split() == ["#", "Spring", "tides", "See", "below."]
    assert (result.title, result.date) == ("Spring tides", "2024-03-05")


@pytest.mark.parametrize("anchor", ["#tide", "#Tide_(sea)", "#high water"])
@pytest.mark.parametrize("label", ["below", "[2]"])
def test_a_link_within_the_page_leaves_only_its_words(anchor, label):
    page = f'<p>See <a href="{anchor}">{label}</a> now.</p>'
    for origin in (None, Origin("https://example.org/", "")):
        assert convert(page.encode(), "html", origin=origin).markdown == f"See {label} now.\n"


@pytest.mark.parametrize(
    ("declared", "saved_as", "text"),
    [
        ("ISO-8859-2", "iso-8859-2", "łódź"),
        ("iso-8859-1", "cp1252", "it’s €5"),
        ("iso-8859-1", "utf-8-sig", "it’s €5"),
        ("utf-8", "utf-16", "it’s €5"),
        ("utf-16", "utf-8", "it’s €5"),
        ("no-such-charset", "utf-8", "it’s €5"),
    ],
)
def test_a_declared_charset_is_honoured_where_it_can_be_true(declared, saved_as, text):
    page = f'<meta charset="{declared}"><p>{text}</p>'
    assert convert(page.encode(saved_as), "html").markdown == text + "\n"


@pytest.mark.parametrize(
    "declaration",
    [
        '<?xml version="1.0" encoding="KOI8-R"?>',
        '<!doctype html><meta content="text/html; charset=koi8-r" http-equiv="Content-Type">',
        '<!-- <meta charset="cp1251"> --><meta charset=koi8-r>',
    ],
)
def test_each_way_to_declare_a_charset_is_read(declaration):
    page = f"{declaration}<p>яж</p>".encode("koi8-r")
    assert convert(page, "html").markdown == "яж\n"


def test_a_description_that_mentions_a_charset_declares_none():
    page = '<meta name="description" content="When to write charset=koi8-r"><p>café</p>'
    assert convert(page.encode(), "html").markdown == "café\n"


def test_a_link_within_the_page_keeps_its_code():
    page = b'<p>Use <a href="#add"><code>+=</code></a> here.</p>'
    assert convert(page, "html").markdown == "Use `+=` here.\n"


def test_tags_in_comments_and_scripts_do_not_count():
    page = b"""<!-- <title>Old</title><base href="/old/"> --><base href="/new/"><title>New</title>
        <script>"<main>"</script><meta content="2024-03-05" name="DC.date"><p>Advert</p>
        <main role="main"><a href="tide">Tide</a></main>"""
    result = convert(page, "html", origin=Origin("https://example.org/", ""))
    assert result.markdown == "[Tide](https://example.org/new/tide)\n"
    assert (result.title, result.date) == ("New", "2024-03-05")


def test_tags_shown_as_text_stay_text_and_code_stays_code():
    page = b"<p>Use &lt;script&gt; or <code>&lt;b&gt;</code></p><pre>&lt;i&gt; f[0](#1)</pre>"
    assert convert(page, "html").markdown == "Use \\<script> or `<b>`\n\n```\n<i> f[0](#1)\n```\n"


def test_the_images_of_a_saved_page_are_taken_in(tmp_path):
    (tmp_path / "page files").mkdir()
    (tmp_path / "page files/map (1).png").write_bytes(png())
    page = b'<p>Here <img src="page files/map (1).png" alt="Map"></p>'
    result = convert(page, "html", neighbours=FolderPictures(bytes(tmp_path / "a")))
    assert result.markdown == "Here ![Map](openkbd-image:map-1.png)\n"
    assert result.images == {"map-1.png": png()}


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        ("Look!<a href=u>Here</a> a[0]<span>(b)</span>", r"Look\![Here](u) a[0\](b)"),
        ("<pre>See <a href=u>RFC 20</a></pre>", "```\nSee RFC 20\n```"),
        ("<nobr>1</nobr>\n<ix:n>2</ix:n>\n<ix:n>3</ix:n>", "1 2 3"),
        ('5<b style="display:block">6</b>7', "5 **6** 7"),
        ('<div style="display:flex"><span>1</span><span>2</span></div>', "1 2"),
        ("<table><tr><th>10<br>200<th>b</table>", "| 10<br>200 | b |\n| --- | --- |"),
        (
            "<table><tr><td><h1>Bill</h1><table><tr><th>a<th>b</table><td>Side"
            "<tr><td>Total<td><td>5</table>",
            "# Bill\n\n| a | b |\n| --- | --- |\n\nSide\n\nTotal | 5",
        ),
    ],
)
def test_neighbours_do_not_run_together(page, markdown):
    assert convert(page.encode(), "html").markdown == markdown + "\n"
