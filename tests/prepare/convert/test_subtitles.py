import pytest

from openkbd.prepare.convert import ConversionError, convert, format_of


def vtt(*cues):
    timed = (
        f"00:{at // 60:02}:{at % 60:02}.000 --> 00:{at // 60:02}:{at % 60 + 1:02}.000\n{text}"
        for at, text in cues
    )
    return "\n\n".join(["WEBVTT", *timed])


def transcript(text, name="a.vtt"):
    return convert(text.encode(), format_of(name)).markdown.strip().split("\n\n")


def test_cues_join_into_a_paragraph_for_each_turn():
    cues = [
        "<v Ann>The gate",
        "<v.loud Ann>is <i>stuck</i>.</v>",
        "<v Bo>Use 2*3*4 &amp; <b>oil</b>.",
    ]
    assert transcript(vtt(*enumerate(cues))) == [
        "**Ann:** The gate is stuck.",
        r"**Bo:** Use 2\*3\*4 & oil.",
    ]


def test_words_without_a_speaker_are_not_given_to_the_last_one():
    assert transcript(vtt((0, "<v Ann>Yes."), (1, "No."))) == ["**Ann:** Yes.", "No."]


def test_subrip_loses_its_numbers_and_styles():
    text = (
        "\ufeff\r\n1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<font color=red>It was</font>\r\n"
        "1984\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,000\r\n"
        "- Cold?\r\n-5 degrees.\r\nBo Ek: Yes.\r\n"
    )
    assert transcript(text, "a.SRT") == ["It was 1984", "Cold? -5 degrees.", "Bo Ek: Yes."]


def test_a_line_that_scrolls_is_read_once_and_one_said_twice_is_not():
    cues = [" \nthe<00:00:00.500><c> tide</c>", "the tide\n ", "the tide\nturns", "no", "no"]
    assert transcript(vtt(*enumerate(cues))) == ["the tide turns no no"]


def test_a_pause_ends_a_paragraph_and_headings_tell_the_time():
    assert transcript(vtt((0, "One."), (9, "Two."), (312, "Three."))) == [
        *("One.", "Two.", "## From 0:05:12", "Three.")
    ]


def test_what_is_left_out_is_named():
    text = vtt((0, "One.")) + "\n\nNOTE check this\n\n00:0x --> 00:05.000\nTwo."
    assert convert(text.encode(), "subtitles").warnings == (
        "comments were left out",
        "the subtitle at line 8 is damaged, and was left out",
    )


def test_other_text_is_refused():
    with pytest.raises(ConversionError, match="no WebVTT or SubRip subtitles"):
        convert(b"Just words.", "subtitles")
