"""What the server sends, and what it refuses."""

import html
import os
import re
import signal
import socket
import subprocess

import pytest

from openkbd.serve.reading import PART_SIZE
from tests.harness import note, tree, write
from tests.readonly import unprivileged
from tests.samples import png
from tests.serve.site import Site


def article(reply):
    return re.search(r"<article>(.*)</article>", reply.text, re.DOTALL)[1]


def links(text):
    return [
        html.unescape(address) for address in re.findall(r'<[^<>]*? (?:href|src)="(/[^"#]*)', text)
    ]


def test_every_link_leads_somewhere_and_browsing_changes_nothing(site):
    before = tree(site.kb.wiki), tree(site.kb.state / "journal")
    waiting, seen = (
        ["/wiki/index.md", "/ask?q=puffins", "/search?q=tidal", "/backlinks/concepts/tidal-power"],
        set(),
    )
    came_from = dict.fromkeys(waiting)
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            reply = site.get(path)
            assert reply.status == 200, (path, came_from[path])
            text = reply.text if reply.headers.get_content_type() == "text/html" else ""
            found = [link for link in links(text) if "&" not in link]  # one filter at most
            came_from |= dict.fromkeys(found, path)
            waiting += found
    assert {"/documents/failed", "/history?name=tide-1", "/wiki/explorations/sketch.png"} < seen
    assert (tree(site.kb.wiki), tree(site.kb.state / "journal")) == before


def test_a_persons_page_may_link_as_obsidian_does(site):
    text = article(site.get("/wiki/explorations/idea.md"))
    assert links(text) == [
        "/wiki/concepts/tidal-power.md",
        "/wiki/sources/tide-1.md",
        "/wiki/concepts/tidal-power.md",
        "/wiki/explorations/sketch.png",
    ]
    assert 'tide-1.md#s-notes-on-tidal-power"' in text
    assert '<span class="missing">nowhere</span> and <code>[[code]]</code>' in text
    assert 'href="#s-the-end"' in text
    assert '<h2 id="s-the-end">' in text
    assert "private" not in text


def test_a_documents_markup_is_stripped_of_all_that_acts(site):
    reply = site.get("/wiki/explorations/tricks.md")
    tags = " ".join(re.findall(r"<[^>]*>", article(reply).replace("127.0.0.1/beacon", "")))
    assert not re.search(r'ran|beacon|script|iframe|svg|style|meta|form|input|class="alert', tags)
    assert re.search(r'<a href="http://127.0.0.1/beacon.png"[^>]*>Remote chart</a>', reply.text)
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize("path", ["/status", "/documents/committed", "/search?q=walrus+<i>"])
def test_file_names_and_queries_stay_text(site, path):
    text = site.get(path).text
    assert "&lt;" in text
    assert not re.search(r"<i>|<b onclick|<script>", text)


def test_only_its_own_names_are_answered(site):
    for path in ("/wiki/index.md", "/static/style.css", "/nowhere"):
        refused = site.get(path, Host=f"wiki.example:{site.port}")
        assert (refused.status, refused.headers.get_content_type()) == (400, "text/plain")
    assert site.get("/wiki/index.md", Host="localhost:1234").status == 200
    assert site.get("/wiki/index.md", method="POST").status == 405


def test_nothing_outside_the_wiki_is_served(kb):
    kb.run("init")
    write(kb.root, {"secret.md": "walrus", "secret.png": png(), "wiki/.hidden/a.md": "walrus"})
    write(kb.wiki, {"script.js": "walrus", "page.html": "walrus"})
    for name, target in {"a.md": "secret.md", "a.png": "secret.png", "up": "."}.items():
        (kb.wiki / name).symlink_to(kb.root / target)
    os.mkfifo(kb.wiki / "pipe.md")
    site = Site(kb)
    for path in (
        *("../secret.md", "..%2fsecret.md", "%2e%2e/secret.png", f"%2f{kb.root}/secret.md"),
        *("a.md", "a.png", "up/secret.md", ".hidden/a.md", "script.js", "page.html", "pipe.md"),
        *("%00.md", "%ff.md", "x" * 5000 + ".md"),
    ):
        reply = site.get(f"/wiki/{path}")
        assert reply.status in (308, 404), path
        assert "walrus" not in reply.text
    assert "No page holds" in site.get("/search?q=walrus").text


def test_long_pages_and_lists_come_in_parts(kb):
    kb.run("init")
    text = "# Long\n\n" + f"{'word ' * 2000}\n\n" * (PART_SIZE // 10_000 + 2) + "The end."
    write(kb.wiki, {"long.md": text} | {f"many/{n:03d}.md": "walrus [[long]]" for n in range(201)})
    site = Site(kb)
    assert "The end." not in site.get("/wiki/long.md").text
    assert "All 201 pages" in site.get("/wiki/long.md").text
    assert "The end." in site.get("/wiki/long.md?part=2").text
    for path in ("/pages/many?", "/backlinks/long?", "/search?q=walrus&"):
        first, second = (
            {link for link in links(site.get(f"{path}part={part}").text) if "/wiki/many" in link}
            for part in (1, 2)
        )
        assert first
        assert second
        assert not first & second
        assert site.get(f"{path}part={10**30}").status == 200


def test_the_history_of_a_file_whose_name_is_not_utf_8(kb):
    path = kb.raw / os.fsdecode(b"caf\xe9.md")
    kb.run("add", write(kb.raw, {path.name: note(0)}))
    path.write_text("")
    kb.run("add", kb.raw, expect=1)
    site = Site(kb)
    (address,) = (link for link in links(site.get("/status").text) if "history" in link)
    text = site.get(address).text
    assert "History of caf\\xe9.md" in text
    steps = ["failed", "added"]
    assert re.findall(r"<b>(.*?)</b>", text) == steps
    assert "the file is empty" in text
    assert site.get("/history?name=nobody").status == site.get("/history?path=%00").status == 404
    site.server.stop(signal.SIGINT)


def test_a_port_in_use_is_one_line(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = site.kb.run("serve", "--port", taken.getsockname()[1], expect=2)
    assert run.stderr.endswith("(address already in use); give another --port\n")


def test_documents_with_one_title_are_told_apart_in_their_list(site):
    names = re.findall(r"tidal power</a>\s*<small>(.*?)<", site.get("/pages/summaries").text)
    assert names == ["tide-1", "tide-2"]


def test_documents_links_to_each_other_lead_to_their_pages_and_sections(kb):
    first = "See [more](Next%20steps.html#the-end) and [the web](https://example.org/#top)."
    first = f"---\nseen: twice\n---\n## First steps\n\n{first} [[1]](https://example.org/1)"
    kb.run("add", write(kb.raw, {"a.md": first, "Next steps.html": "<h1>The end</h1><p>Done."}))
    site = Site(kb)
    assert article(site.get("/wiki/sources/a.md")).count("First steps") == 1
    addresses = re.findall(r'href="(.*?)"', article(site.get("/wiki/sources/a.md")))
    on_the_web = ["https://example.org/#top", "https://example.org/1"]
    assert addresses == ["/wiki/sources/Next-steps.md#s-the-end", *on_the_web]
    target = site.get("/wiki/sources/Next-steps").headers["Location"]
    assert 'id="s-the-end"' in site.get(target).text
    assert site.get("/wiki/sources/other.html").status == 404


def test_a_file_that_cannot_be_read_fails_alone_and_says_why(kb):
    kb.run("init")
    files = {"a.md": "A walrus. [[closed]] ![[closed.png]]", "closed.md": "", "closed.png": png()}
    write(kb.wiki, files | {"vast.md": ""})
    os.truncate(kb.wiki / "vast.md", 10**11)
    for name in ("closed.md", "closed.png"):
        (kb.wiki / name).chmod(0)
    site = Site(kb, prefix=unprivileged())
    assert "A walrus." in site.get("/wiki/a.md").text
    steps = {"closed.md": "make it readable", "closed.png": "make it readable", "vast.md": "split"}
    for name, step in steps.items():
        reply = site.get(f"/wiki/{name}")
        assert (reply.status, name in reply.text, step in reply.text) == (403, True, True)
    results = site.get("/search?q=walrus").text
    assert "/wiki/a.md" in results
    assert "wiki/closed.md was not searched" in results


@pytest.fixture
def deep_folder(kb):
    """Made and deleted without Python's own functions for that, which recurse."""
    kb.run("init")
    subprocess.run(["mkdir", "-p", folder := kb.wiki / ("a/" * 1100)], check=True)
    yield folder
    subprocess.run(["rm", "-r", kb.wiki / "a"], check=True)


def test_a_page_below_a_thousand_folders_is_found_and_shown(kb, deep_folder):
    (deep_folder / "deep.md").write_text("A walrus.")
    site = Site(kb)
    (address,) = (link for link in links(site.get("/search?q=walrus").text) if "deep" in link)
    assert address.partition("?")[0] == f"/wiki/{deep_folder.relative_to(kb.wiki)}/deep.md"
    assert "A walrus</mark>" in site.get(address).text
