"""The view as a person meets it, in a real browser."""

from tests.harness import note, wait_for, write
from tests.serve.site import Site, fake_opener


def test_a_reader_searches_and_follows_links_neighbours_and_backlinks(browser, site):
    browser.open(site.address)
    browser.press("/")
    browser.enter("TIDAL powers")
    assert browser.texts("mark")[0] == "tidal power"
    browser.click(".hit a")
    assert browser.texts("h1") == ["Tidal power"]
    browser.click("#neighbours a.entity")
    assert browser.texts("h1") == ["Harbour Institute"]
    browser.click("#backlinks .summary a")
    browser.click("article a[href*=sources]")
    assert "for 2 years" in browser.texts("article")[0]
    browser.click("a[href*=history]")
    assert browser.texts("#history b") == ["added"]
    assert browser.heard("Log.entryAdded") == []


def test_raised_struck_and_ticked_text_and_formulas_show(browser, site):
    browser.open(f"{site.address}/wiki/explorations/signs.md")
    looks = browser.value(
        """[...document.querySelectorAll('article p > :not(math)')].map(e => getComputedStyle(e))
        .map(style => style.verticalAlign + ' ' + style.textDecorationLine)"""
    )
    assert looks == ["super none", "sub none", *["baseline line-through"] * 2]
    assert "☒ for $5 or $6" in browser.texts("article p")[0]
    formulas = ["".join(text.split()) for text in browser.texts("article math")]
    assert formulas == ["a*b*c{x}", "a−b"]


def test_a_link_opens_at_its_heading_block_or_page_in_any_part(browser, site):
    is_at_the_top = "Math.abs(document.querySelector(':target').getBoundingClientRect().top) < 150"
    words = """(e => (e.textContent || e.nextSibling.textContent.trim()
        || e.nextElementSibling.textContent).trim())(document.querySelector(':target'))"""
    browser.open(f"{site.address}/wiki/sources/guide.md")
    addresses = browser.value("[...document.querySelectorAll('article a')].map(a => a.href)")
    browser.click("article a")
    assert browser.texts("#backlinks .source a") == ["Guide"]
    places = [*["Knots & hitches: why?"] * 2, "A rule.", "A list", "Second page."]
    for address, place in zip(addresses, places, strict=True):
        browser.value(f"location = {address!r}")
        assert (browser.value(words), browser.value(is_at_the_top)) == (place, True)
    browser.open(f"{site.address}/wiki/explorations/long.md")
    browser.click("article a")
    assert (browser.value(words), browser.texts(".pager span")) == ("Late", ["Part 2 of 2"])


def test_images_load(browser, site):
    for page in ("sources/Ørsted-潮", "explorations/idea"):
        browser.open(f"{site.address}/wiki/{page}.md")
        assert browser.value("document.querySelector('article img').naturalWidth") == 64


def test_no_document_runs_script_or_fetches_anything(browser, site):
    for path in (
        *("wiki/explorations/tricks.md", "wiki/explorations/drawing.svg", "wiki/index.md"),
        *("wiki/sources/b-onclick-x.md", "wiki/summaries/b-onclick-x.md", "search?q=walrus"),
    ):
        browser.open(f"{site.address}/{path}")
        assert browser.value("[window.ran, document.title.includes('No such')]") == [None, False]
    asked = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert len(asked) >= 6
    assert all(url.startswith(site.address) and "beacon" not in url for url in asked)


def test_a_history_on_a_phone_breaks_no_date_or_time(browser, site):
    browser.imitate(360, "light")
    browser.open(f"{site.address}/history?name=tide-1")
    lines = "[...document.querySelectorAll('#history span')].map(e => e.getClientRects().length)"
    assert browser.value(lines) == [1] * 2
    assert browser.value("document.documentElement.scrollWidth") == 360


def test_a_browser_is_refused_until_it_has_opened_the_printed_address(browser, site):
    browser.call("Network.clearBrowserCookies")
    browser.open(f"{site.address}/wiki/concepts/tidal-power.md")
    assert browser.texts("h1") == ["This wiki needs its token"]
    browser.open(site.printed)
    seen = browser.value("[location.href, document.referrer, document.cookie]")
    assert seen == [f"{site.address}/", "", ""]


def test_two_bases_stay_open_in_one_browser_and_outlast_a_restart(browser, site, kb):
    kb.run("add", write(kb.raw, {"a.md": note(1)}))
    other = Site(kb)
    browser.open(other.printed)
    other.server.stop()
    other = Site(kb, port=other.port)
    browser.open(f"{other.address}/wiki/sources/a.md")
    assert browser.texts("h1") == ["Notes on crop rotation"]
    browser.open(f"{site.address}/wiki/concepts/tidal-power.md")
    assert browser.texts("h1") == ["Tidal power"]


def test_the_address_that_open_hands_over_lets_the_browser_in(browser, kb, tmp_path):
    kb.run("add", write(kb.raw, {"a.md": note(1)}))
    site = Site(kb, "--open", env=fake_opener(tmp_path))
    wait_for((tmp_path / "opened").exists)
    browser.open((tmp_path / "opened").read_text().strip())
    assert browser.value("location.href") == f"{site.address}/"
    assert "crop rotation" in browser.texts("article")[0]


def test_an_open_status_page_says_when_the_token_has_changed(browser, kb):
    kb.run("init")
    site = Site(kb)
    browser.open(f"{site.address}/status?token={site.token}")
    site.server.stop()
    (kb.state / "serve.token").unlink()
    Site(kb, port=site.port)
    wait_for(lambda: "Open the whole address" in browser.texts("#offline")[0])
