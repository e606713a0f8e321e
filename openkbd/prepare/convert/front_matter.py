"""A note's own front matter: it gives its metadata, and stays visible as a code block."""

import re

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.syntax import fence, one_line
from openkbd.prepare.metadata.fields import from_data
from openkbd.text.markdown import opening_title

_BLOCK = re.compile(r"\n*(---|\+\+\+)[ \t]*\n(?!\n)(.{0,65536}?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M)
_MAY_BE_MARKUP = re.compile(r"[*_`~\[\\&]|</")
_FIELD = re.compile(r"^[\w-]+ *[:=]", re.MULTILINE)


def absorb(text: str, draft: Draft) -> str:
    block = _BLOCK.match(text)
    if block is None:
        return text
    source, body = block[2], text[block.end() :].lstrip("\n")
    if not source.strip():
        return body
    if not _FIELD.search(source):
        return text  # prose between two rules
    language = "yaml" if block[1] == "---" else "toml"
    fields = _parse(source, language)
    if not isinstance(fields, dict):
        draft.warnings.append(f"the front matter is not valid {language.upper()}; read as text")
        return f"{source}\n{body}"
    draft.stated.fields = from_data(fields)
    draft.title = title if isinstance(title := draft.stated.fields.get("title"), str) else ""
    if _MAY_BE_MARKUP.search(draft.title):
        draft.title = opening_title(f"# {one_line(draft.title)} #")
    return f"{fence(source, language)}\n\n{body}"


def _parse(source: str, language: str) -> object:
    import tomllib  # both are slow to load, and many notes need neither

    import yaml

    # The base loader builds only strings, so `title: 1.10` and `title: no` stay as written.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return yaml.load(source, loader) if language == "yaml" else tomllib.loads(source)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        return None
