import pytest

from openkbd.ingest.discover.ignore import Rules


@pytest.mark.parametrize("name", ["caf\u00e9.md".encode(), "cafe\u0301.md".encode()])
@pytest.mark.parametrize("pattern", ["caf\u00e9*", "cafe\u0301*"])
def test_a_pattern_matches_however_its_accents_are_composed(tmp_path, pattern, name):
    file = tmp_path / ".openkbdignore"
    file.write_text(pattern + "\r\n", "utf-8-sig")
    rules = Rules().with_file(bytes(file), b"/docs")
    assert rules.ignores(b"/docs/" + name, name, is_folder=False)
