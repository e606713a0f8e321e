"""The embedded compiler: a document's digest from its own words, with no model or network."""

from openkbd.prepare.embedded.compiler import compile_digest
from openkbd.prepare.embedded.mentions import with_mentions

__all__ = ["compile_digest", "with_mentions"]
