"""What a document says about itself: its title, date, authors, tags and properties.

The owner imports this much; only a worker needs `describe`.
"""

Fields = dict[str, str | tuple[str, ...]]  # by keys in lower case, in the document's order


class Stated:
    """What a converter finds beside the text, as it is written there."""

    def __init__(self) -> None:
        self.fields: Fields = {}  # of front matter, or of a message
        self.file: Fields = {}  # the file's properties, which a template or a program may have set
        self.printed = ""  # a PDF's first page, with its line breaks
