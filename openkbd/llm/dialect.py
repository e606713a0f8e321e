"""The forms in which a server may take a request. Servers agree on little beyond the prompt."""

from typing import Any, NamedTuple

from openkbd.kb.settings import OLLAMA
from openkbd.llm.address import Address
from openkbd.llm.transport import Request

# Left alone, Ollama's /v1 samples at 1.0 whatever the model prefers, and thinks in a small window.
_SAMPLING = {"temperature": 0.3, "top_p": 0.9}
_NO_THINKING = {"reasoning_effort": "none"}
_BOUNDS = {
    "maxLength": "at most {} characters",
    "minItems": "at least {} of them",
    "maxItems": "at most {} of them",
    "minimum": "{} or more",
    "maximum": "{} or less",
}


class Dialect(NamedTuple):
    # A local server enforces a schema's bounds, which keeps a small model from running on.
    # Anthropic and Azure refuse a schema that has any.
    has_bounds: bool
    cap_name: str = "max_tokens"
    extras: dict[str, Any] = {}

    def body(self, request: Request, cap: int | None) -> Request:
        body = request | self.extras | ({self.cap_name: cap} if cap else {})
        if not self.has_bounds:
            wanted = request["response_format"]["json_schema"]
            wanted = wanted | {"schema": _bounds_in_words(wanted["schema"])}
            body["response_format"] = request["response_format"] | {"json_schema": wanted}
        return body


def dialects(address: Address) -> list[Dialect]:
    """The likeliest comes first."""
    if address.provider in OLLAMA:
        return [Dialect(True, extras=_SAMPLING | _NO_THINKING), Dialect(True, extras=_SAMPLING)]
    if address.is_local:
        return [Dialect(True)]
    if address.provider != "openai":
        return [Dialect(False)]
    # Anything may answer at OPENAI_BASE_URL. OpenAI's newer models refuse `max_tokens`, and some
    # other servers ignore its successor.
    newer = [Dialect(has_bounds, "max_completion_tokens") for has_bounds in (True, False)]
    if address.server == "api.openai.com":
        return newer
    return [Dialect(True), Dialect(False), newer[1]]


def _bounds_in_words(schema: dict[str, Any]) -> dict[str, Any]:
    plain = {key: value for key, value in schema.items() if key not in _BOUNDS}
    if words := [text.format(schema[key]) for key, text in _BOUNDS.items() if key in schema]:
        plain["description"] = ", ".join(words)
    if "items" in schema:
        plain["items"] = _bounds_in_words(schema["items"])
    if "properties" in schema:
        plain["properties"] = {k: _bounds_in_words(v) for k, v in schema["properties"].items()}
    return plain
