import pytest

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
