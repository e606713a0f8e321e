"""Messages and containers, built in code."""

import io
import itertools
import struct
import warnings
import zipfile
from email.message import EmailMessage


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` maps names to contents, or else lists such pairs. The bytes never vary."""
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def letter(number, body, attachments=(), subject=None):
    message = EmailMessage()
    message["From"] = "Ida Marsh <ida@example.org>"
    message["Subject"] = subject or f"Letter {number}"
    message["Date"] = f"{1 + number % 28} Mar 2024 10:00:00 +0000"
    message["Message-ID"] = f"<{number}@example.org>"
    message.set_content(body)
    for name, content in dict(attachments).items():
        data = content.encode() if isinstance(content, str) else content
        message.add_attachment(data, "application", "octet-stream", filename=name)
        message.set_boundary(f"part-{number}")
    return bytes(message)


def mailbox(letters):
    separator = b"From ida@example.org Fri Mar  1 10:00:00 2024\n"
    return b"".join(separator + text.replace(b"\nFrom ", b"\n>From ") + b"\n" for text in letters)


def pdf_with(pdf, attachments):
    import pypdfium2

    document = pypdfium2.PdfDocument(pdf)
    for name, content in attachments.items():
        document.new_attachment(name).set_data(content)
    document.save(out := io.BytesIO())
    return out.getvalue()


def outlook_item(properties, header=8, **storages):
    """A message, recipient or attachment. `properties` maps a tag and type to its value."""
    table, streams = bytes(header), {}
    for tag, value in properties.items():
        data = value.encode("utf-16-le") if isinstance(value, str) else value
        table += struct.pack("<IIQ", tag, 0, value if isinstance(value, int) else len(data))
        if not isinstance(value, int):
            streams[f"__substg1.0_{tag:08X}"] = data
    for kind, items in storages.items():
        streams |= {f"__{kind}_version1.0_#{n:08X}": item for n, item in enumerate(items)}
    return streams | {"__properties_version1.0": table}


def outlook_file(root):
    """A compound file of nested dicts of bytes, each of which is under 4,096 long."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries, small, small_chains = [], bytearray(), []

    def chain(table, size, unit):
        start, count = len(table), -(-size // unit)
        table += [*range(start + 1, start + count), end][:count]
        return start if count else end

    def add(name, content):
        entries.append(entry := [name, 1, free, free, end, 0])
        number = len(entries) - 1
        if isinstance(content, dict):
            names = sorted(content, key=lambda name: (len(name), name.upper()))
            children = [add(name, content[name]) for name in names]
            entry[3] = children[0]
            for left, right in itertools.pairwise(children):
                entries[left][2] = right
        else:
            entry[1], entry[4:] = 2, (chain(small_chains, len(content), 64), len(content))
            small.extend(content + bytes(-len(content) % 64))
        return number

    add("Root Entry", root)
    chains = [0xFFFFFFFD]
    entries[0][1], entries[0][4:] = 5, (chain(chains, len(small), 512), len(small))
    directory = b"".join(
        struct.pack(
            "<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, *rest
        )
        for name, kind, *rest in entries
    )
    small_table = struct.pack(f"<{len(small_chains)}I", *small_chains)
    first_entry, first_small = (chain(chains, len(part), 512) for part in (directory, small_table))
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I",
        *(0x3E, 3, 0xFFFE, 9, 6, 1, first_entry, 0, 4096),
        *(first_small, len(chains) - first_small, end, 0, 0),
    )
    sectors = (header, struct.pack(f"<{len(chains)}I", *chains), small, directory, small_table)
    return b"".join(part + b"\xff" * (-len(part) % 512) for part in sectors)
