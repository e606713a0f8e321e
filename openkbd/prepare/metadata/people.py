"""People's names, without their addresses."""

import re

PARTICLES = frozenset(
    [
        "al",
        "bin",
        "da",
        "de",
        "del",
        "della",
        "den",
        "der",
        "di",
        "do",
        "dos",
        "du",
        "el",
        "la",
        "le",
        "ten",
        "ter",
        "van",
        "von",
        "zu",
    ]
)
ADDRESS = re.compile(r"(?:\{[^{}]{0,300}\} ?|(?<![\w.+-])[\w.+-]++)@[\w.-]++")
_ASIDE = re.compile(r"<[^<>]*+>|\([^()]*+\)|https?://\S++|(?<!\S)\S++ at [\w-]++\.[a-z.]++")
_WIKILINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]]*+)\]\]")
_AND = re.compile(r";|&|\s(?:and|und|et)\s")
_SUFFIX = re.compile(r"(?:[JS]r|II|III|Ph\.? ?D|M\.?D|Inc|Ltd|LLC)\.?")
_WORD = re.compile(r"(?:[^\W\d_]++(?:\.?-|['’]|\.(?=\w))?)++\.?")
_MAX_CHARS = 10_000


def listed_names(value: str | tuple[str, ...]) -> list[str]:
    """Read "Ann Lee <ann@example.org>, Bo Ek" or "Lee, Ann". A bare address is kept."""
    if not isinstance(value, str):
        return [name for item in value for name in listed_names(item.replace("&", "\0"))]
    text = _WIKILINK.sub(r"\1", value[:_MAX_CHARS])
    bare = _ASIDE.sub(",", ADDRESS.sub(",", re.sub(r"<[^<>]*+>", ",", text))).replace('"', "")
    names = [name for part in _AND.split(bare) for name in _between_commas(part)]
    if not names:  # as in: ann@example.org (Ann Lee)
        names = re.findall(r"(?<=\w) \(([^()@]+)\)", text) or ADDRESS.findall(text)
    return [name.replace("\0", "&") for name in names]


def is_name(text: str) -> bool:
    words = text.split()
    return (
        2 <= len(words) <= 6
        and all(_WORD.fullmatch(w) and (not w.islower() or w in PARTICLES) for w in words)
        and len(words[-1].rstrip(".")) > 1
        and words[-1] not in PARTICLES
    )


def _between_commas(text: str) -> list[str]:
    names: list[str] = []
    for part in filter(None, (" ".join(part.split()) for part in text.split(","))):
        if names and _SUFFIX.fullmatch(part):
            names[-1] += f", {part}"
        elif part not in ("al.", "others"):
            names.append(part)
    is_reversed = len(names) == 2 and ",," not in text.replace(" ", "").strip(",")
    if is_reversed and sum(word not in PARTICLES for word in names[0].split()) == 1:
        return [f"{names[1]} {names[0]}"]
    return names
