import pytest

from openkbd.errors import UsageError
from openkbd.ordering import describe, order, read_manifest


def paths(*names):
    return [b"/docs/" + (name if isinstance(name, bytes) else name.encode()) for name in names]


def read(text, *names, others=()):
    return read_manifest(text, b"/docs", paths(*names), paths(*others))


@pytest.mark.parametrize(
    "text",
    [
        "sub/caf\u00e9.md\na.md",
        "\ufeffsub\\caf\u00e9.md\r\n.\\a.md\r\n\r\n",
        "sub/cafe\u0301.md\ra.md\r",
        "# first\n  ./sub//caf\u00e9.md \t\n\n  # then\na.md\u00a0\n",
        "sub/caf\u00e9.md  # why # indeed\n#a.md\nsub/../a.md\t#last\n",
        '"sub\\caf\u00e9.md"\n/docs/a.md\n',
        "photo.png\nsub/caf\u00e9.md\na.md\n",
    ],
)
@pytest.mark.parametrize("name", ["sub/caf\u00e9.md", "sub/cafe\u0301.md", b"sub/caf\xe9.md"])
def test_any_editor_on_any_system(text, name):
    assert read(text, "a.md", name, others=["photo.png", "film.mp4"]) == paths(name, "a.md")


def test_an_exact_name_wins():
    names = ["c#.md", "a.md #2.md", "a.md", "#1.md", "x\\y.md", "x/y.md", " a.md", "\u00e9.md"]
    names.append("e\u0301.md")
    assert read("\n".join(names), *sorted(names)) == paths(*names)


def test_every_fault_is_named_in_one_error():
    text = "a.md\nmissing.md # soon\n..\\up.md\n./a.md\n/etc/x.md\nB.md\nsub/\nC:\\x.md\n\x1b[2J"
    with pytest.raises(UsageError) as raised:
        read(text, "a.md", "b.md", "sub/c.md")
    assert raised.value.details == [
        "line 2: missing.md is not a document in the folder",
        "line 3: ..\\up.md is outside the folder",
        "line 4: ./a.md repeats line 1",
        "line 5: /etc/x.md is outside the folder",
        "line 6: B.md is unknown; the file is spelt b.md",
        "line 7: sub/ is a folder; list its files",
        "line 8: C:\\x.md is outside the folder",
        "line 9: \\x1b[2J is not a document in the folder",
        "not listed: b.md",
        "not listed: sub/c.md",
    ]


def test_listed_files_that_need_no_work_leave_no_gap():
    inputs = [describe(index, path, None) for index, path in enumerate(paths("a.md", "c.md"))]
    placed = order("manifest", inputs, paths("c.md", "b.md", "a.md"))
    assert [(one.input_index, one.scores, one.tie_break) for one in placed] == [
        (1, {"entry": 1}, None),
        (0, {"entry": 3}, "manifest"),
    ]
