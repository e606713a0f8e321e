"""WebVTT and SubRip subtitles, as a transcript: a paragraph for each turn, without the timings."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from webvtt import Caption, srt, vtt
from webvtt.errors import MalformedCaptionError

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.syntax import escape, escape_line_starts, one_line, paragraphs

_SECTION = 300  # seconds under one heading, which tells a quote's place in the recording
_PAUSE = 2  # seconds that end a paragraph
_PARAGRAPH = 600  # characters, past which the next full stop ends one
_MARKUP = re.compile(
    r"</?(?:[biucv]|font|lang|ruby)(?:[. ][^<>]*+)?>|<[\d:.]++>|\{\\[^{}]*+\}", re.IGNORECASE
)
# A speaker's tag, or what marks a new speaker without one: a dash, ">>" or a name and a colon.
_TURN = re.compile(
    r"""<v(?:\.[^\s<>]*+)?\s([^<>]*+)>
      | ^(?:<i>)?(?: (?:-(?!\d)|>>|&gt;&gt;)\ ?
                   | (?=[A-Z][\w.'-]*+(?:\ [A-Z\d][\w.'-]*+){0,3}:\ ) )""",
    re.VERBOSE | re.MULTILINE,
)
_STOP = re.compile(r"[.!?。！？][\"'”’)]*$")


def read(data: bytes, draft: Draft) -> str:
    blocks: list[list[str]] = []
    speaker, length, end, section = "", 0, 0, 0
    for cue, text in _spoken(_cues(draft.decode(data).strip().split("\n"), draft)):
        start = cue.start_in_seconds
        for voice, words in _turns(text):
            is_stopped = bool(blocks and _STOP.search(blocks[-1][-1][-4:]))
            is_due = length > _PARAGRAPH * (1 if is_stopped else 3) or start - end > _PAUSE * (
                1 if is_stopped else 3
            )
            if not blocks or is_due or voice == "" or (voice or "") != speaker:
                if blocks and start // _SECTION > section:
                    blocks.append(
                        [f"## From {start // 3600}:{start // 60 % 60:02}:{start % 60:02}"]
                    )
                section = max(section, start // _SECTION)
                speaker, length = voice or "", 0
                blocks.append([f"**{escape(voice)}:**"] if voice else [])
            blocks[-1].append(escape(words) if blocks[-1] else escape_line_starts(escape(words)))
            length, end = length + len(words), cue.end_in_seconds
    return paragraphs(map(" ".join, blocks))


def _cues(lines: list[str], draft: Draft) -> list[Caption]:
    try:
        if vtt.is_valid_content(lines):
            parsed = vtt.parse(lines)
            cues = parsed.captions
            if parsed.header_comments or parsed.footer_comments or any(c.comments for c in cues):
                draft.warnings.append("comments were left out")
        else:
            cues = srt.parse_captions(lines)
    except (MalformedCaptionError, ValueError):
        cues = []
    if not cues:
        raise ConversionError(
            "the file holds no WebVTT or SubRip subtitles; rename it to end in .txt"
        )
    read = {line.strip() for cue in cues for line in cue.lines} | {""}
    for number, (timing, line) in enumerate(pairwise(lines), 1):
        if "-->" in timing and line.strip() not in read:
            draft.warnings.append(f"the subtitle at line {number} is damaged, and was left out")
    return cues


def _spoken(cues: list[Caption]) -> Iterator[tuple[Caption, str]]:
    """Captions that scroll repeat the last line at the top of the next."""
    last: Caption | None = None
    for cue in cues:
        lines = list(filter(str.strip, cue.lines))
        if last and last.end == cue.start and len(last.lines) + len(cue.lines) > 2:
            shown = [_words(line) for line in last.lines if line.strip()]
            lines = lines[bool(lines) and shown[-1:] == [_words(lines[0])] :]
        yield cue, "\n".join(lines)
        last = cue


def _turns(text: str) -> Iterator[tuple[str | None, str]]:
    """Yield words with their speaker: "" for a new one with no name, or None if unmarked."""
    first, *rest = _TURN.split(text)
    voices = [None, *(_words(voice or "") for voice in rest[::2])]
    named = None
    for voice, said in zip(voices, [first, *rest[1::2]], strict=True):
        if words := _words(said):
            yield named or voice, words
        named = None if words else voice


def _words(text: str) -> str:
    text = _MARKUP.sub("", text).replace("<rt>", "(").replace("</rt>", ")")
    return one_line(re.sub(r"&#?\w{1,30};", lambda name: html.unescape(name[0]), text))
