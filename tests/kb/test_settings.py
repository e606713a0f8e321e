import re

import pytest

from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.kb.settings import Settings, load_settings


def load(folder, data, **flags):
    (folder / "openkbd.toml").write_bytes(data)
    return load_settings(Layout(folder), **flags)


def test_a_flag_wins_over_the_file_and_the_file_over_the_default(tmp_path):
    notepad = b"\xef\xbb\xbfjobs = 3\r\ntimeout = 5\r\nmin-sources = 4\r\n"
    assert load(tmp_path, notepad, jobs=7, timeout=None) == Settings(7, timeout=5, min_sources=4)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"jbos = 2", "did you mean `jobs`"),
        (b"min_sources = 0", "`min_sources`"),
        (b'on_delete = "purge"', "`on_delete`"),
        (b"jobs = ", "not valid TOML"),
        (b"# caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(tmp_path, data, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        load(tmp_path, data)
    assert "openkbd.toml" in str(raised.value)


def test_every_line_of_a_new_settings_file_works_when_uncommented(kb):
    kb.run("init")
    assert load_settings(Layout(kb.root)) == Settings()
    lines = re.findall(rb"^# (\w+ = .*)", (kb.root / "openkbd.toml").read_bytes(), re.M)
    settings = load(kb.root, b"\n".join(lines))
    for default in ("timeout", "memory_limit_mb", "min_sources", "on_delete", "settle"):
        assert any(line.startswith(default.encode()) for line in lines)
        assert getattr(settings, default) == getattr(Settings(), default)
