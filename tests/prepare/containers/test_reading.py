"""Listing containers and reading their members, as a worker does."""

import functools
import hashlib
import io
import struct
import zipfile

import pytest

from openkbd.kb.records import Member
from openkbd.prepare.containers import limits, mbox
from openkbd.prepare.containers.cache import Cache
from openkbd.prepare.convert import ConversionError
from openkbd.prepare.document import prepare
from openkbd.prepare.job import Job
from openkbd.prepare.source import Source
from tests.containers import letter, mailbox, pdf_with, zipped
from tests.samples import pdf, pdf_text, text_pdf


@pytest.fixture
def listing(tmp_path):
    def members_of(name, data):
        (tmp_path / name).write_bytes(data)
        result = prepare(Job(bytes(tmp_path / name), None, 9, stop_after="listing"))
        return result.error or {member.name.decode(): member for member in result.members}

    return members_of


def read(file, *way, **how):
    path = b"!/".join([bytes(file), *(member.name for member in way)])
    return prepare(Job(path, None, 9, file=bytes(file), way=list(way), **how))


def with_entry(data, offset, value):
    """Change a field of the first entry in a zip's directory."""
    at = data.index(b"PK\1\2") + offset
    return data[:at] + value + data[at + len(value) :]


def test_names_are_relative_printable_and_unique(listing):
    names = [
        "../../up.md",
        "/etc/root.md",
        "c\\win.md",
        "a\x1b[0m\nb.md",
        "x.zip!/in.md",
        "Grün.md",
    ]
    names += ["dir/", "twice.md", "twice.md", "@@.md", "long/" * 9000 + "end.md"]
    data = zipped([*((name, f"Text {n}") for n, name in enumerate(names)), ("twice.md", "Text 7")])
    *found, long = listing("a.zip", data.replace(b"@@.md", b"\x81\x82.md"))
    second = hashlib.sha256(b"Text 8").hexdigest()[:8]
    assert found == [
        *("up.md", "etc/root.md", "c/win.md", "a b.md", "x.zip!_/in.md", "Grün.md"),
        *("twice.md", f"twice~{second}.md", "üé.md"),
    ]
    assert (len(long) <= 1000, long[-11:]) == (True, "long/end.md")
    claims_utf_8 = zipped({"ü.md": "Text"}).replace("ü".encode(), b"\x81\x82")
    assert list(listing("b.zip", claims_utf_8)) == ["üé.md"]
    local = (name := "Отчёт за март.md").encode("cp866")
    assert list(listing("c.zip", zipped({"@" * 16: "Text"}).replace(b"@" * 16, local))) == [name]


@pytest.mark.parametrize(
    ("offset", "value", "reason"),
    [
        (8, b"\1", "locked with a password"),
        (10, b"\x09", "rare kind"),
        (16, b"\1\2\3\4", "damaged inside its zip"),
        (24, struct.pack("<I", 600_000_000), "over the limit of 500 MB"),
        (42, struct.pack("<I", 2**31), "damaged inside its zip"),
    ],
)
def test_a_bad_member_fails_alone(listing, tmp_path, offset, value, reason):
    found = listing("a.zip", with_entry(zipped({"a.md": "One", "b.md": "Two"}), offset, value))
    assert reason in read(tmp_path / "a.zip", found["a.md"]).error
    assert read(tmp_path / "a.zip", found["b.md"]).hash == hashlib.sha256(b"Two").digest()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_is_read_without_the_directory(listing, tmp_path, method):
    found = listing("a.zip", data := zipped({"a.md": "One", "b.md": "Two"}, method))
    (tmp_path / "a.zip").write_bytes(data[: data.index(b"PK\1\2")])
    assert read(tmp_path / "a.zip", found["b.md"]).hash == hashlib.sha256(b"Two").digest()


def test_a_member_that_has_shifted_is_found_and_one_that_has_left_is_not(listing, tmp_path):
    letters = [letter(n, "Text" * (n + 1)) for n in range(3)]
    first, _, last = listing("a.mbox", mailbox(letters)).values()
    (tmp_path / "a.mbox").write_bytes(mailbox(letters[1:]))
    assert read(tmp_path / "a.mbox", last).hash == last.hash
    assert read(tmp_path / "a.mbox", first).has_left


def test_a_mailbox_gives_each_message_as_it_was_sent(listing, monkeypatch):
    monkeypatch.setattr(mbox, "_BLOCK", 61)
    letters = [letter(1, "From here on\nNote: none.", subject="=?utf-8?q?Caf=C3=A9?= / ../x")]
    letters += [letter(2, "Other", subject="."), b"To: a@example.org\n\nNo name.\n"]
    plain = listing("a.mbox", data := mailbox(letters))
    assert [m.hash for m in plain.values()] == [hashlib.sha256(text).digest() for text in letters]
    assert [(name[:7], name.split("/")[1]) for name in plain] == [
        *(("2024-03", "Café-x.eml"), ("2024-03", "document.eml"), ("undated", "no-subject.eml"))
    ]
    read_since = data.replace(b"\nSubject:", b"\nStatus: RO\nX-Mozilla-Status: 0001\nSubject:")
    for variant in (read_since, data.replace(b">From", b"From"), b"\xef\xbb\xbf\n" + data.rstrip()):
        stamps = {name: member.stamp for name, member in listing("mbox", variant).items()}
        assert stamps == {name: member.stamp for name, member in plain.items()}
    assert len(listing("a.mbox", data.replace(b"\n", b"\r\n"))) == 3
    assert len(listing("a.mbox", mailbox([b"\nNo header.\n", b"\nNor here.\n"]))) == 2
    assert listing("a.mbox", b"") == {}
    assert "no mailbox" in listing("a.mbox", letters[0])


def test_a_pdf_has_files_of_its_own_and_on_its_pages(listing):
    assert list(listing("a.pdf", pdf_with(text_pdf(["Text"]), {"é.csv": b"a,b"}))) == ["é.csv"]
    pin = "/Subtype /FileAttachment /Rect [0 0 9 9] /FS << /F (pinned.txt) /EF << /F 6 0 R >> >>"
    found = listing("b.pdf", pdf([drawing := pdf_text("Text")], page=f"/Annots [<< {pin} >>]"))
    assert found["pinned.txt"].hash == hashlib.sha256(drawing.encode()).digest()


def test_the_limits(listing, tmp_path):
    data = zipped({"a.md": "Text"})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")

    def repeated(entry, times):
        """The count at its end still says one."""
        size = struct.pack("<I", len(entry) * times)
        return data[:start] + entry * times + data[end : end + 12] + size + data[end + 16 :]

    too_many = repeated(data[start:end], limits.MAX_FILES + 1)
    assert "limit of 100,000 files" in listing("a.zip", too_many)
    large = with_entry(data[start:end], 24, struct.pack("<I", 400_000_000))
    assert "limit for its size, 1,000 MB" in listing("a.zip", repeated(large, 3))
    assert "500,000 messages" in listing("a.mbox", b"From a\nTo: b\n" * (limits.MAX_MESSAGES + 1))

    inner = listing("a.zip", zipped({"in.zip": zipped({"a.md": b" " * 2_000_000})}))["in.zip"]
    assert "limit for its size" in read(tmp_path / "a.zip", inner).error

    for _ in range(limits.MAX_DEPTH):
        data = zipped({"in.zip": data}, zipfile.ZIP_STORED)
    listing("deep.zip", data)
    way = [Member(b"in.zip", 0)] * limits.MAX_DEPTH
    assert read(tmp_path / "deep.zip", *way[1:]).members
    assert "limit of 8 deep" in read(tmp_path / "deep.zip", *way).error


def test_a_zip_that_is_cut_short_is_not_taken_for_one_inside_it(listing, monkeypatch):
    inner = zipped({"b.md": "Two"})
    data = zipped({"a.md": "One", "in.zip": inner, "c.md": "Three"}, zipfile.ZIP_STORED)
    assert "cut short" in listing("a.zip", data[: data.index(b"Three")])
    assert list(listing("a.zip", b"#!/bin/sh\n" + inner)) == ["b.md"]
    assert list(listing("a.zip", inner[:-2] + b"\4\0Note")) == ["b.md"]
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)  # so it writes ZIP64
    assert list(listing("a.zip", zipped({"b.md": "Two"}))) == ["b.md"]


def test_a_mailbox_as_mail_programs_leave_it(listing):
    letters = [letter(n, "Text", {"a.md": "Attached"}) for n in range(2)]
    data = mailbox(letters)
    plain = [(m.name, m.hash) for m in listing("a.mbox", data).values()]
    crlf = listing("a.mbox", data.replace(b"\n", b"\r\n"))
    assert [(m.name, m.hash) for m in crlf.values()] == plain
    deleted = mailbox([b"X-Mozilla-Status: 0009\n" + letters[0], letters[1]])
    assert [(m.name, m.hash) for m in listing("a.mbox", deleted).values()] == plain[1:]
    binary = b"Content-Transfer-Encoding: binary\n"
    [kept] = listing("a.mbox", mailbox([raw := b"To: a\n" + binary + b"\nx\r\ny\n"])).values()
    assert kept.hash == hashlib.sha256(raw).digest()
    assert len(listing("a.mbox", mailbox([b"Subject: =?utf-7?q?+2AA-?=\n\nText\n", *letters]))) == 3


def test_a_mailbox_far_over_the_limit_is_refused_from_samples(monkeypatch):
    class Counted(io.BytesIO):
        total = 0

        def read(self, size=-1):
            self.total += len(data := super().read(size))
            return data

    for name, value in {"_SAMPLED_FROM": 0, "_SAMPLES": 64, "_SAMPLE_BYTES": 1024}.items():
        monkeypatch.setattr(mbox, name, value)
    monkeypatch.setattr(limits, "MAX_MESSAGES", 2000)
    short, long = (b"From a\nTo: b\n\n" + b"x" * size + b"\n" for size in (100, 900))
    with pytest.raises(ConversionError, match="limit of 2,000 messages"):
        mbox.members(file := Counted(long * 4000), 10**9)
    assert file.total < 4000 * len(long) / 10
    assert len(mbox.members(io.BytesIO(short * 1500 + long * 500), 10**9)) == 2000


def test_an_archive_that_is_refused_is_not_read_for_its_hash(listing, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    monkeypatch.setattr(Source, "read", None)
    assert "limit of 1 files" in listing("a.zip", zipped({"a.md": "One", "b.md": "Two"}))


def test_going_back_and_forth_between_containers_unpacks_each_at_most_twice():
    cache, made = Cache(), []
    for key in [*range(30)] * 20:
        cache.get(key, functools.partial(made.append, key))
    assert max(map(made.count, made)) == 2
