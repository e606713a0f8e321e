"""A page's front matter as entries, so that ours can be replaced and the rest kept as typed."""

import itertools
import re
from typing import Any

from openkbd.wiki.escape import field

_TOP = re.compile(r"\A---[ \t\r]*\n((?:.*\n)*?)---[ \t\r]*(?:\n|\Z)(?:\r?\n)?")
_RULE = re.compile(r"^---[ \t\r]*\n(?:\r?\n)?", re.MULTILINE)
_ENTRY = re.compile(r"^(?=[^\s#-])", re.MULTILINE)
_COMMENT = re.compile(r"#[^\r\n]*")


def take_top(text: str) -> tuple[list[str], str]:
    """Return the entries of the front matter that opens `text`, and the text after it."""
    found = _TOP.match(text)
    return (_entries(found[1]), text[found.end() :]) if found else ([], text)


def take_sunken(text: str) -> tuple[list[str], str]:
    """Likewise for generated front matter that a note, a merge or a plug-in has pushed down."""
    entries: list[str] = []
    kept, start, opening = [], 0, None
    for rule in _RULE.finditer(text):
        if opening and is_generated(found := _entries(text[opening.end() : rule.start()])):
            entries += found
            kept.append(text[start : opening.start()])
            start, opening = rule.end(), None
        else:
            opening = rule
    return entries, "".join(kept) + text[start:]


def is_generated(entries: list[str]) -> bool:
    """Say whether these are the keys that openkbd and OpenKB write."""
    keys = set(map(key_of, entries))
    return "type" in keys and not keys.isdisjoint(("sources", "full_text"))


def key_of(entry: str) -> str:
    return entry.partition(":")[0].strip("\"' ")


def line(key: str, value: object) -> str:
    # OpenKB compares this one value without parsing it.
    return f"{key}: {value if key == 'doc_type' else field(value)}\n"


def normalised(entry: str) -> tuple[str, str]:
    """Undo an editor's reformatting, such as Obsidian's block lists. Also return any comments."""
    values, comments = parsed(entry)
    return "".join(itertools.starmap(line, values.items())) if values else entry, comments


def parsed(entry: str) -> tuple[dict[str, Any], str]:
    """Return its values, if it is valid YAML, and its comments."""
    import yaml

    try:
        values = yaml.load(entry, yaml.BaseLoader)  # every scalar is a string, even No or 1984
        scalars = [token for token in yaml.scan(entry) if isinstance(token, yaml.ScalarToken)]
    except (yaml.YAMLError, RecursionError):
        return {}, ""
    if not isinstance(values, dict):
        return {}, ""
    starts = [0, *(token.end_mark.index for token in scalars)]
    ends = [*(token.start_mark.index for token in scalars), len(entry)]
    between = "\n".join(entry[start:end] for start, end in zip(starts, ends, strict=True))
    return values, "".join(f"{comment}\n" for comment in _COMMENT.findall(between))


def _entries(front: str) -> list[str]:
    return list(filter(None, _ENTRY.split(front)))
