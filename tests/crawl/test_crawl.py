"""The frontier, its bounds, and the census that accounts for every reference."""

import re
import threading

import pytest

from tests.crawl.sites import ALLOW, page, redirect, reply
from tests.faults import unchanged
from tests.harness import SlowFile, note, tree, wait_for, with_hook, write
from tests.samples import scanned_pdf, text_pdf

NO_BOUND = {"max_depth": 0, "min_demand": 0, "per_host_cap": 0}


@pytest.fixture
def web(kb, site):
    """Depth 1 has a, b, dead, old and paper. Depth 2 has c, twin and loop. Depth 3 has deep."""
    site.pages |= {
        "/a": page(0, "b", "/c#part", "/twin"),
        "/b": page(6, "/a", "/loop"),
        "/old": redirect("/b"),
        "/paper": reply(text_pdf(["Tidal power turns the mill."]), content_type="application/pdf"),
        "/c": page(12, "/deep"),
        "/twin": page(12, "/deep"),
        "/loop": redirect("/loop"),
        "/deep": page(1),
    }
    site.cite(kb, one="/b /a /old", two="/b /paper /dead")
    return site


def by_path(report):
    return {document["url"].rpartition("/")[2]: document for document in report["documents"]}


def census(**counts):
    return dict.fromkeys(("queued", "claimed", "fetched", "failed", "refused"), 0) | counts


def test_a_crawl_drains_breadth_first_and_accounts_for_everything(kb, web):
    report = kb.json("crawl", *ALLOW, expect=1)
    assert [(path, d["outcome"]) for path, d in by_path(report).items()] == [
        *(("b", "added"), ("a", "added"), ("dead", "failed"), ("old", "skipped")),
        *(("paper", "added"), ("c", "added"), ("loop", "failed"), ("twin", "skipped")),
    ]
    assert "404" in by_path(report)["dead"]["reason"]
    assert report["stop_reason"] == "drained"
    assert report["residual"] == census(queued=1, fetched=6, failed=2)
    assert report["blocked_by_bound"] == NO_BOUND | {"max_depth": 1}
    assert len(web.requests) == len(set(web.requests)) == 8
    assert f"Fetched from <{web.url}/b>." in kb.page("summaries/b")
    assert kb.json("show", "b")["cited_by"][:2] == ["a", "one"]
    assert next(kb.raw.glob("web/*/*/paper.pdf")).read_bytes() == web.pages["/paper"][2]
    assert [r["site"] for r in kb.run("log", "--json").json_lines() if r["type"] == "site"] == [
        web.url.removeprefix("http://")
    ]
    assert not kb.staging()
    kb.assert_sound()
    assert list(by_path(kb.json("crawl", *ALLOW, "--max-depth", 3))) == ["deep"]


@pytest.mark.parametrize(
    ("bound", "reason", "fetched", "queued", "blocked"),
    [
        (("--max-docs", 2), "max_docs", 2, 6, {}),
        (("--token-budget", 100), "token_budget", 1, 5, {}),
        (("--min-demand", 3), "drained", 0, 5, NO_BOUND | {"min_demand": 5}),
        (("--per-host-cap", 2), "drained", 2, 6, NO_BOUND | {"per_host_cap": 6}),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_bound_leaves_the_rest_queued(kb, web, bound, reason, fetched, queued, blocked):
    report = kb.json("crawl", *ALLOW, *bound)
    assert (report["stop_reason"], report["blocked_by_bound"]) == (reason, blocked)
    assert report["residual"] == census(fetched=fetched, queued=queued)
    assert len(web.requests) == fetched + (reason == "token_budget")
    assert set(kb.states().values()) == {"committed"}
    assert not kb.staging()
    assert kb.json("crawl", *ALLOW, expect=1)["residual"] == census(queued=1, fetched=6, failed=2)


def test_a_dry_run_lists_the_most_wanted_first_and_follows_edits(kb, web):
    with unchanged(kb):
        first = kb.json("crawl", "--dry-run")["frontier"][0]
    assert (first["url"], first["demand"], first["cited_by"]) == (f"{web.url}/b", 2, ["one", "two"])
    web.cite(kb, one="/c")
    kb.run("remove", "two")
    assert [entry["url"] for entry in kb.json("crawl", "--dry-run")["frontier"]] == [f"{web.url}/c"]
    assert not web.log


def test_who_cited_it_follows_removals(kb, web):
    kb.run("crawl", *ALLOW, "--max-docs", 1)
    kb.run("remove", "one")
    assert re.search(r"Cited by\n\n- \[\[summaries/two\|.*\n\n", kb.page("summaries/b"))
    kb.assert_sound()


SLOW_TO_LEAVE = """
import time
from openkbd.owner.inbox import Inbox
Inbox.end_runs = lambda inbox, real=Inbox.end_runs: (time.sleep(0.2), real(inbox))
"""


def test_two_crawls_at_once_request_no_url_twice(kb, web, tmp_path):
    release, slow = threading.Event(), web.pages["/a"]
    web.pages["/a"] = lambda: release.wait(60) and slow
    env = with_hook(tmp_path / "hook", SLOW_TO_LEAVE)  # long enough for a fetch that it had begun
    crawls = [kb.start("crawl", *ALLOW, "--max-docs", 4, "--json", env=env) for _ in range(2)]
    wait_for(lambda: sum(r["type"] == "run" for r in kb.run("log", "--json").json_lines()) == 3)
    release.set()
    assert [len(crawl.wait(None).json()["documents"]) for crawl in crawls] == [4, 4]
    assert len(web.requests) == len(set(web.requests)) == 8


@pytest.mark.parametrize("slow_path", ["/paper", "/twin"])
def test_a_killed_crawl_finishes_like_an_undisturbed_one(kb, web, new_base, slow_path):
    release, slow = threading.Event(), web.pages[slow_path]
    web.pages[slow_path] = lambda: release.wait(60) and slow
    crawl = kb.start("crawl", *ALLOW)
    wait_for(lambda: slow_path in web.log)
    crawl.kill()
    release.set()
    kb.run("recover")
    frontier = kb.json("crawl", "--dry-run")["frontier"]
    finished = {e["url"].removeprefix(web.url) for e in frontier if e["state"] != "queued"}
    web.log.clear()
    kb.run("crawl", *ALLOW, expect=None)
    assert finished.isdisjoint(web.log)
    web.cite(fresh := new_base("fresh"), one="/b /a /old", two="/b /paper /dead")
    fresh.run("crawl", *ALLOW, "--jobs", 1, expect=1)
    assert (kb.pages(), tree(kb.raw)) == (fresh.pages(), tree(fresh.raw))
    kb.assert_sound()


def test_a_daemon_does_not_ingest_downloads_a_second_time(kb, web):
    daemon = kb.watch("--settle", 0)
    report = kb.json("crawl", *ALLOW, expect=1)
    write(kb.raw, {"z.md": note(3)})
    wait_for(lambda: kb.has("summaries/z"))
    assert len(daemon.stop().json_lines()) == len(report["documents"]) + 1


def test_add_fetches_one_url_and_fetches_it_afresh(kb, web):
    assert kb.json("add", f"{web.url}/c")["documents"][0]["name"] == "c"
    web.pages["/c"] = page(18)
    assert kb.json("add", f"{web.url}/c")["counts"]["updated"] == 1
    assert (web.requests, kb.rescued()) == (["/c", "/c"], [])
    assert "web address" in kb.run("add", "ftp://127.0.0.1/x", expect=2).stderr


def test_identifiers_lead_where_the_settings_say(kb, site, docs):
    kinds = ("doi", "arxiv", "rfc")
    kb.configure(
        "crawl_delay = 0\n" + "".join(f'{k}_url = "{site.url}/{k}/{{id}}"\n' for k in kinds)
    )
    paths = ["/arxiv/1706.03762", "/doi/10.1000/xyz", "/rfc/9110"]
    site.pages = {path: page(number) for number, path in enumerate(paths)}
    kb.run("add", write(docs, {"a.md": "See doi:10.1000/XYZ, arXiv:1706.03762v5 and RFC 9110."}))
    kb.run("crawl", *ALLOW)
    assert sorted(site.requests) == paths
    assert "Cited by\n\n- [[summaries/a|" in kb.page("summaries/9110")


def test_a_typed_url_is_counted_though_another_redirects_to_it(kb, web, new_base):
    urls = (f"{web.url}/old", f"{web.url}/b")
    report = new_base("empty").json("crawl", *urls, *ALLOW, "--max-depth", 0)
    assert report["residual"] == census(fetched=2, queued=2)


@pytest.mark.parametrize("bound", [("--max-docs", 1), ("--token-budget", 100)])
def test_add_names_the_urls_that_a_bound_kept_it_from(kb, web, bound):
    report = kb.json("add", *(f"{web.url}/{path}" for path in ("a", "b", "c")), *bound)
    assert [d["outcome"] for d in report["documents"]] == ["added", "skipped", "skipped"]
    assert bound[0] in by_path(report)["c"]["reason"]
    assert not kb.staging()


def test_a_dry_run_needs_no_catalog(kb, web):
    expected = kb.json("crawl", "--dry-run")
    for file in kb.state.glob("catalog.db*"):
        file.unlink()
    with unchanged(kb):
        assert kb.json("crawl", "--dry-run") == expected


def test_a_download_that_retry_reads_counts_as_fetched(kb, site, tmp_path):
    site.pages["/scan"] = reply(scanned_pdf(), content_type="application/pdf")
    site.cite(kb, one="/scan")
    assert kb.json("crawl", *ALLOW, env={"PATH": ""}, expect=1)["residual"] == census(failed=1)
    (ocr := SlowFile(tmp_path / "unused.pdf", tmp_path / "tools")).finish()
    kb.run("retry", env=ocr.env)
    assert kb.json("crawl", *ALLOW, "--retry")["residual"] == census(fetched=1)
    assert site.requests == ["/scan"]
