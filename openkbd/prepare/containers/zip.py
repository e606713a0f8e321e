"""Zip archives. A member is read from its offset, with no look at the directory."""

import hashlib
import io
import lzma
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from msgspec.structs import replace

from openkbd.kb.records import LARGEST, Member
from openkbd.prepare.containers import is_archive, is_supported, limits
from openkbd.prepare.containers.names import safe_name, zip_names
from openkbd.prepare.convert import MAX_FILE_BYTES, ConversionError
from openkbd.prepare.reasons import TOO_LARGE

_CHUNK = 2**18
_ENTRY = struct.Struct("<4s24x3H12x")  # of the directory: the lengths of what follows it
_HEADER = struct.Struct("<26x2H")  # before a member's bytes: likewise
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, struct.error, ValueError)
_ENCRYPTED, _UTF_8 = 0x1, 0x800
_LONGEST_END = 2**16 + 100  # the records that close a zip, with its comment
_CUT_SHORT = "the zip is damaged or cut short; get a new copy"


def members(file: IO[bytes], room: int) -> list[Member]:
    """Those that could be documents are read, for their hashes."""
    found = list(_directory(file))
    limits.check_expansion(sum(m.size for m, _ in found if _is_wanted(m)), len(found), room)
    return [_hashed(file, member, crc) if _is_wanted(member) else member for member, crc in found]


def entries(file: IO[bytes]) -> list[Member]:
    """Return the members without their hashes, which costs no pass over their bytes."""
    return [member for member, _ in _directory(file)]


def chunks(file: IO[bytes], member: Member, crc: int | None = None) -> Iterator[bytes]:
    info = zipfile.ZipInfo()
    info.compress_type, info.compress_size = member.method, member.length
    info.file_size = member.size
    if crc is not None:
        info.CRC = crc
    try:
        file.seek(member.offset)
        file.seek(sum(_HEADER.unpack(file.read(_HEADER.size))), io.SEEK_CUR)
        reader = zipfile.ZipExtFile(file, "r", info)
        while chunk := reader.read(_CHUNK):
            yield chunk
    except (*_DAMAGE, MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # without one, it is bzip2's complaint
            raise
        raise ConversionError("it is damaged inside its zip; get a new copy of that") from None


def _is_wanted(member: Member) -> bool:
    return is_supported(member.name) and not (member.error or member.is_link)


def _hashed(file: IO[bytes], member: Member, crc: int) -> Member:
    content = hashlib.sha256()
    try:
        for chunk in chunks(file, member, crc):
            content.update(chunk)
    except ConversionError as error:
        return replace(member, error=str(error))
    return replace(member, hash=content.digest())


def _directory(file: IO[bytes]) -> Iterator[tuple[Member, int]]:
    """Yield each file, with its CRC."""
    end = file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(_Guarded(file))
    except (*_DAMAGE, NotImplementedError):
        raise ConversionError(_CUT_SHORT) from None
    if _is_of_a_member(file, archive.start_dir):
        raise ConversionError(_CUT_SHORT)
    infos = archive.infolist()
    for info, name in zip(infos, zip_names([i.orig_filename for i in infos]), strict=True):
        if name.endswith(("/", "\\")):
            continue
        member = Member(
            safe_name(name),
            min(info.file_size, LARGEST),
            mark=zlib.crc32(repr(info.date_time).encode(), info.CRC),
            offset=min(max(info.header_offset, 0), end),
            length=min(info.compress_size, end),
            method=info.compress_type,
            is_link=stat.S_ISLNK(info.external_attr >> 16 & 0xFFFF),
        )
        yield replace(member, error=_obstacle(info, member)), info.CRC


def _is_of_a_member(file: IO[bytes], directory: int) -> bool:
    """A zip that is cut short may end in the directory of a zip inside it, such as a Word file.

    The library then takes all before that one for a program that unpacks it.
    """
    file.seek(0)
    if file.read(4) != b"PK\3\4":
        return False
    file.seek(max(directory, file.seek(0, io.SEEK_END) - _LONGEST_END))
    tail = file.read()
    if (at := tail.rfind(b"PK\6\6")) >= 0 and tail.startswith(b"PK\6\7", at + 56):  # ZIP64
        return int.from_bytes(tail[at + 48 : at + 56], "little") != directory
    at = tail.rfind(b"PK\5\6", 0, -18)
    return int.from_bytes(tail[at + 16 : at + 20], "little") != directory


def _obstacle(info: zipfile.ZipInfo, member: Member) -> str | None:
    if info.flag_bits & _ENCRYPTED:
        return "it is locked with a password; unpack the zip into a folder"
    if member.method not in _METHODS:
        return "its compression is of a rare kind; unpack the zip into a folder"
    is_too_large = member.size > MAX_FILE_BYTES and not is_archive(member.name)
    return TOO_LARGE if is_too_large else None


class _Guarded:
    """Looks through the directory as the library reads it, before the slow work of parsing it.

    It counts the entries, whatever number the file claims. It also clears the flag for UTF-8,
    since the library refuses a whole archive for one name that does not live up to it.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.tell = file.tell

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1, /) -> bytes:
        data, at, count = bytearray(self._file.read(size)), 0, 0
        while data.startswith(b"PK\1\2", at) and at + _ENTRY.size <= len(data):
            limits.check_count(count := count + 1, limits.MAX_FILES, "files")
            data[at + 9] &= ~(_UTF_8 >> 8)
            at += _ENTRY.size + sum(_ENTRY.unpack_from(data, at)[1:])
        return bytes(data)
