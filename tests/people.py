"""What people, their editors and their tools do to a page. Each takes its bytes and a new line."""

import json
import re

END = b"<!-- openkbd:end -->\n"
MARKER = re.compile(rb"^<!-- openkbd:(?:begin \w+|end) -->\r?\n", re.MULTILINE)


def front_matter(page):
    return page[4:].partition(b"---")[0] if page.startswith(b"---") else b""


def note_below(page, line):
    return page + line


def note_above(page, line):
    return line + page


def key(page, line):
    return b"---\n" + line + page[4:] if page.startswith(b"---\n") else page


def comment(page, line):
    return re.sub(rb'\A(---\ntype: "\w+")\n', lambda ours: ours[1] + b" # " + line, page)


def tag(page, line):
    """As Obsidian adds one: the list gets a line for each item."""
    new = b"  - " + line.split()[-1] + b"\n"
    if found := re.search(rb"^tags: *(\[.*\])?\r?\n", front_matter(page), re.MULTILINE):
        old = b"".join(b"  - %s\n" % tag.encode() for tag in json.loads(found[1] or "[]"))
        return page.replace(found[0], b"tags:\n" + old + new, 1)
    return key(page, b"tags:\n" + new)


def retitle(page, line):
    title = b"title: " + line.split()[-1] + b"\n"
    return re.sub(rb'^title: ".*\n', title, page, count=1, flags=re.MULTILINE)


def second_front_matter(page, line):
    return b"---\n" + line + b"---\n" + page


def reformat(page, _line):
    """As a formatter does, and then an editor on Windows."""
    spaced = MARKER.sub(rb"\n\g<0>\n", page).removeprefix(b"\n")
    plain = re.sub(rb'^type: "(\w+)"', rb"type: \1", spaced, flags=re.MULTILINE)
    return plain.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def double(page, _line):
    return page + page


def scribble(page, line):
    return page.replace(END, line + END, 1)


def second_description(page, line):
    return page.replace(b"\ndescription:", b"\ndescription: " + line + b"description:", 1)


def strip_markers(page, _line):
    return MARKER.sub(b"", page)


def conflict(page, line):
    """Git's markers around the opening marker, as when both sides rendered the page again."""
    if (begin := MARKER.search(page)) is None:
        return page
    theirs = b"<!-- openkbd:begin 0123abcd -->\n" + line
    sides = b"<<<<<<< HEAD\n" + begin[0] + b"=======\n" + theirs + b">>>>>>> other\n"
    return page[: begin.start()] + sides + page[begin.end() :]


HARMLESS = (note_below, note_above, key, comment, tag, retitle, second_front_matter, reformat)
SPOILING = (double, scribble, second_description, strip_markers, conflict)
