"""Reading style sheets: their rules, and the addresses in them."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]

Specificity = tuple[int, int, int]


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


@functools.lru_cache(4)  # the chapters of a book share theirs
def rules(sheet: str) -> tuple[Rule, ...]:
    return tuple(_rules(tinycss2.parse_stylesheet(sheet, skip_comments=True), False))


def is_conditional(media: str) -> bool:
    return media.strip().lower() not in ("", "all", "screen", "only screen")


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
            for tokens in _selectors(rule.prelude):
                yield Rule(tinycss2.serialize(tokens).strip(), *_weigh(tokens), values, conditional)
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer"):
            depends = rule.lower_at_keyword != "layer" and is_conditional(
                tinycss2.serialize(rule.prelude)
            )
            inner = tinycss2.parse_rule_list(rule.content or (), skip_comments=True)
            yield from _rules(inner, conditional or depends)


def _selectors(prelude: list[Any]) -> list[list[Any]]:
    selectors: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            selectors.append([])
        else:
            selectors[-1].append(token)
    return selectors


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
