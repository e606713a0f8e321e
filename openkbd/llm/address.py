"""From a model's name to where it is served, and the key that it takes."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

from openkbd.errors import Blocked, describe
from openkbd.kb.settings import OLLAMA


class _Provider(NamedTuple):
    url: str
    url_variables: tuple[str, ...]
    key_variable: str


_OLLAMA = _Provider("http://localhost:11434/v1", ("OLLAMA_API_BASE",), "OLLAMA_API_KEY")
_VLLM = _Provider("http://localhost:8000/v1", ("HOSTED_VLLM_API_BASE",), "HOSTED_VLLM_API_KEY")
# These speak OpenAI's protocol. The names of the variables are LiteLLM's, as in OpenKB.
_PROVIDERS = {
    "openai": _Provider(
        "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "OPENAI_API_KEY"
    ),
    "openrouter": _Provider(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_BASE",), "OPENROUTER_API_KEY"
    ),
    "llamacpp": _Provider("http://localhost:8080/v1", ("LLAMACPP_API_BASE",), "LLAMACPP_API_KEY"),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
    "vllm": _VLLM,
    "hosted_vllm": _VLLM,
}
_LOCAL = (*OLLAMA, "llamacpp", "vllm", "hosted_vllm", "lm_studio", "llamafile")
_ANY_KEY = "LLM_API_KEY"
_SHORTEST_SECRET = 8  # a shorter key, such as "none", is a word that local servers ask for


class Address(Struct, frozen=True):
    model: str  # as its server knows it
    url: str | None
    key: str | None
    key_variable: str
    provider: str
    needs_litellm: bool = False

    def __repr__(self) -> str:
        return f"Address({self.model!r})"

    @property
    def server(self) -> str:
        """A URL may hold a password, so messages show only this much of it."""
        return urlsplit(self.url).netloc.rpartition("@")[2] if self.url else self.model

    @property
    def is_local(self) -> bool:
        """It is a kind of server that people run themselves."""
        return self.provider in _LOCAL

    def scrub(self, text: str) -> str:
        key = self.key or ""
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def resolve(name: str, env_file: Path | None) -> Address:
    """The environment wins over the knowledge base's `.env`."""
    variables = _read(env_file) | {k: v.strip() for k, v in os.environ.items() if v.strip()}
    prefix, _, model = name.partition("/") if "/" in name else ("openai", "", name)
    provider = _PROVIDERS.get(prefix)
    key_variable = provider.key_variable if provider else f"{prefix.upper()}_API_KEY"
    key = variables.get(key_variable) or variables.get(_ANY_KEY)
    if key and not (key.isascii() and key.isprintable()):
        raise Blocked(f"the key for {name} holds a character that no key has; paste it again")
    if provider is None:
        names = (f"{prefix.upper()}_API_BASE", f"{prefix.upper()}_BASE_URL")
        url = next(filter(None, map(variables.get, names)), None)
        return Address(name, url, key, key_variable, prefix, needs_litellm=True)

    named = next(filter(variables.__contains__, provider.url_variables), None)
    url = variables[named].rstrip("/") if named else provider.url
    if not url.startswith(("http://", "https://")):
        raise Blocked(f"{named} must start with http:// or https://; correct it")
    if provider is _OLLAMA:
        url = url.removesuffix("/v1") + "/v1"
    if key is None and named is None and url.startswith("https:"):
        raise Blocked(f"{name} needs a key; set {key_variable} here or in the base's .env")
    return Address(model, url, key, key_variable, prefix)


def _read(env_file: Path | None) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        values = dotenv_values(env_file, encoding="utf-8-sig") if env_file else {}
    except OSError as error:
        raise Blocked(f"cannot read {env_file}: {describe(error)}; fix that first") from None
    except UnicodeDecodeError:
        raise Blocked(f"{env_file} is not UTF-8; save it again in that encoding") from None
    return {name: value.strip() for name, value in values.items() if value}
