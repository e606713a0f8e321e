"""A download ends at `crawl_timeout`, however the server spends the time."""

import sys
import time

import pytest

from tests.crawl.sites import page, redirect
from tests.slow_server import BODY, HEADERS, TLS_HANDSHAKE, WITH_STUCK_RESOLVER, SlowServer


@pytest.fixture
def kb(kb):
    kb.configure("crawl_delay = 0\ncrawl_timeout = 2\n")
    return kb


def slowly(answer, seconds=0.8):
    return lambda: time.sleep(seconds) or answer


def reasons(report):
    return [document["reason"] for document in report["documents"]]


@pytest.mark.parametrize(
    ("scheme", "opening"),
    [("http", HEADERS), ("http", BODY), ("https", TLS_HANDSHAKE)],
    ids=["headers", "body", "handshake"],
)
def test_an_answer_that_trickles_is_cut_off(kb, scheme, opening):
    with SlowServer(opening) as server:
        report = kb.json("add", f"{scheme}://{server.address}/a", expect=1)
    assert reasons(report) == ["the site's robots.txt took more than 2 s"]


def test_redirects_share_one_limit(kb, site):
    site.pages = {f"/{n}": slowly(redirect(f"/{n + 1}")) for n in range(5)} | {"/5": page(0)}
    assert reasons(kb.json("add", f"{site.url}/0", expect=1)) == ["it took more than 2 s"]
    assert "/3" not in site.requests


def test_the_redirects_of_robots_txt_share_one_limit(kb, site):
    site.pages = {f"/{n}": slowly(redirect(f"/{n + 1}")) for n in range(5)}
    site.pages |= {"/robots.txt": redirect("/0"), "/a": page(0)}
    report = kb.json("add", f"{site.url}/a", expect=1)
    assert reasons(report) == ["the site's robots.txt took more than 2 s"]


def test_a_slow_way_to_a_page_does_not_fail_the_page_itself(kb, site):
    site.pages = {"/way": slowly(redirect("/a"), 1.5), "/a": slowly(page(0))}
    one_at_a_time = ("--token-budget", 10**6)
    report = kb.json("add", f"{site.url}/way", f"{site.url}/a", *one_at_a_time, expect=1)
    assert reasons(report) == ["it took more than 2 s", None]


def test_the_pauses_between_requests_do_not_count(kb, site):
    kb.configure("crawl_delay = 0.6\ncrawl_timeout = 1\n")
    site.pages = {"/0": redirect("/1"), "/1": redirect("/2"), "/2": page(0)}
    assert kb.json("add", f"{site.url}/0")["counts"]["added"] == 1


def test_a_resolver_that_never_answers_is_given_up_on(kb):
    arguments = ("--kb-dir", kb.root, "add", "http://site.invalid/a", "--json")
    adding = kb.processes.start(sys.executable, "-c", WITH_STUCK_RESOLVER, *arguments)
    assert "took more than 2 s" in reasons(adding.wait(1).json())[0]
