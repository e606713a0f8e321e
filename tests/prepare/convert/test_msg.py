import pytest
from compressed_rtf import compress

from openkbd.prepare.convert import ConversionError, convert, mail, msg
from tests.containers import letter, outlook_file, outlook_item
from tests.samples import png

SUBJECT, BODY, HTML, RTF = 0x0037001F, 0x1000001F, 0x10130102, 0x10090102
NAME, ADDRESS, FILE_NAME, CONTENT = 0x3001001F, 0x39FE001F, 0x3707001F, 0x37010102


def message(properties, **storages):
    return outlook_file(outlook_item(properties, 32, **storages))


def test_the_envelope_the_rich_body_and_what_is_attached():
    inner = outlook_item(
        {SUBJECT: "First", BODY: "The original."},
        24,
        attach=[outlook_item({FILE_NAME: "old.txt", CONTENT: b"Old dues"})],
    )
    data = message(
        {
            SUBJECT: "Café plans",
            BODY: "Plain",
            HTML: '<p>Łódź <b>opens</b> <img src="cid:m@x" alt="Map"></p>'.encode("cp1250"),
            0x3FDE0003: 1250,
            0x0C1A001F: "Zoë",
            0x0C1F001F: "/O=EXCHANGE/CN=ZOE",
            0x00390040: 133_541_064_000_000_000,
        },
        recip=[
            outlook_item({NAME: name, ADDRESS: f"{name}@example.org", 0x0C150003: kind})
            for name, kind in (("ida", 1), ("olaf", 2), ("blind", 3))
        ],
        attach=[
            outlook_item({FILE_NAME: "map.png", CONTENT: png(), 0x3712001F: "m@x"}),
            outlook_item({FILE_NAME: "dues é.txt", CONTENT: b"New dues"}),
            outlook_item({}) | {"__substg1.0_3701000D": inner},
        ],
    )
    result = convert(data, "msg")
    assert result.markdown == (
        "# Café plans\n\n- From: Zoë\n- To: ida \\<ida@example.org>\n"
        "- Cc: olaf \\<olaf@example.org>\n- Date: Tue, 05 Mar 2024 10:00:00 +0000\n"
        "- Attachments: dues é.txt\n\nŁódź **opens** ![Map](openkbd-image:img_001.png)\n\n"
        "## First\n\n- Attachments: old.txt\n\nThe original.\n"
    )
    assert (result.title, result.date, result.warnings) == ("Café plans", "2024-03-05", ())
    attached = dict(mail.attachments(msg.parse(data)))
    assert attached == {"dues é.txt": b"New dues", "old.txt": b"Old dues"}


def test_a_body_in_rtf_or_in_a_code_page():
    rtf = compress(rb"{\rtf1\ansi The weir is {\b closed}.\par}")
    assert (
        convert(message({RTF: rtf, BODY: "Plain"}), "msg").markdown == "The weir is **closed**.\n"
    )
    narrow = {0x1000001E: "Плотина закрыта\0".encode("cp1251"), 0x3FFD0003: 1251}
    assert convert(message(narrow), "msg").markdown == "Плотина закрыта\n"
    assert (
        convert(message({0x1000001E: "張毓倫".encode("big5"), 0x3FDE0003: 950}), "msg").markdown
        == "張毓倫\n"
    )


def test_html_that_is_wrapped_in_rtf():
    rtf = compress(
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1 {\fonttbl{\f0\fswiss Arial;}{\f1\fcharset204 Arial;}}"
        rb"{\*\htmltag64 <p>}\htmlrtf {\b only RTF\htmlrtf0 Caf\'e9 "
        rb"{\*\htmltag84 <s>}9{\*\htmltag92 </s>}"
        rb" \u8364?7 \htmlrtf {\f1 \htmlrtf0 \'e4\'e0\htmlrtf }}\htmlrtf0 {\*\mhtmltag84 <i>}"
        rb"\u-10179?\u-8704?{\*\htmltag72 </p>}}"
    )
    assert convert(message({RTF: rtf, BODY: "Plain"}), "msg").markdown == "Café ~~9~~ €7 да😀\n"


def test_an_appointment_says_what_is_left_out():
    result = convert(message({BODY: "Bring tea.", 0x001A001F: "IPM.Appointment"}), "msg")
    assert "fields were not read" in result.warnings[0]


def test_other_files_with_the_extension():
    assert convert(letter(1, "Plain mail."), "msg").title == "Letter 1"
    with pytest.raises(ConversionError, match="no Outlook message"):
        convert(b"1 File not found\n", "msg")
    with pytest.raises(ConversionError, match="damaged or cut short"):
        convert(message({BODY: "Text"})[:700], "msg")


def test_an_unknown_code_page_is_guessed_at_and_a_sealed_body_is_named():
    narrow = {0x1000001E: "Grüße aus Köln, schön war es".encode("cp1252"), 0x3FFD0003: 20936}
    assert "encoding was guessed" in convert(message(narrow), "msg").warnings[0]
    sealed = outlook_item({FILE_NAME: "smime.p7m", CONTENT: b"0"})
    assert "S/MIME" in convert(message({SUBJECT: "Dues"}, attach=[sealed]), "msg").warnings[0]


def test_a_recipient_with_no_properties_is_passed_over():
    assert convert(message({BODY: "Text"}, recip=[{"other": b"x"}]), "msg").markdown == "Text\n"


def test_its_sender_and_its_thread_are_metadata():
    ids = {0x1035001F: "<b@x>", 0x1042001F: "<a@x>"}
    result = convert(message({BODY: "Yes.", 0x0C1A001F: "Zoë", **ids}), "msg")
    assert result.authors == ("Zoë",)
    assert result.properties == {"from": "Zoë", "message-id": "<b@x>", "in-reply-to": "<a@x>"}
