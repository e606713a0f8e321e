"""Reading style sheets: their rules, and the addresses in them."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]

Specificity = tuple[int, int, int]
Sheet = tuple[str, str]  # its text, and the media that it is for

_ALWAYS = ("", "all", "screen", "only screen")  # media
_GENERATED = re.compile(r"(.*[^\s:>+~])::?(before|marker|after)", re.DOTALL)
_UNSEEN = ("0", "none", "hidden", "transparent", "scale(0)")


class Value(NamedTuple):
    text: str
    is_important: bool


class Rule(NamedTuple):
    selector: str
    names: frozenset[str]  # the classes and ids that a page needs for it to match
    specificity: Specificity
    values: dict[str, Value]
    is_conditional: bool  # on the size of the screen, for example


def declarations(block: Any) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for found in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if found.type == "declaration":
            earlier = values.get(found.lower_name)
            if found.important or not (earlier and earlier.is_important):
                text = tinycss2.serialize(found.value).strip().lower()
                values[found.lower_name] = Value(text, found.important)
    return values


@functools.lru_cache(256)  # most elements repeat a few
def inline(style: str) -> dict[str, Value]:
    return declarations(style)


@functools.lru_cache(16)  # each is read twice, and the chapters of a book share theirs
def rules(sheet: str, media: str) -> tuple[Rule, ...]:
    parsed = tinycss2.parse_stylesheet(sheet, skip_comments=True)
    return tuple(_rules(parsed, media.strip().lower() not in _ALWAYS))


def addresses(text: str) -> Iterator[str]:
    """Yield every URL and string, since `@import` and `image-set` take a bare string."""
    waiting = tinycss2.parse_component_value_list(text)[::-1]
    while waiting:
        token = waiting.pop()
        if token.type in ("url", "string"):
            yield token.value
        waiting += reversed(getattr(token, "arguments", None) or getattr(token, "content", ()))


def _rules(parsed: list[Any], conditional: bool) -> Iterator[Rule]:
    for rule in parsed:
        if rule.type == "qualified-rule":
            values = declarations(rule.content)
            runs = itertools.groupby(rule.prelude, lambda token: token == ",")
            for tokens in (list(run) for is_comma, run in runs if not is_comma):
                selector, own = tinycss2.serialize(tokens).strip(), values
                if generated := _GENERATED.fullmatch(selector):
                    selector, own = generated[1], _content(generated[2], values)
                yield Rule(selector, *_weigh(tokens), own, conditional)
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer"):
            media = tinycss2.serialize(rule.prelude).strip().lower()
            depends = rule.lower_at_keyword != "layer" and media not in _ALWAYS
            inner = tinycss2.parse_rule_list(rule.content or (), skip_comments=True)
            yield from _rules(inner, conditional or depends)


def _content(place: str, values: dict[str, Value]) -> dict[str, Value]:
    """What a rule puts before or after an element counts as a property of that element."""
    ways_to_hide = ("opacity", "display", "visibility", "color", "transform")
    if any(values[name].text in _UNSEEN for name in ways_to_hide if name in values):
        return {f"::{place}": Value("", False)}
    return {f"::{place}": values["content"]} if "content" in values else {}


def _weigh(tokens: list[Any]) -> tuple[frozenset[str], Specificity]:
    names, ids, classes, types = set(), 0, 0, 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "hash" or (token.type == "ident" and before == "."):
            names.add(token.value.lower())
        if token.type == "hash":
            ids += 1
        elif token.type == "[] block" or before in (".", ":"):
            classes += 1
        elif token.type == "ident":
            types += 1
    return frozenset(names), (ids, classes, types)
