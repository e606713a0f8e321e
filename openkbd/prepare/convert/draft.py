"""What a converter gathers beside the text: title, metadata, images and warnings."""

import re

from openkbd.kb.digest import IMAGE_SCHEME, Converted
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.helpers import Helpers
from openkbd.prepare.convert.images import Images
from openkbd.prepare.convert.neighbours import Neighbours
from openkbd.prepare.convert.syntax import letters, one_line
from openkbd.prepare.metadata import Stated
from openkbd.text.characters import clean
from openkbd.text.decoding import decode
from openkbd.text.shorten import shorten

_MAX_WARNINGS = 50
_MAX_LINE = 300  # characters of a title or a warning
_OPENING = 600  # characters
# Any image but one of our own, and any tag but those that the converters write.
_MAY_EMBED = re.compile(
    rf"""[!<](?: (?<=!)\[(?![^\[\]\\]*+\]\({IMAGE_SCHEME})
              | (?:(?<=<)(?<!\\<)|(?<=\\\\<))
                (?!https?:|mailto:|!--\ page\ \d+\ -->\n|br>\ *\S|/?su[bp]>)[A-Za-z/!?] )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]")


class Draft:
    def __init__(
        self, neighbours: Neighbours | None, url: str | None = None, helpers: Helpers | None = None
    ) -> None:
        self.helpers = helpers
        self.url = url  # of a download
        self.title = ""
        self.stated = Stated()
        self.warnings: list[str] = []
        self.images = Images(neighbours, self.warnings.append, url)

    def decode(self, data: bytes, declared: str = "") -> str:
        return decode(data, declared, self.warnings.append)

    def suggest_title(self, title: str, markdown: str) -> None:
        """Believe metadata only if the opening says the same: it often comes from a template."""
        if len(letters(title)) > 3 and letters(title) in letters(markdown[:_OPENING]):
            self.title = title

    def finish(self, markdown: str, format: str) -> Converted:
        """Hold the result of every format to the same conventions."""
        from openkbd.prepare.metadata.describe import describe

        markdown = clean(markdown).rstrip().lstrip("\n")
        if not _WORD.search(markdown):
            why = f" ({_short_line(self.warnings[0])})" if self.warnings else ""
            raise ConversionError(f"the file holds no text{why}; add some or remove it")
        if ("![" in markdown or "<" in markdown) and _MAY_EMBED.search(markdown):
            from openkbd.prepare.convert.embeds import as_links  # most documents need no parser

            markdown = as_links(markdown)
        if markdown.startswith("---"):
            markdown = "\n" + markdown  # a rule on the first line would open front matter
        if "\ufffd" in markdown:
            self.warnings.append("some characters could not be read, and show as \ufffd")
        if self.images.missing:
            names = ", ".join(dict.fromkeys(self.images.missing))
            self.warnings.append(f"images not found in the folder that was added: {names}")
        warnings = list(dict.fromkeys(map(_short_line, self.warnings)))
        if len(warnings) > _MAX_WARNINGS:
            warnings[_MAX_WARNINGS:] = [f"and {len(warnings) - _MAX_WARNINGS} more warnings"]
        converted = Converted(
            markdown + "\n",
            title=_short_line(self.title),
            images=self.images.linked_from(markdown),
            warnings=tuple(warnings),
            lacks_images=bool(self.images.missing) or self.images.lacks_folder,
            inputs=tuple(sorted(self.images.neighbours.sought)) if self.images.neighbours else (),
        )
        return describe(converted, format, self.stated)


def _short_line(text: str) -> str:
    return shorten(one_line(clean(text)), _MAX_LINE)
