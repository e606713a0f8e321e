from email.message import EmailMessage

import pytest

from openkbd.prepare.convert import ConversionError, convert, mail
from tests.samples import png


def letter(subject, body):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body)
    return message


def test_the_envelope_gives_title_and_date():
    message = letter("Café plans", "We open at dawn.")
    message["From"] = "Zoë <zoe@example.org>"
    message["Date"] = "Tue, 05 Mar 2024 10:00:00 +0100"
    result = convert(bytes(message), "mail")
    assert (result.title, result.date) == ("Café plans", "2024-03-05")
    assert result.markdown == (
        "# Café plans\n\n- From: Zoë \\<zoe@example.org>\n"
        "- Date: Tue, 05 Mar 2024 10:00:00 +0100\n\nWe open at dawn.\n"
    )


def test_the_rich_version_is_read_with_its_images():
    message = letter("Map", "Plain")
    message.add_alternative('<p>Rich <img src="cid:m@x" alt="Map"></p>', subtype="html")
    message.get_payload(1).add_related(png(), "image", "png", cid="<m@x>")
    result = convert(bytes(message), "mail")
    assert result.markdown == "# Map\n\nRich ![Map](openkbd-image:img_001.png)\n"
    assert result.images == {"img_001.png": png()}


def test_a_forwarded_message_is_read_and_an_attachment_is_named():
    message = letter("Fwd", "See these.")
    message.add_attachment(letter("First", "The original."))
    message.add_attachment(b"%PDF", "application", "pdf", filename="dues é.pdf")
    result = convert(bytes(message), "mail")
    assert result.markdown == (
        "# Fwd\n\n- Attachments: dues é.pdf\n\nSee these.\n\n## First\n\nThe original.\n"
    )
    assert not result.warnings


@pytest.mark.parametrize(
    ("parameter", "encoding"),
    [
        ("; charset=iso-8859-2", "iso-8859-2"),
        ("", "utf-8"),
        ("; charset=unknown-8bit", "utf-8"),
        ("; charset=us-ascii", "utf-8"),
    ],
)
def test_the_body_is_read_in_its_charset(parameter, encoding):
    data = f"Content-Type: text/plain{parameter}\r\nDate: soon\r\n\r\nłódź".encode(encoding)
    assert convert(data, "mail").markdown.endswith("\nłódź\n")


def test_a_subject_in_raw_utf_8_is_read():
    assert convert("Subject: Café\n plans\n\nBody".encode(), "mail").title == "Café plans"


def test_what_counts_as_an_attachment():
    inner = letter("First", "The original.")
    inner.add_attachment("Old dues", filename="old.txt")
    message = letter("Fwd", "Plain")
    message.add_alternative('<p>Rich <img src="cid:m@x"></p>', subtype="html")
    message.get_payload(1).add_related(png(), "image", "png", cid="<m@x>", disposition="inline")
    message.add_attachment(b"%PDF", "application", "pdf")
    message.add_attachment(b"%PDF", "application", "pdf", filename="Plan", disposition="inline")
    message.add_attachment(b"sig", "application", "pgp-signature", filename="signature.asc")
    message.add_attachment(bytes(inner), "message", "rfc822", cte="base64")
    names = [name for name, _ in mail.attachments(mail.parse(bytes(message)))]
    assert names == ["attachment.pdf", "Plan.pdf", "old.txt"]
    assert convert(bytes(message), "mail").markdown.endswith("\nThe original.\n")


def test_too_many_parts_are_refused():
    data = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 10_001
    with pytest.raises(ConversionError, match="limit of 10,000 parts"):
        convert(data, "mail")


@pytest.mark.parametrize(
    ("kind", "body", "warning"),
    [
        ("application/ms-tnef", "x", "winmail.dat were not read"),
        ("application/octet-stream; name=WINMAIL.DAT", "x", "winmail.dat were not read"),
        ("application/x-pkcs7-mime; smime-type=enveloped-data", "x", "S/MIME"),
        ("application/octet-stream; name=message.rpmsg", "x", "is encrypted"),
        ("multipart/encrypted; boundary=b", "--b\nContent-Type: a/b\n\nx\n--b--", "is encrypted"),
        ("text/plain", "-----BEGIN PGP MESSAGE-----\n\nhQEM", "is encrypted"),
        ("multipart/mixed; boundary=b", "--b\n\nThe first ha", "cut short"),
        ("text/plain", "Grüße aus Köln, schön war es", "encoding was guessed"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(kind, body, warning):
    data = f"Subject: Dues\nContent-Type: {kind}\n\n{body}\n".encode("cp1252")
    assert warning in convert(data, "mail").warnings[0]


@pytest.mark.parametrize("name", ["filename*=idna''%ff", "filename*0=a; filename*=b"])
def test_ill_encoded_headers_cost_no_text(name):
    message = (
        "Subject: =?utf-7?q?+2AA-?=\nContent-Type: multipart/mixed; boundary=b\n\n"
        f"--b\n\nWe open at dawn.\n--b\nContent-Disposition: attachment; {name}\n\nx\n--b--\n"
    )
    assert "We open at dawn." in convert(message.encode(), "mail").markdown
