"""Hits and answers as a terminal shows them."""

import os
import shutil
import textwrap
from typing import TYPE_CHECKING

import click

from openkbd.cli.output import printable, short_path
from openkbd.text.shorten import shorten

if TYPE_CHECKING:
    from openkbd.commands.ask import Answered, Passage
    from openkbd.search.find import Hit

_WIDEST = 100
_IN_FULL = 3  # passages; of the others, only the start is shown unless they are cited


def hit_text(hit: "Hit", wiki: str) -> str:
    pieces = (
        click.style(printable(text), fg="yellow", bold=True) if is_match else printable(text)
        for text, is_match in hit.pieces()
    )
    below = ("".join(pieces), _original(hit))
    return f"{_title(hit, wiki)}\n" + "".join(f"  {line}\n" for line in below if line)


def answer_text(result: "Answered", wiki: str) -> str:
    cited = result.answer.citations if result.answer else []
    if result.answer:
        marks = "".join(f"[{index + 1}]" for index in cited)
        parts = [click.style(_wrapped(f"{result.answer.text} {marks}"), bold=True)]
    else:
        nearest = " These passages come nearest." if result.passages else ""
        parts = [f"The documents do not seem to answer that.{nearest}"]
    for index, passage in enumerate(result.passages):
        is_whole = index in cited or (result.answer and index < _IN_FULL)
        text = _wrapped(passage.text if is_whole else shorten(passage.text), "    ")
        parts.append(f"[{index + 1}] {_title(passage, wiki)}\n    {_original(passage)}\n{text}")
    return "\n\n".join(parts) + "\n"


def _title(found: "Hit | Passage", wiki: str) -> str:
    page = click.style(printable(f"{wiki}/{found.page}"), dim=True)
    return f"{click.style(printable(found.title), bold=True)}  {page}"


def _original(found: "Hit | Passage") -> str:
    path = found.path and short_path(found.path, os.getcwd())
    label = ", ".join(filter(None, (path, found.place())))
    return label and click.style(printable(label), dim=True)


def _wrapped(text: str, indent: str = "") -> str:
    width = max(20, min(_WIDEST, shutil.get_terminal_size().columns))
    lines = textwrap.wrap(printable(" ".join(text.split())), width - len(indent))
    return "\n".join(indent + line for line in lines)
