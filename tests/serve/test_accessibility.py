"""Every kind of page, checked by axe on a wide light screen and on a dark phone."""

import shutil
import subprocess
import tarfile

import pytest

from tests.needs import need
from tests.serve.site import Site

PAGES = """/ /ask?q=puffins /search?q=tidal /documents?tag=lease /documents/failed
    /documents/skipped /status /history?name=tide-1 /pages/ /remove?path=/a.md /wiki/nothing.md
    /wiki/concepts/salt-marsh.md /wiki/summaries/1999.md /wiki/sources/birds.md?quote=Puffins
    /wiki/explorations/noted.md /wiki/explorations/idea.md /wiki/explorations/signs.md"""
SERIOUS = """axe.run({resultTypes: ['violations']}).then(found => found.violations
    .filter(fault => ['serious', 'critical'].includes(fault.impact))
    .map(fault => `${fault.id}: ${fault.nodes[0].html}`))"""
SMALL = """[...document.querySelectorAll('header a, aside li > a, button, .pager a, .hit h2 a')]
    .filter(e => e.offsetHeight && e.offsetHeight < 40).map(e => e.outerHTML)"""


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder, command = tmp_path_factory.mktemp("axe"), ["npm", "pack", "--silent", "axe-core@4"]
    has_npm = shutil.which("npm")
    need(has_npm and not subprocess.run(command, cwd=folder).returncode, "npm has no axe-core")
    with tarfile.open(next(folder.glob("*.tgz"))) as package:
        return package.extractfile("package/axe.min.js").read().decode()


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_no_page_has_a_serious_fault(browser, site, axe, width, scheme):
    changing = Site(site.kb, "--allow-changes")
    browser.imitate(width, scheme)
    faults = {}
    for path in PAGES.split():
        browser.open(changing.address + path)
        browser.value(f"{axe}; 0")
        faults[path] = browser.value(SERIOUS) + (browser.value(SMALL) if width < 500 else [])
        assert browser.value("document.documentElement.scrollWidth") <= width, path
    assert {path: found for path, found in faults.items() if found} == {}
    is_white = browser.value(
        "getComputedStyle(document.body).backgroundColor == 'rgb(255, 255, 255)'"
    )
    assert is_white == (scheme == "light")
    changing.server.stop()


def test_the_keyboard_skips_to_the_content_and_types_a_slash(browser, site):
    browser.open(site.address)
    for key, code, text in (("Tab", 9, ""), ("Enter", 13, "\r"), ("Tab", 9, ""), ("/", 191, "/")):
        event = {"key": key, "windowsVirtualKeyCode": code, "text": text}
        browser.call("Input.dispatchKeyEvent", type="keyDown", **event)
    assert browser.value("document.querySelector('.ask input').value") == "/"
