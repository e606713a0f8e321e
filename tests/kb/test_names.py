import itertools

import pytest

from openkbd.kb.names import MAX_NAME_BYTES, name_candidates, name_key, path_order


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("Field notes (v2.1).md", "Field-notes-v2-1"),
        ("cafe\u0301.md", "caf\u00e9"),
        ("年報 ２０２４.pdf", "年報-2024"),
        ("हिन्दी किताब.md", "हिन्दी-किताब"),
        ("รายงานปีนี้.md", "รายงานปีนี้"),
        ("plan ❤\ufe0f.md", "plan"),
        ("[[a|b]]#c.md", "a-b-c"),
        ("--help.md", "help"),
        ("?!.md", "document"),
        ("é" * 120 + ".md", "é" * (MAX_NAME_BYTES // 2)),
    ],
)
def test_a_name_is_the_files_stem_made_safe(file, name):
    assert next(name_candidates(b"/docs/" + file.encode())) == name


def test_files_with_one_stem_have_different_fallbacks():
    first, second = (
        list(itertools.islice(name_candidates(path), 4)) for path in (b"a/x.md", b"b/x.md")
    )
    assert set(first) & set(second) == {"x"}
    assert len(set(first)) == 4


def test_names_collide_whatever_their_case_or_normalisation():
    assert name_key("CAFE\u0301") == name_key("caf\u00e9") != name_key("cafe")


def test_paths_sort_alike_with_composed_and_decomposed_accents():
    for accented in ("\u00e9.md", "e\u0301.md"):
        paths = [accented.encode(), b"f.md", b"e.md"]
        assert sorted(paths, key=path_order) == [b"e.md", b"f.md", accented.encode()]
