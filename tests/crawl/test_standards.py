"""What RFC 9110, RFC 9309 and IDNA 2008 say, where a library would do otherwise."""

import pytest

from openkbd.kb.urls import normal_url
from tests.crawl.sites import ALLOW, page, redirect, reply


def test_a_redirect_is_followed_as_it_is_spelt(kb, site):
    signed = "/f%281%29.html?sig=a%7eb&utm_id=1"
    site.pages |= {"/signed": redirect(signed), signed: page(0)}
    site.pages |= {"/a": redirect("/a?utm_source=x"), "/a?utm_source=x": page(6)}
    site.pages |= {"/old": redirect("/caf\xe9 1"), "/caf%E9%201": page(12)}
    site.cite(kb, one="/signed /a /old")
    assert kb.json("crawl", *ALLOW)["counts"]["added"] == 3
    assert kb.json("crawl", *ALLOW)["counts"]["added"] == 0
    assert sorted(site.requests) == sorted(site.pages)


def test_no_spelling_of_a_redirect_gets_round_robots_txt(kb, site):
    site.pages["/robots.txt"] = reply("User-agent: *\nDisallow: /shut\n")
    site.pages["/a"] = redirect(f"{site.url}/open/%2e%2e/shut")
    kb.run("add", f"{site.url}/a", expect=1)
    assert site.requests == ["/a"]


def test_a_203_has_content(kb, site):
    site.pages["/a"] = (203, *page(0)[1:])
    assert kb.json("add", f"{site.url}/a")["counts"]["added"] == 1


@pytest.mark.parametrize(
    ("agents", "is_ours"), [(("open", "openkb*", "0", "openkbd-x"), False), (("OpenKBD/2",), True)]
)
def test_a_group_in_robots_txt_must_have_our_whole_name(kb, site, agents, is_ours):
    group = "".join(f"User-agent: {agent}\n" for agent in agents)
    site.pages["/robots.txt"] = reply(f"{group}Allow: /\n\nuser-agent:* # all\nDisallow: /\n")
    site.pages["/a"] = page(0)
    kb.run("add", f"{site.url}/a", expect=0 if is_ours else 1)
    assert site.requests == ["/a"] * is_ours


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        ("faß.de", "xn--fa-hia.de"),
        ("my_site.BÜCHER\u3002example\u3002", "my_site.xn--bcher-kva.example"),
        ("xn--fa-hia.de", "xn--fa-hia.de"),
        ("ü" * 70 + ".example", None),
        ("a\uff0fb.example", None),
    ],
)
def test_a_host_is_encoded_as_browsers_do(typed, host):
    assert normal_url(f"http://{typed}/") == (host and f"http://{host}/")
