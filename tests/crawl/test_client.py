"""Politeness and safety. Nothing here reaches past the test's own sites."""

import gzip
import itertools
import time

import pytest

from openkbd.crawl.guard import is_public
from tests.crawl.sites import ALLOW, page, redirect, reply
from tests.samples import docx, text_pdf


def reasons(report):
    return {d["url"].rpartition("/")[2]: d["reason"] for d in report["documents"]}


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.0.7",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "2002:a00:1::",
        "64:ff9b::a00:1",
    ],
)
def test_an_inside_address_is_not_public_in_any_spelling(address):
    assert not is_public(address)


def test_an_outside_address_is_public():
    assert all(map(is_public, ("93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34")))


def test_a_link_to_this_machine_is_fetched_only_once_its_host_is_allowed(kb, site, docs):
    site.pages["/a"] = page(0)
    hosts = ("127.0.0.1", "localhost", "2130706433")
    (docs / "a.md").write_text(" ".join(f"http://{host}:{site.server_port}/a" for host in hosts))
    kb.run("add", docs)
    assert kb.json("crawl")["residual"]["refused"] == 3
    assert not site.log
    assert kb.json("crawl", *ALLOW)["counts"]["added"] == 1


def test_only_allowed_hosts_are_fetched_even_through_a_redirect(kb, site, new_site):
    other = new_site()
    site.pages |= {"/away": redirect(f"{other.url}/a"), "/file": redirect("file:///etc/hostname")}
    site.cite(kb, one="/away /file")
    other.cite(kb, two="/b")
    report = kb.json("crawl", "--allow-host", site.url)
    assert (report["residual"]["refused"], report["blocked_by_bound"]["allow_host"]) == (2, 1)
    assert "public" in reasons(kb.json("add", f"{site.url}/away", expect=1))["away"]
    assert not other.log


def test_robots_txt_the_delay_and_retry_after_are_honoured(kb, site):
    times = []

    def busy_at_first():
        times.append(time.monotonic())
        return page(len(times)) if times[1:] else reply(status=429, Retry_After=1)

    robots = "User-agent: openkbd\nDisallow: /*secret\nCrawl-delay: 0.3\n"
    site.pages = {"/robots.txt": reply(robots), "/a": busy_at_first, "/b": busy_at_first}
    site.cite(kb, one="/a /b /top/secret")
    report = kb.json("crawl", *ALLOW)
    assert (report["counts"]["added"], len(site.requests)) == (2, 3)
    assert "robots.txt" in reasons(report)["secret"]
    assert times[1] - times[0] >= 1
    assert times[2] - times[1] >= 0.3


def test_each_bad_download_fails_alone_with_its_cause(kb, site):
    def drip():
        for _ in itertools.count():
            time.sleep(0.1)
            yield b"more "

    kb.configure("crawl_delay = 0\ncrawl_timeout = 1\ncrawl_max_mb = 1")
    site.pages = {
        "/bomb": reply(gzip.compress(b" " * 2**24), Content_Encoding="gzip"),
        "/drip": reply(drip()),
        "/error": reply(status=500),
        "/good": page(0),
        "/image": reply(b"GIF89a", content_type="image/gif"),
        "/odd": reply(status=503, Retry_After="0" * 5000),
        "/short": reply("<p>Half of it", Content_Length=999),
    }
    site.cite(kb, one=" ".join(site.pages))
    found = reasons(kb.json("crawl", *ALLOW, expect=1))
    causes = {"bomb": "1 MB", "drip": "1 s", "error": "500", "image": "gif", "short": "incomplete"}
    assert all(cause in found[path] for path, cause in causes.items()), found
    assert found["good"] is None
    assert "understood" in found["odd"]
    assert "/error: the server answered with status 500" in kb.run("crawl", "--dry-run").stdout
    assert kb.json("crawl", "--dry-run", "--retry")["residual"]["queued"] == 6
    site.pages = {"/error": page(1)}
    assert kb.json("crawl", *ALLOW)["documents"] == []
    assert kb.json("crawl", *ALLOW, "--retry", expect=1)["counts"]["added"] == 1


def test_a_page_is_its_article_in_its_declared_type_and_charset(kb, site):
    html = """<div><a href="/home">Home</a></div><article><h1>Łódź</h1><img src="m.png" alt="map">
        <p>Żółw <a href="../next">dalej</a></p></article><footer>All rights reserved</footer>"""
    kind = "text/html; charset=iso-8859-2"
    site.pages["/x/city.pdf"] = reply(html.encode("iso-8859-2"), content_type=kind)
    kb.run("crawl", f"{site.url}/x/city.pdf", *ALLOW, "--max-depth", 0)
    text = kb.page("sources/city")
    assert f"Żółw [dalej]({site.url}/next)" in text
    assert f'\n[map]({site.url}/x/m.png "picture")' in text
    assert not any(words in text for words in ("Home", "rights"))


def test_the_article_is_found_however_a_page_marks_it(kb, site):
    text = "<h1>Tides</h1>" + "<p>Tidal power turns the mill.</p>" * 9
    site.pages = {
        "/notes": reply(f"<p>Menu</p><main>{text}<aside>A footnote</aside></main>"),
        "/role": reply(f'<div role="main"><div>{text}</div><p>The end</p></div><div>Menu</div>'),
        "/comments": reply(f"<p>Menu</p><article>{text}<article>Agreed</article></article>"),
        "/teaser": reply(f"{text}<article>Read about crops</article><aside>Menu</aside>"),
        "/hollow": reply(f"<main></main>{text}<p>Below</p>"),
        "/styled": reply(f'<body class="sidebar">{text}<p>Wide</p></body>'),
    }
    kb.run("add", *(site.url + path for path in site.pages))
    sources = {path: kb.page(f"sources{path}") for path in site.pages}
    assert [path for path, page in sources.items() if "mill" not in page or "Menu" in page] == []
    assert "A footnote" in sources["/notes"]
    assert "The end" in sources["/role"]


def test_a_vague_type_leaves_the_format_to_the_name_or_the_content(kb, site):
    signed = "/c.pdf?signature=" + "a" * 2500
    site.pages = {
        "/a": reply(text_pdf(["Tidal power."]), content_type="application/octet-stream"),
        "/b.docx": reply(docx(["Salt marsh."]), content_type="application/zip"),
        "/c": redirect(signed),
        signed: reply(text_pdf(["Seed bank."]), content_type="application/force-download"),
        "/d.txt": reply("In C, f[i](x) is a call.", content_type="text/plain"),
        "/e.rst": reply("Crop rotation.", content_type="text/prs.fallenstein.rst"),
        "/f.csv": reply("river,gauge\nExe,3\n", content_type="application/vnd.ms-excel"),
    }
    site.cite(kb, one="/a /b.docx /c /d.txt /e.rst /f.csv")
    report = kb.json("crawl", *ALLOW)
    assert report["counts"]["added"] == sum(report["residual"].values()) == 6


def test_a_site_that_is_shut_to_https_is_still_asked_by_http(kb, site):
    site.pages["/a"] = page(0)
    kb.configure("crawl_delay = 0\ncrawl_timeout = 2")
    report = kb.json("add", f"{site.url.replace('http', 'https')}/b", f"{site.url}/a", expect=1)
    assert [document["outcome"] for document in report["documents"]] == ["failed", "added"]
