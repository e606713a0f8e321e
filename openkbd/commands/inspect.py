"""Digesting files for a person to look at, with no owner and no change to any wiki."""

import functools
from collections.abc import Callable
from typing import Any

from openkbd.kb.digest import Digest
from openkbd.kb.layout import Layout
from openkbd.kb.settings import load_settings
from openkbd.llm.digest import compile_digest
from openkbd.llm.model import Model
from openkbd.prepare.document import inspect


def inspector(layout: Layout | None, **flags: Any) -> Callable[[str], Digest]:
    """A knowledge base lends its settings, its keys and its cache of replies."""
    settings = load_settings(layout, **flags)
    if not (settings.model and settings.has_model):
        return inspect
    model = Model(settings.model, settings, layout)
    compiler = functools.partial(compile_digest, model, pay=lambda tokens: None)
    return functools.partial(inspect, compiler=compiler)
