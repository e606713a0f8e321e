"""What the log makes of torn, damaged, missing and newer bytes."""

import pytest

from journal import (
    JournalDamaged,
    NewerFormat,
    Position,
    RealDisk,
    Record,
    Recovery,
    Store,
    UnknownPosition,
    frames,
)
from tests.journal.scenario import HOME, JOURNAL, LATER, Note, below
from tests.journal.simulated import SimulatedDisk

NOTES = [Note(f"note {number}") for number in range(6)]


class Novelty(Record, frozen=True):
    pass


def store_on(disk, record_type=Note):
    return Store(disk, HOME, record_type, segment_size=100)


def notes_in(store):
    return [entry.record for entry in store.reader().entries()]


class Log:
    """Three segments, with a frame for each note."""

    def __init__(self):
        store = store_on(SimulatedDisk())
        store.create()
        store.recover()
        self.positions = []
        for note in NOTES:
            store.append([note])
            self.positions.append(store.position)
        self.image = store.disk.image()
        self.segments = sorted(below(JOURNAL, self.image))
        self.last = self.segments[-1]
        self.last_frame_offset = self.positions[-2].offset
        assert len(self.segments) == 3
        assert self.positions[-2].segment == self.positions[-1].segment

    def with_segment(self, path, data):
        image = self.image | {path: data}
        if data is None:
            del image[path]
        return store_on(SimulatedDisk(image))

    def flips(self):
        for path in self.segments:
            for offset, byte in enumerate(data := self.image[path]):
                for mask in (0x01, 0x80, 0xFF):
                    yield path, offset, data[:offset] + bytes([byte ^ mask]) + data[offset + 1 :]


@pytest.fixture(scope="module")
def log():
    return Log()


def assert_refused_untouched(store, error, match=None):
    before = store.disk.image()
    with pytest.raises(error, match=match):
        store.recover()
    assert store.disk.image() == before


def assert_cut_off(store, tail):
    recovery = store.recover()
    assert recovery.torn_bytes == len(tail)
    assert [store.disk.read(path) for path in recovery.rescued] == [tail]
    store.append([LATER])
    assert notes_in(store) == [*NOTES[:-1], LATER]
    assert store_on(store.disk).recover() == Recovery()


def test_reading_resumes_from_any_position_with_unbroken_numbers(log):
    store = store_on(SimulatedDisk(log.image))
    for count, position in enumerate(log.positions, 1):
        assert list(store.reader().entries(position)) == list(enumerate(NOTES, 1))[count:]


def test_a_last_frame_torn_at_any_byte_is_rescued_and_cut_off(log):
    data, start = log.image[log.last], log.last_frame_offset
    for end in range(start + 1, len(data)):
        for torn in (data[:end], data[:end].ljust(len(data), b"\0")):
            assert_cut_off(log.with_segment(log.last, torn), torn[start:])


def test_no_damaged_byte_goes_unnoticed(log):
    for path, offset, data in log.flips():
        store = log.with_segment(path, data)
        if path == log.last and offset >= log.last_frame_offset:  # as a tear might have left it
            assert_cut_off(store, data[log.last_frame_offset :])
            continue
        ends = [p.offset for p in log.positions if frames.segment_path(JOURNAL, p.segment) == path]
        start = max(end for end in (0, frames.SEGMENT_HEADER_SIZE, *ends) if end <= offset)
        assert_refused_untouched(store, JournalDamaged, f"{path} is damaged at offset {start} ")


def test_a_segment_that_is_lost_or_cut_short_is_damage(log):
    for path in log.segments[:-1]:
        data = log.image[path]
        for remains in (None, *(data[:end] for end in range(len(data)))):
            assert_refused_untouched(log.with_segment(path, remains), JournalDamaged)


def test_a_segment_in_the_place_of_another_is_damage(log):
    store = log.with_segment(log.segments[1], log.image[log.last])
    assert_refused_untouched(store, JournalDamaged, "another segment")


def test_a_checkpoint_from_another_history_is_not_trusted(log):
    store, real = store_on(SimulatedDisk(log.image)), log.positions[4]
    for position in (
        Position(real.segment, real.offset, real.seq, real.chain ^ 1),
        Position(99, real.offset, 99, real.chain),
    ):
        with pytest.raises(UnknownPosition):
            store.recover(position)


def test_a_newer_version_is_refused_untouched(log):
    data = log.image[log.last]
    _, start = frames.decode_segment_header(data)
    header = frames.encode_segment_header(start, frames.FORMAT_VERSION + 1)
    store = log.with_segment(log.last, header + b"frames of some other shape")
    assert_refused_untouched(store, NewerFormat)


def test_an_unknown_record_is_refused_untouched(log):
    newer = store_on(SimulatedDisk(log.image), Note | Novelty)
    newer.recover()
    newer.append([Novelty()])
    assert_refused_untouched(store_on(newer.disk), NewerFormat)


def test_a_record_that_could_not_be_read_back_is_never_written(log):
    store = store_on(SimulatedDisk(log.image))
    store.recover()
    with pytest.raises(ValueError, match="Expected `str`"):
        store.append([Note(7)])
    assert store.disk.image() == log.image


def test_the_bytes_on_disk_are_those_of_format_1(tmp_path):
    store = store_on(disk := RealDisk(tmp_path))
    store.create()
    store.recover()
    store.append([Note("hi")])
    disk.close()
    assert (tmp_path / JOURNAL / "0000000000000001.log").read_bytes() == b"".join(
        [
            b"OKBDJRNL" + bytes.fromhex("01000000 0000000000000000 00000000 5cd41d9a"),
            b"\xf1FRM" + bytes.fromhex("0000000000000000 01000000 0a000000 3b72b066 9dd0cb0b"),
            b"\x91\x92\xa4note\xa2hi",
        ]
    )
