"""Preparing one document: read it once, convert those bytes, digest them."""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from journal import RealDisk
from openkbd.errors import DISK_FULL, OpenkbdError, describe, is_disk_full
from openkbd.kb.digest import Converted, Digest, Metadata, estimate_tokens
from openkbd.kb.inputs import input_files, inputs_stamp
from openkbd.kb.records import Member, stamp_of
from openkbd.kb.stored import (
    Content,
    Published,
    date_of,
    pack_digest,
    pack_spans,
    pack_text,
    read_published,
)
from openkbd.prepare.citations import citations
from openkbd.prepare.containers import is_archive
from openkbd.prepare.containers.reader import Absent
from openkbd.prepare.convert import CONVERTER_VERSION, ConversionError, convert, format_of
from openkbd.prepare.convert.helpers import Helpers
from openkbd.prepare.convert.neighbours import Neighbours
from openkbd.prepare.embedded import compile_digest, with_mentions
from openkbd.prepare.job import Job, Prepared, Result, write_prepared
from openkbd.prepare.packed_pictures import PackedPictures
from openkbd.prepare.profile import packed_words, text_sketch
from openkbd.prepare.reasons import OUT_OF_MEMORY, UNREADABLE, unsupported
from openkbd.prepare.source import Source
from openkbd.prepare.survey import survey
from openkbd.text.decoding import NotText
from openkbd.text.genres import distinct_title


def prepare(job: Job, helpers: Helpers | None = None) -> Result:
    """Carry out a job. Whatever is wrong with the document becomes the result's error."""
    reading = _Reading(job, helpers)
    try:
        with reading.opened:
            converted = reading.text()
        if job.stop_after == "extracting" and job.output and reading.data is not None:
            return write_prepared(job.output, reading.data, reading.result)
        if converted is None:
            return reading.result
        if job.is_remote and converted.lacks_images:
            return Result(needs_neighbours=True)
        reading.note_inputs(converted)
        is_known = reading.result.hash in job.known and not reading.result.has_new_inputs
        if is_known and not job.survey:
            return reading.result
        digest = compile_digest(converted) if job.digest or job.survey else Digest("")
        result = replace(
            reading.result,
            tokens=estimate_tokens(converted.markdown),
            survey=survey(converted, digest, job.path) if job.survey else None,
        )
        if job.output is None or is_known:
            return result
        content = reading.content or _content(job, converted)
        stored = with_mentions(digest, converted.markdown) if digest.compiler else digest
        content = replace(content, packed_digest=pack_digest(stored))
        original = reading.data if job.copy else None
        output = msgspec.msgpack.encode(Prepared(content, converted.images, original))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a native converter is no Exception
        if isinstance(error, OSError) and is_disk_full(error):  # as a member was unpacked
            return Result(error=DISK_FULL, blocked=True)
        (reason, passing), read = _explain(error), reading.result
        failure = Result(read.hash, read.stamp, error=reason, passing=passing)
        return replace(failure, members=read.members, has_left=read.has_left)
    staged = replace(result, staged=True, is_from_store=reading.content is not None)
    return write_prepared(job.output, output, staged)


class Inspected(NamedTuple):
    digest: Digest | None  # an archive has none
    members: list[Member]
    error: str | None = None
    metadata: Metadata = Metadata()


class _Reading:
    """Getting a job's text, from its file or from a stand-in, and what was learnt on the way."""

    def __init__(self, job: Job, helpers: Helpers | None = None) -> None:
        self._helpers = helpers
        self._job = job
        self.result = Result()
        self.data: bytes | None = None  # the bytes that `result.hash` is of, if they are at hand
        self.content: Content | None = None  # the published content, if the text comes from that
        self.opened = contextlib.ExitStack()
        self._stored: Published | None = None
        self._pictures: Neighbours | None = None
        self._began = time.time_ns()

    def text(self) -> Converted | None:
        """Return None if the bytes are known, or no text is wanted of them."""
        job, openkb_text = self._job, self._job.openkb_text
        if job.stored:
            self._stored = read_published(RealDisk(os.fsdecode(job.stored[0])), job.stored[1])
        stored = self._stored
        is_adopted = openkb_text is not None and openkb_text.is_wanted_anyway
        if not (stored or is_adopted) or os.path.exists(job.file or job.path):
            try:
                self._read_file()
            except Absent:
                self.result = Result(has_left=True)
                if not stored:
                    raise
        if job.stop_after or is_archive(job.path):
            return None
        if openkb_text and (is_adopted or openkb_text.hash == self.result.hash):
            from openkbd.prepare.openkb_text import read_openkb_text

            if converted := read_openkb_text(openkb_text):
                if openkb_text.hash != self.result.hash:  # without a stamp, the file is read again
                    self.result, self.data = Result(openkb_text.hash), None
                self.result = replace(self.result, is_adopted=True)
                return converted
        if self.result.hash in job.known and self.result.hash != job.recheck and not job.survey:
            return None
        if stored and (self.data is None or _is_current(stored, job.path, self.result.hash)):
            self.result, self.content = replace(self.result, hash=stored.hash), stored.content
            return stored.content.converted()
        if self.data is None:
            raise ConversionError("both the file and OpenKB's text of it are gone; add it again")
        return convert(
            self.data,
            _format(job.path),
            neighbours=None if job.origin or job.is_remote else self._pictures,  # it has none here
            origin=job.origin,
            helpers=None if job.is_remote else self._helpers,  # Dask decides who is idle
        )

    def note_inputs(self, converted: Converted) -> None:
        if converted.inputs and (pictures := self._pictures):
            files = input_files(self._job.path, converted.inputs, pictures.top)
            packed = pictures.stamp_of if isinstance(pictures, PackedPictures) else None
            stamp = inputs_stamp(
                files, pictures.is_ignored, read_since_ns=self._began, stamp_of_member=packed
            )
            self.result = replace(self.result, inputs=stamp)
        if self.result.hash == self._job.recheck and self.content is None:
            old = self._stored and replace(self._stored.content, packed_digest=b"")
            self.result = replace(self.result, has_new_inputs=old != _content(self._job, converted))

    def _read_file(self) -> None:
        if self._job.file is None:
            self.result = Result(stamp=stamp_of(os.stat(self._job.path)))
        source = Source(self._job, self.opened)
        self.result = Result(stamp=source.stamp)
        if is_archive(self._job.path):  # one that is refused is not read through for its hash
            members = source.members(None)
            self.result = Result(source.read()[1], source.stamp, members=members)
            return
        self.data, content = source.read()
        self.result = Result(content, source.stamp)
        if self._job.stop_after != "extracting":
            self.result = replace(self.result, members=source.members(self.data))
        self._pictures = source.pictures()


def inspect(job: Job, compiler: Callable[[Converted], Digest] = compile_digest) -> Inspected:
    """Digest a file in this process, incidental terms included."""
    reading = _Reading(job)
    try:
        with reading.opened:
            converted = reading.text()
        digest = compiler(converted) if converted else None
    except OpenkbdError:
        raise
    except Exception as error:
        return Inspected(None, reading.result.members or [], _explain(error)[0])
    if converted is None or digest is None:
        return Inspected(None, reading.result.members or [])
    stem, date = Path(os.fsdecode(job.path)).stem, date_of(converted, job.path)
    digest = replace(digest, title=distinct_title(digest.title, date, stem) or stem)
    metadata = replace(Metadata(**converted.metadata()), date=date)
    return Inspected(digest, reading.result.members or [], None, metadata)


def _explain(error: BaseException) -> tuple[str, bool]:
    """Return the reason to show for a failure, and whether it may pass."""
    match error:
        case ConversionError():
            return str(error), error.passing
        case OpenkbdError() | NotText():
            return str(error), False
        case PermissionError():
            return f"{UNREADABLE}: {describe(error)}; let this user read it", True
        case OSError():
            return f"{UNREADABLE}: {describe(error)}", True
        case MemoryError():
            return OUT_OF_MEMORY, False
    return f"conversion failed ({type(error).__name__}: {str(error)[:200]}); save a new copy", False


def _format(path: bytes) -> str:
    if (found := format_of(os.fsdecode(path))) is None:
        raise ConversionError(unsupported(path))
    return found


def _is_current(stored: Published, path: bytes, content_hash: bytes | None) -> bool:
    """Say whether converting the file again could give nothing new."""
    content = stored.content
    made_as = (stored.hash, content.format, content.converter, content.warnings)
    return not content.inputs and made_as == (content_hash, _format(path), CONVERTER_VERSION, ())


def _content(job: Job, converted: Converted) -> Content:
    cited = citations(
        converted.markdown, converted.properties, job.origin.url if job.origin else ""
    )
    return Content(
        format=format_of(os.fsdecode(job.path)) or "",
        converter=CONVERTER_VERSION,
        packed_digest=b"",
        packed_text=pack_text(converted.markdown),
        images={name: hashlib.sha256(data).digest() for name, data in converted.images.items()},
        warnings=converted.warnings,
        title=converted.title,
        references=cited.references,
        packed_spans=pack_spans(cited.spans),
        inputs=converted.inputs,
        is_untitled=converted.is_untitled,
        created=converted.created,
        packed_words=packed_words(converted.markdown),
        sketch=text_sketch(converted.markdown),
        **converted.metadata(),
    )
