import pytest

from tests.containers import zipped
from tests.harness import Base, Processes, note, write
from tests.needs import need
from tests.samples import png, text_pdf
from tests.serve.chromium import PROGRAM, Chromium
from tests.serve.site import Site

# Every attempt sets window.ran, or asks for a path with "beacon" in it.
HOSTILE = """# Tricks <img src=x onerror="window.ran=1">

A walrus <script>window.ran=1</script> <img src="/beacon.png" onerror="window.ran=1"> sleeps.

<a href="javascript:window.ran=1">one</a> [two](javascript:window.ran=1)
[[concepts/tidal-power|<img src=x onerror="window.ran=1">]] [[" onmouseover="window.ran=1]]

<iframe src="/beacon"></iframe><svg onload="window.ran=1"></svg><style>@import "/beacon";</style>
<meta http-equiv="refresh" content="0;url=/beacon"><form action="/beacon"><input autofocus></form>
<h2 id="live" class="alert" style="background:url(/beacon)">Three</h2>

![Remote chart](http://127.0.0.1/beacon.png)
"""
DRAWING = '<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran=1</script></svg>'
IDEA = """---
tags: [private]
---
# An idea

See [[Tidal Power]], [[tide-1#Notes on tidal power|the first]], [[nowhere]] and `[[code]]`.

| page | size |
|---|--:|
| [[concepts/tidal-power\\|in a table]] | 2 |

![[sketch.png]] and [below](#the-end).

## The end
"""
SIGNS = """10<sup>n</sup> V<sub>max</sub> ~~old~~
<span style="text-decoration: line-through">gone</span>
<input type="checkbox" checked> for $5 or $6, $a*b*c \\{x\\}$

$$
a
- b
$$
"""
MANUAL = ("\n\n" + "Dry.<br>" * 40 + "\n\n").join(
    (
        *("# Manual", "## Knots & hitches: *why*?", "A rule. ![](chart.png)^Rule-1"),
        *("- A list\n- goes on\n\n^list", "<!-- page 2 -->\nSecond page.", ""),
    )
)
GUIDE = """Read [[manual#Knots & hitches why?]], [this](manual.md#knots--hitches-why),
![[manual#^Rule-1]], [[manual#^list]] and [[manual#page=2]]."""
LONG = "[[#Long#Late]]\n\n" + f"<!-- {'-' * 1000} -->\n\n" * 310 + "## Late\n"
NOTED = """# Noted

A claim.[^a] A class [^b-z], ==this *very* `==` one==, [there](#Old_Place) and [a site][ref].

> [!warning] Mind the step
> It is *steep*.

- [x] done

<a name="Old_Place"></a>

[^a]: Its proof.

[ref]: https://example.org/
"""


def letter(year, author, tag):
    fields = f"---\ndate: {year}-03-04\nauthor: {author}\ntags: [{tag}]\n---\n"
    return fields + note(year, "salt marsh", "Moorland Council").replace("Notes", f"Letter {year}")


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    need(PROGRAM, "Chromium is not installed")
    with Chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def browser(chromium, site):
    chromium.call("Network.clearBrowserCookies")
    chromium.imitate(1200, "light")
    chromium.open(site.printed)
    chromium.open("about:blank")
    chromium.events.clear()
    return chromium


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """A server that tests only read from."""
    with Processes(folder := tmp_path_factory.mktemp("site")) as processes:
        kb = Base(folder / "kb", processes)
        documents = {
            "tide-1.md": note(0),
            "tide-2.md": note(12),
            "Ørsted 潮.md": "# Charts\n\nThe gauge rose all night.\n\n![A chart](chart.png)\n",
            "chart.png": png(),
            "<b onclick=x>.md": HOSTILE,
            "empty <i>.md": "",
            "manual.md": MANUAL,
            "guide.md": GUIDE,
            "birds.pdf": text_pdf(["Gulls eat nearly anything.", "Puffins nest in burrows."]),
            "letters/1999.md": letter(1999, "Ann Lee", "lease") + "See [the plan](2005.md).\n",
            "letters/2005.md": letter(2005, "Bo Ek", "lease"),
            "letters/2010.md": letter(2010, "Ann Lee", "roof"),
            "box.zip": zipped({"page.html": "<h1>Boxed</h1><p>An otter.<script>ran=1</script>"}),
            "notes.xyz": "?",
        }
        kb.run("add", write(kb.raw, documents), expect=1)
        own = {"idea.md": IDEA, "sketch.png": png(9), "tricks.md": HOSTILE, "drawing.svg": DRAWING}
        write(
            kb.wiki / "explorations", own | {"signs.md": SIGNS, "long.md": LONG, "noted.md": NOTED}
        )
        yield Site(kb)
