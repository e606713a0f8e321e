import pytest
import yaml

from openkbd.wiki.block import Generated, Page

KEYS = ("type", "sources", "description")
OLD = Generated("Old.\n", (("type", "Concept"), ("sources", ["a"]), ("description", "No")))
NEW = Generated("New.\n", (("type", "Concept"), ("description", "1984")))


def painted(data, generated):
    return Page(data, KEYS).with_block(generated)


@pytest.mark.parametrize("generated", [OLD, NEW])
def test_unquoted_values_that_look_like_other_types_are_no_edit(generated):
    assert Page(painted(None, generated).replace(b'"', b""), KEYS).shows(generated)


@pytest.mark.parametrize(
    "own",
    [b"Mine.\n", b"---\ntags: [a]\n---\n\nMine.\n", b"Mine \xff.\r\n", b"Top\n\n---\n\nEnd\n"],
)
def test_a_block_can_come_change_and_go_without_a_trace(own):
    shared = painted(painted(own, OLD), NEW)
    assert Page(shared, KEYS).shows(NEW)
    assert Page(shared, KEYS).without_block() == own


def test_a_note_typed_above_the_front_matter_goes_below_it():
    page = Page(b"First.\n" + painted(None, OLD), KEYS)
    assert page.shows(OLD)
    assert page.with_block(NEW) == painted(None, NEW).replace(b"<!--", b"First.\n<!--", 1)


@pytest.mark.parametrize("marker", [b"openkbd:begin", b"openkbd:end"])
def test_a_lost_marker_counts_as_an_edit_and_is_repaired(marker):
    page = Page(painted(None, OLD).replace(marker, b""), KEYS, lambda text: True)
    assert page.parts == [None]
    assert page.with_block(NEW) == painted(None, NEW)


def test_a_persons_value_for_one_of_our_keys_counts_as_an_edit():
    assert Page(b"---\ndescription: mine\n---\n", KEYS).parts == [None]


def test_a_document_that_quotes_our_markers_cannot_end_its_block():
    quoting = Generated(painted(None, OLD).decode())
    page = Page(painted(None, quoting), ())
    assert page.shows(quoting)
    assert page.without_block() is None


FIRST = OLD._replace(properties={"title": "Tides --> 5%", "tags": ["sea", "old"], "status": "No"})
SECOND = OLD._replace(body="New.\n", properties={"title": "Tides", "tags": ["sea", "new"]})


def shared(page):
    front = (page or b"---\n").decode().split("---\n")[1]
    keys = [key.value for key, _ in (yaml.compose(front).value if front else ())]
    assert len(keys) == len(set(keys))
    return {k: v for k, v in (yaml.safe_load(front) or {}).items() if k not in KEYS}


def edited_in_obsidian(page, **changes):
    _, front, rest = page.decode().split("---\n", 2)
    return f"---\n{yaml.safe_dump(yaml.safe_load(front) | changes)}---\n{rest}".encode()


@pytest.mark.parametrize(
    ("changes", "updated", "left"),
    [
        ({}, {}, {}),
        ({"tags": ["mine", "sea", "old"]}, {"tags": ["sea", "new", "mine"]}, {"tags": ["mine"]}),
        ({"tags": ["old"], "title": "Mine"}, {"title": "Mine"}, {"title": "Mine"}),
        ({"status": "read"}, {"status": "read"}, {"status": "read"}),
        ({"tags": {"a": "b"}}, {"tags": {"a": "b"}}, {"tags": {"a": "b"}}),
    ],
)
def test_what_people_add_to_our_properties_stays_and_ours_go(changes, updated, left):
    page = Page(edited_in_obsidian(painted(None, FIRST), **changes), KEYS)
    assert page.shows(FIRST)
    assert shared(later := page.with_block(SECOND)) == SECOND.properties | updated
    assert painted(later, SECOND) == later
    assert shared(Page(later, KEYS).without_block()) == left


def test_what_people_wrote_first_stays_theirs_even_where_we_say_the_same():
    own = b"title: Tides # mine\ntags:\n  - old\n  - mine\n"
    page = painted(None, OLD).replace(b"---\n", b"---\n" + own, 1)
    for generated in (FIRST, SECOND, FIRST):
        page = painted(page, generated)
        assert Page(page, KEYS).shows(generated)
        assert set(shared(page)["tags"]) == {*generated.properties["tags"], "old", "mine"}
    left = Page(page, KEYS).without_block()
    assert (shared(left), b"# mine" in left) == ({"title": "Tides", "tags": ["old", "mine"]}, True)


def test_our_properties_go_from_a_page_that_was_merged_or_stripped():
    first, second = painted(None, FIRST), painted(None, SECOND)
    title = b'title: "Tides"\n'
    conflict = b"<<<<<<< a\n" + title + b"=======\ntitle: Other\n>>>>>>> b\n"
    no_block = first.partition(b"<!--")[0]
    for page in (first + second, second.replace(title, conflict), painted(no_block, FIRST)):
        assert painted(page, SECOND).count(b"title:") == 1
        assert Page(page, KEYS).without_block() is None
