"""The embedded compiler: a document's digest from its own words, with no model or network."""

from openkbd.prepare.embedded.compiler import compile_digest

__all__ = ["compile_digest"]
