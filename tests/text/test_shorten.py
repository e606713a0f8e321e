from openkbd.text.shorten import shorten


def test_long_text_is_cut_between_words():
    assert shorten("one two, three", 12) == "one two…"
    assert shorten("one two", 7) == "one two"
    assert len(shorten("字" * 500)) == len(shorten("A " + "字" * 500)) == 200


def test_no_code_span_is_left_open():
    assert shorten("Run `make all the things` now", 20) == "Run make all the…"
