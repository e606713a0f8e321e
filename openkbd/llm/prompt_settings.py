"""What a knowledge base asks of a model, and how much text fits beside that."""

import hashlib
import re
from importlib import resources

import msgspec
from msgspec import Struct

from openkbd.kb.digest import MODEL_PREFIX, estimate_tokens
from openkbd.kb.layout import Layout, page_file
from openkbd.kb.settings import Settings, is_ollama
from openkbd.text.tokens import BYTES_PER_TOKEN

# Raise it whenever the prompts, or what is made of the replies, change.
VERSION = 3

CONTEXT = 16_384
OLLAMA_CONTEXT = 4096  # it cuts a longer prompt short without a word, unless told otherwise
TASK_TOKENS = 450  # our own words in a prompt, at most
REPLY_TOKENS = 1200
METADATA_BYTES = 600
_MOST_INSTRUCTIONS = 6000  # bytes


class PromptSettings(Struct, frozen=True):
    model: str
    context: int
    language: str
    entity_types: tuple[str, ...]
    instructions: str

    @staticmethod
    def load(model: str, settings: Settings, layout: Layout | None) -> "PromptSettings":
        context = settings.model_context or (OLLAMA_CONTEXT if is_ollama(model) else CONTEXT)
        types = (
            re.sub(r"[^a-z0-9 _-]", "", name.lower()).strip() for name in settings.entity_types
        )
        entity_types = tuple(dict.fromkeys([*filter(None, types), "other"]))
        instructions = _instructions(layout)[: min(_MOST_INSTRUCTIONS, context // 2)]
        text = instructions.decode("utf-8-sig", "ignore").replace("\r\n", "\n").strip()
        return PromptSettings(model, context, settings.language, entity_types, text)

    @property
    def compiler(self) -> str:
        """Digests record it, so that `rebuild` finds those that another prompt made."""
        terms = hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:8]
        return f"{MODEL_PREFIX}{VERSION}/{terms}/{self.model}"

    @property
    def overhead(self) -> int:
        """The tokens of a call, beside its material."""
        metadata = METADATA_BYTES // BYTES_PER_TOKEN
        return TASK_TOKENS + metadata + estimate_tokens(self.instructions) + REPLY_TOKENS

    @property
    def room(self) -> int:
        """The `bulk` of material that fits in one call."""
        return (self.context - self.overhead) * BYTES_PER_TOKEN

    def cost(self, tokens: int) -> int:
        """Estimate what digesting a text of so many tokens takes, replies included."""
        if 4 * tokens <= self.room:
            return tokens + self.overhead
        parts = -(-6 * tokens // self.room)  # cut by structure, they are two thirds full
        return tokens + (parts + 1) * self.overhead + parts * REPLY_TOKENS // 4


def _instructions(layout: Layout | None) -> bytes:
    """The text that `init` wrote is for agents that read the wiki, and says nothing to a writer."""
    try:
        data = layout.path(page_file("AGENTS")).read_bytes() if layout else b""
    except FileNotFoundError:
        return b""
    template = (resources.files("openkbd.kb") / "templates" / "AGENTS.md").read_bytes()
    return data.replace(b"\r\n", b"\n").replace(template.strip(), b"").strip()
