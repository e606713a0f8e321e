"""Reading corrections.toml as people save it, and adding to it without disturbing their text."""

import re

import pytest

from openkbd.errors import UsageError
from openkbd.kb.correcting import with_entry
from openkbd.kb.corrections import parse
from openkbd.kb.layout import Layout
from openkbd.kb.records import Corrected, Override

BY_HAND = """\
# Mine.
[merge]
GIL   = 'global lock'   # as Ann says

# Nothing below matters.
[hide]
Quorum = [
    "raft",  # in passing
]
Draft = false

[set.Minutes]
date = 2021-03-04  # from the envelope
authors = "Ann Lee"
"""


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path)


def written(text, *entries):
    data = None if text is None else text.encode()
    for entry in entries:
        data = with_entry(data, Corrected(*entry))
    return data.decode()


@pytest.mark.parametrize(
    "saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")]
)
def test_a_persons_comments_and_layout_stay(saved, layout):
    assert parse(saved(BY_HAND).encode(), layout) == [
        Corrected("hide", "Quorum", ("raft",)),
        Corrected("merge", "GIL", "global lock"),
        Corrected("set", "minutes", Override(date="2021-03-04", authors=("Ann Lee",))),
    ]
    new = written(
        saved(BY_HAND),
        ("merge", "node.js", 'the "Node"'),
        ("hide", "quorums", ("paxos",)),
        ("set", "minutes", Override(title="Board")),
        ("pin", "C++", True),
    )
    expected = BY_HAND.replace("says\n", 'says\n"node.js" = "the \\"Node\\""\n')
    expected = expected.replace("passing\n", 'passing\n    "paxos",\n')
    assert new == saved(expected + 'title = "Board"\n\n[pin]\n"C++" = true\n')


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# no end of line",
        "[set]",
        'set.a.title = "A"\nmerge.a = "b"\n',
        'set = { a = { title = "A" } }\nmerge = { a = "b" }\n',
        '[set.a]\ntitle = "A"\n[merge]\na = "b"\n[set.c]\ntitle = "C"\n',
        '[set.a]\ntitle = "A"\n# The end\n',
        '[set]\na.title = "A"\nb.title = "B"\nb.date = 2020\n[merge]\nx = false\n',
    ],
)
def test_an_entry_joins_any_way_of_writing_a_table(text, layout):
    entries = [("merge", "x", "y"), ("set", "new", Override(tags=("t",), authors=()))]
    old = [entry for entry in parse(text.encode(), layout) if entry.name != "a"]
    new = parse(written(text, *entries, ("set", "a", Override(date="2020"))).encode(), layout)
    assert {*old, *(Corrected(*entry) for entry in entries)} < set(new)
    assert Corrected("set", "a", Override("A" if '"A"' in text else None, date="2020")) in new


def test_the_latest_of_two_contrary_entries_stands(layout):
    steps = [("merge", "a", "b"), ("merge", "b", "c"), ("merge", "C", "A")]
    steps += [("hide", "x", True), ("pin", "X", True), ("pin", "y", True), ("hide", "y", True)]
    entries = parse(written(None, *steps, ("hide", "y", ("doc",))).encode(), layout)
    assert [(entry.action, entry.name, entry.value) for entry in entries] == [
        ("hide", "y", True),
        ("merge", "C", "A"),
        ("merge", "b", "c"),
        ("pin", "X", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[merge]\na = “b”", "line 2"),
        ("[merg]\na = 'b'", "did you mean `merge`?"),
        ("[[merge]]\nterm = 'a'", "is no table of corrections"),
        ("GIL = true", "write it under [merge], [hide]"),
        ("[merge]\na = 3", 'cannot merge "a" in corrections.toml: expected text'),
        ("[merge]\n'?' = 'b'", "a term needs a letter"),
        ("[hide]\nnode.js = true", "has a dot in quotes"),
        ("[hide]\na = []", "write true, or the names"),
        ("[pin]\na = 'persn'", "choose one of concept, person"),
        ("[set]\na = 'Title'", "in braces"),
        ("[set.a]\nauthor = 'Ann'", "did you mean `authors`?"),
        ("[set.a]\ndate = '03/04/2021'", "no clear date"),
        ("[set.a]\ndate = '2021-13-01'", "no clear date"),
        ("[set.a]\ntitle = ' '", "cannot be empty"),
        (f"[set.a]\ntitle = '{'a' * 1001}'", "up to 1,000 characters"),
        ("[set.a]\ntitle = 'A'\n[set.A]\ntitle = 'B'", "twice"),
        ("# \udce9", "not UTF-8"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_mistake_is_named(text, message, layout):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse(text.encode(errors="surrogateescape"), layout)
