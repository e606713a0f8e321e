"""Markdown: kept as written, apart from its front matter and its images."""

import html
import re

from openkbd.prepare.convert import front_matter
from openkbd.prepare.convert.draft import Draft
from openkbd.text.markdown import definitions, replace_outside_code

# More lenient than the parser: people write spaces in an image's path, and their editors allow it.
_IMAGE = re.compile(
    r"""
      \\[!<\[\\]
    | <!-- (?:(?!<!--)(?s:.))*? -->
    | !\[\[ (?P<embed>[^\[\]|\#\n]+\.(?i:png|jpe?g|gif|webp|bmp|avif|svg))
      \ *+ (?:\#[^\[\]|\n]*+)? (?:\\?\|(?P<caption>[^\[\]\n]*+))? \]\]
    | !\[ (?P<alt>(?:[^\[\]\\]++|\\.|\[[^\[\]]*+\])*+) \]
      (?: \( \s*+ (?: <(?P<bracketed>[^<>\n]*+)> | (?P<url>(?:[^()\n"]++|\([^()\n]*+\))*+) )
             \s*+ (?:"[^"\n]*+"\s*+)? \)
        | \[ (?P<label>[^\[\]\n]*+) \] )?
    | (?P<tag><(?i:img)\s[^<>]*+>)
    """,
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\s(src|alt)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_QUOTED_TITLE = re.compile(r"\s'[^']*'$")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_SIZE = re.compile(r"(?:^|\\?\|) *\d+(?:x\d+)? *$")
_IMAGE_START = re.compile(r"!\[|<img\s", re.IGNORECASE)


def read(data: bytes, draft: Draft) -> str:
    return with_images(front_matter.absorb(draft.decode(data), draft), draft)


def with_images(markdown: str, draft: Draft) -> str:
    """Take in the images that the text refers to, and point its links at them."""
    if "![" not in markdown and not ("<" in markdown and _IMAGE_START.search(markdown)):
        return markdown
    defined = definitions(markdown)

    def relink(match: re.Match[str]) -> str:
        alt = _ESCAPED.sub(r"\1", match["alt"] or _SIZE.sub("", match["caption"] or ""))
        if match["tag"]:
            found = _ATTRIBUTE.findall(match["tag"])
            attributes = {name.lower(): html.unescape("".join(value)) for name, *value in found}
            url, alt = attributes.get("src"), attributes.get("alt", "")
        elif target := match["embed"] or match["bracketed"] or match["url"]:
            url = _ESCAPED.sub(r"\1", _QUOTED_TITLE.sub("", target.strip()))
        else:
            url = defined.get((match["label"] or alt).lower())
        linked = (
            draft.images.follow(url, alt, "note" if match["embed"] else "path") if url else None
        )
        return match[0] if linked is None else linked

    return replace_outside_code(_IMAGE, relink, markdown)
