import json
import os
import random
import subprocess
import sys

import pytest

from openkbd.links.documents import handles
from openkbd.ordering import describe, order
from openkbd.prepare.survey import OrderingFacts


def place(documents):
    """Order `{relative path: the survey's fields, or None}`, and return `{path: placement}`."""
    names = sorted(documents)
    inputs = []
    for index, name in enumerate(names):
        path = b"/docs/" + name.encode()
        if documents[name] is None:
            inputs.append(describe(index, path, 1, error="it is damaged"))
            continue
        fields = {"title": None, "headings": (), "links": (), "timestamp": None, "entities": ()}
        fields |= {"embedding": {name: 1.0}} | documents[name]
        written = (link.partition("#")[0].replace("%20", " ") for link in fields["links"])
        fields["links"] = tuple(f"{'path' if '.' in w else 'note'}:{w}" for w in written if w)
        fields["handles"] = tuple(handles(path, "", {}))
        file_hash = fields.pop("hash", path)
        inputs.append(describe(index, path, 1, file_hash=file_hash, survey=OrderingFacts(**fields)))
    return {names[one.input_index]: one for one in order("quality", inputs)}


def about(*terms, **fields):
    return {"terms": terms, "embedding": dict.fromkeys(terms, 1.0), **fields}


def test_each_choice_adds_the_most_pages():
    placed = place(
        {
            "a.md": about("tide", "mill"),
            "b.md": about("tide", "mill", "weir"),
            "c.md": about("salt", "pan"),
            "d.md": about("weir", "salt", "only", "here", "so", "no", "page"),
            "e.md": about("pan"),
        }
    )
    assert list(placed)[:2] == ["b.md", "c.md"]
    assert [one.scores["coverage_gain"] for one in placed.values()] == [3, 2, 0, 0, 0]


def test_near_copies_go_last_even_when_numbered():
    draft = about("tide", "mill", "weir", "sluice")
    others = {f"note-{number}.md": {} for number in (4, 5, 10, 11)}
    placed = place({f"note-{number}.md": draft for number in (1, 2, 3)} | others)
    assert list(placed) == [f"note-{number}.md" for number in (1, 4, 5, 10, 11, 2, 3)]


def test_copies_of_one_file_make_no_page():
    placed = place({"a.md": about("tide", hash=b"same"), "b.md": about("tide", hash=b"same")})
    assert placed["a.md"].scores["coverage_gain"] == 0


def test_the_most_central_leads_when_coverage_is_equal():
    vectors = {"a.md": {"tide": 1.0}, "b.md": {"salt": 1.0}, "c.md": {"tide": 1.0, "salt": 1.0}}
    assert next(iter(place({name: {"embedding": v} for name, v in vectors.items()}))) == "c.md"


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("README.md", {}),
        ("project-overview.pdf", {}),
        ("z.md", {"title": "An overview of the estuary"}),
        ("ch1-introduction.md", {}),
        ("index.html", {}),
    ],
)
def test_an_overview_comes_first_whatever_it_covers(name, fields):
    rich = about(*"abcdefghijklmnopqrstuvwxyz")
    others = {"A.md": rich, "B.md": rich, "A/README.md": {}, "Introduction to tides.md": {}}
    placed = place(others | {name: fields})
    assert next(iter(placed)) == name
    assert [one.tie_break for one in placed.values()][:2] == [None, "overview"]


def titled(*titles):
    return {f"{name}.md": {"title": title} for name, title in zip("zyxw", titles, strict=False)}


STORIES = {
    "stage by name": {"z-background.md": {}, "y-design.md": {}, "x-results.md": {}},
    "stage by title": titled("Motivation", "Architecture", "Evaluation", "Conclusions"),
    "stage by headings": {"z.md": {}, "y.md": {"headings": ("Mill", "Findings")}},
    "numbers in names": {"ch2.md": {}, "ch9.md": {}, "ch10.md": {}, "ch100.md": {}},
    "numbered folders": {"2-z/9.md": {}, "2-z/10.md": {}, "10-a/1.md": {}},
    "numbers over stages": {"8-results.md": {}, "9-design.md": {}, "10-background.md": {}},
    "numbers over links": {"9.md": {"links": ("10.md",)}, "10.md": {}},
    "numbers over dates": {
        "9.md": {"timestamp": "2021-01-01"},
        "10.md": {"timestamp": "2020-01-01"},
    },
    "numbers in titles": titled("Chapter 2: Tides", "Chapter 9", "Chapter 10"),
    "sections": titled("1. Tides", "1.2 Mills", "1.10 Weirs"),
    "numerals": titled("Part One", "Part IV", "Part IX"),
    "dates": {
        "z.md": {"timestamp": "2019-12-31"},
        "y 2020-01-05.md": {},
        "x_20200201.md": {},
        "w.md": {"timestamp": "2021-03-01"},
    },
    "links": {
        "z/Caf\u00e9 base.md": {},
        "y.md": {"links": ("z/Cafe\u0301%20base.html#top", "missing.md")},
        "x/x.md": {"links": ("../y.md",)},
        "w.md": {"links": ("X",)},
    },
}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_narrative_signals_decide_when_coverage_does_not(story):
    assert list(story) != sorted(story)
    assert list(place(story)) == list(story)


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_narrative_signals_yield_to_coverage(story):
    terms = tuple("abcdefghijklmno")
    last = list(story)[-1]
    singles = {f"~{term}.md": {"terms": (term,)} for term in terms}
    assert next(iter(place(story | singles | {last: story[last] | {"terms": terms}}))) == last


def test_a_ring_of_links_holds_nothing_up():
    ring = {
        "a.md": {"links": ("b.md",)},
        "b.md": {"links": ("c.md",)},
        "c.md": {"links": ("a.md",)},
    }
    assert list(place(ring)) == ["a.md", "c.md", "b.md"]


def test_ties_go_by_path_and_unread_files_last():
    placed = place({"README.md": None, "a.md": None, "b.md": {}, "c.md": {}, "results.md": {}})
    assert [(name, one.tie_break) for name, one in placed.items()] == [
        ("b.md", None),
        ("c.md", "path"),
        ("results.md", "score"),
        ("README.md", "unavailable"),
        ("a.md", "path"),
    ]
    assert placed["b.md"].unavailable == ["title", "timestamp"]
    assert "embedding" in placed["a.md"].unavailable


def test_a_tie_is_judged_by_the_scores_at_the_time_of_the_choice():
    placed = place({"a.md": about("tide"), "b.md": about("tide")})
    assert placed["b.md"].scores["score"] < placed["a.md"].scores["score"]
    assert placed["b.md"].tie_break == "path"


def test_nothing_to_order():
    assert place({}) == {}
    assert place({"a.md": None})["a.md"].tie_break is None


def collection():
    chance = random.Random(0)
    words = [f"word{number}" for number in range(120)]
    names = [f"{chance.choice(['ch', 'design-', 'x/'])}{number}.md" for number in range(300)]
    return {
        name: about(*chance.sample(words, 6), links=tuple(chance.sample(names, 2)))
        for name in names
    }


def test_every_document_is_placed_once_and_alike_in_every_process():
    placed = place(collection())
    assert sorted(placed) == sorted(collection())
    for seed in "12":
        printed = subprocess.check_output(
            [sys.executable, __file__], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        assert json.loads(printed) == [[name, one.scores] for name, one in placed.items()]


if __name__ == "__main__":
    print(json.dumps([[name, one.scores] for name, one in place(collection()).items()]))


def test_a_link_to_a_section_is_none_to_the_document_named_after_the_folder():
    placed = place({"a.md": {"links": ("#Ebb",)}, "docs.md": {}})
    assert next(iter(placed)) == "a.md"
