"""What is gathered from one file beside anydoc's text, and the tokens that give it its place."""

import re
from collections.abc import Callable

from openkbd.kb.urls import normal_url
from openkbd.prepare.convert import notation, syntax
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.office import marks

HIDDEN_CELLS = "hidden rows or columns were left out"
HIDDEN_SHAPES = "hidden shapes were left out"
HIDDEN_SLIDE = "the hidden slide {} was left out"
HIDDEN_SHEET = 'the hidden sheet "{}" was left out'
TRACKED = "tracked changes were read as if accepted, so the text that they delete was left out"
CONTROLS = "form controls were left out"
CHART_VALUES = "the values of a chart were left out"
MEDIA = "sound or video was left out"
HEADER, FOOTER, MASTER = "Page header", "Page footer", "Slide master"

Change = Callable[[str], str]  # from Markdown to Markdown

_PIN = re.compile(f" ?{notation.UNTICKED} {marks.PIN}")
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?(?:\d{1,3}(?:\s*(?:of|/)\s*\d{1,3})?\W*)?", re.I)
_HEADING = re.compile(r"^#+ ", re.MULTILINE)


class Reading:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.images, self.warn = draft, draft.images, draft.warnings.append
        self.links: list[str] = []  # listed at the end, unless the text has them
        self.sheets: list[tuple[str, list[str]]] = []  # each one's name, and what lies on it
        self.slides = 0
        self._count = 0
        self._changes: dict[str, Change] = {}
        self._roles: dict[str, Change] = {}
        self._footnotes: list[str] = []
        self._repeated: dict[str, dict[str, None]] = {HEADER: {}, FOOTER: {}, MASTER: {}}

    def change(self, change: Change) -> str:
        """Return a token that changes the paragraph or the cell that it is in."""
        return self._token(self._changes, change)

    def block(self, markdown: str) -> str:
        """Return a token that puts this after its paragraph."""
        return markdown and self.change(lambda text: syntax.paragraphs([text, markdown]))

    def role(self, role: Change) -> str:
        """Return a token to open a footnote with, so that anydoc reads what it would pass over.

        `role` is given the note, and returns what stands in the place of its mark.
        """
        return self._token(self._roles, role)

    def as_comment(self, author: str) -> str:
        return self.role(lambda text: self.footnote(comment(author, text)))

    def as_repeated(self, label: str) -> str:
        return self.role(lambda text: self.repeat(label, text))

    def role_of(self, note: str) -> Change:
        token = marks.TOKEN.match(note)
        return self._roles.pop(token[0] if token else "", self.footnote)

    def changed(self, markdown: str, finish: Change) -> str:
        """Carry out a paragraph's tokens, each only once, so that none multiplies the text."""
        if markdown.isascii():
            return finish(markdown)
        text = finish(marks.TOKEN.sub("", _PIN.sub("", markdown)))
        for token in marks.TOKEN.findall(markdown):
            text = self._changes.pop(token, str)(text)
        return text

    def footnote(self, markdown: str) -> str:
        if not markdown:
            return ""
        mark = f"[^{len(self._footnotes) + 1}]"
        self._footnotes.append(hanging(f"{mark}: ", markdown, indent=4))
        return mark

    def repeat(self, label: str, markdown: str) -> str:
        """Keep what many pages repeat once, for the end, but not a mere page number."""
        for block in _HEADING.sub("", markdown).split("\n\n"):
            lines = [line for line in block.split("  \n") if not _PAGE_NUMBER.fullmatch(line)]
            if lines:
                self._repeated[label]["  \n".join(lines)] = None
        return ""

    def embedded(self, program: str) -> str:
        """Return the text that stands for another program's object."""
        name = f" ({program})" if program else ""
        self.warn(f"the content of an embedded object{name} was left out")
        return f"(embedded object: {program})" if program else "(embedded object)"

    def slide(self, number: int) -> str:
        self.slides += 1
        return "---\n\n" * (self.slides > 1) + f"<!-- page {number} -->"

    def ending(self, *, has_body: bool) -> list[str]:
        repeated = [labelled(label, syntax.paragraphs(b)) for label, b in self._repeated.items()]
        return ["---" * (has_body and any(repeated)), *repeated, *self._footnotes]

    def _token(self, held: dict[str, Change], change: Change) -> str:
        self._count += 1
        held[token := marks.token(self._count)] = change
        return token


def labelled(label: str, markdown: str) -> str:
    is_block = re.match(r"[-|#>] |\d+\. |```|\$\$", markdown)
    return markdown and f"**{label}:**" + ("\n\n" if is_block else " ") + markdown


def comment(author: str, markdown: str) -> str:
    name = syntax.escape(syntax.one_line(author))
    return labelled(f"Comment by {name}" if name else "Comment", markdown)


def speakers_notes(markdown: str) -> str:
    return quoted(labelled("Speaker's notes", markdown))


def is_address(url: str) -> bool:
    """A link may also lead to a cell, a slide or a file."""
    return bool(normal_url(url)) or url.startswith("mailto:")


def quoted(markdown: str) -> str:
    return markdown and "> " + markdown.replace("\n", "\n> ")


def hanging(marker: str, text: str, indent: int) -> str:
    return marker + re.sub(r"\n(?=.)", "\n" + " " * indent, text)
