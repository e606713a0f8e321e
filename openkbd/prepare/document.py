"""Preparing one document: read it once, convert those bytes, digest them."""

import hashlib
import os
import stat
from pathlib import Path

import msgspec

from openkbd.errors import DISK_FULL, OpenkbdError, describe, is_disk_full
from openkbd.kb.digest import Converted, Digest
from openkbd.kb.records import Stamp, stamp_of, trusted
from openkbd.kb.stored import Content, pack_digest, pack_text
from openkbd.prepare.convert import (
    CONVERTER_VERSION,
    MAX_FILE_BYTES,
    ConversionError,
    convert,
    format_of,
)
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.job import Job, Prepared, Result
from openkbd.prepare.reasons import OUT_OF_MEMORY, unsupported


def prepare(job: Job) -> Result:
    """Carry out a job. Whatever is wrong with the document becomes the result's error."""
    stamp, content_hash = None, None
    try:
        stamp = stamp_of(os.stat(job.path))
        data, stamp = _read(job.path)
        content_hash = hashlib.sha256(data).digest()
        if content_hash in job.known:
            return Result(content_hash, stamp)
        converted = _convert(job.path, data)
        del data
        output = msgspec.msgpack.encode(_package(job.path, converted, compile_digest(converted)))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a native converter is no Exception
        reason, passing = _explain(error)
        return Result(content_hash, stamp, error=reason, passing=passing)
    try:
        with open(job.output, "wb") as file:
            file.write(output)
    except OSError as error:
        reason = DISK_FULL if is_disk_full(error) else f"cannot write to staging: {describe(error)}"
        return Result(error=reason, blocked=True)
    return Result(content_hash, stamp, staged=True)


def inspect(path: str) -> Digest:
    """Digest a file in this process, incidental terms included."""
    try:
        data, _ = _read(os.fsencode(path))
        digest = compile_digest(_convert(os.fsencode(path), data))
    except Exception as error:
        raise OpenkbdError(_explain(error)[0]) from error
    return msgspec.structs.replace(digest, title=digest.title or Path(path).stem)


def _read(path: bytes) -> tuple[bytes, Stamp]:
    """Return a file's bytes, with a stamp from before the read, so a later write shows."""
    _format(path)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise ConversionError("it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 2**20
            raise ConversionError(f"the file is over the limit of {limit} MB; split it")
        stamp = trusted(stamp_of(status))
        return file.read(), stamp


def _convert(path: bytes, data: bytes) -> Converted:
    return convert(data, _format(path), folder=Path(os.fsdecode(path)).parent)


def _explain(error: BaseException) -> tuple[str, bool]:
    """Return the reason to show for a failure, and whether it may pass."""
    match error:
        case ConversionError():
            return str(error), error.passing
        case PermissionError():
            return f"cannot read the file: {describe(error)}; let this user read it", True
        case OSError():
            return f"cannot read the file: {describe(error)}", True
        case MemoryError():
            return OUT_OF_MEMORY, False
    return f"conversion failed ({type(error).__name__}: {str(error)[:200]}); save a new copy", False


def _format(path: bytes) -> str:
    if (found := format_of(os.fsdecode(path))) is None:
        raise ConversionError(unsupported(path))
    return found


def _package(path: bytes, converted: Converted, digest: Digest) -> Prepared:
    lasting = msgspec.structs.replace(
        digest,
        concepts=tuple(term for term in digest.concepts if not term.incidental),
        entities=tuple(term for term in digest.entities if not term.incidental),
    )
    content = Content(
        format=_format(path),
        converter=CONVERTER_VERSION,
        packed_digest=pack_digest(lasting),
        packed_text=pack_text(converted.markdown),
        images={name: hashlib.sha256(data).digest() for name, data in converted.images.items()},
        warnings=converted.warnings,
    )
    return Prepared(content, converted.images)
