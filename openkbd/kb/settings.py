"""Settings: a flag, else `openkbd.toml`, else OpenKB's config, else the one default given here."""

import os
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from openkbd import defaults
from openkbd.errors import UsageError, describe
from openkbd.kb.digest import EMBEDDED, NO_MODEL
from openkbd.kb.layout import OPENKB_CONFIG, SETTINGS, Layout
from openkbd.kb.records import RENDERER_VERSION, CrawlOptions, Order, PageSettings, RunOptions
from openkbd.kb.urls import typed_host

Count = Annotated[int, Meta(ge=1, le=2**62)]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Template = Annotated[str, Meta(pattern=r"^https?://[^/\s{]+/\S*\{id\}\S*$")]

ENTITY_TYPES = ("person", "organization", "place", "product", "work", "event", "other")
SETTLE_SECONDS = 0.2
MODEL_SETTLE_SECONDS = 2.0  # each version that is taken costs a call
OLLAMA = ("ollama", "ollama_chat")  # the prefixes of its models' names
# On these, calls queue or share one processor, so that several at once would all time out.
_ONE_AT_A_TIME = tuple(f"{prefix}/" for prefix in (*OLLAMA, "llamacpp"))

_CLUSTER_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")

# The keys of OpenKB's config.yaml that stand in for ours. Its model is never one of them.
_FROM_OPENKB = {
    "language": "language",
    "entity_types": "entity_types",
    "concurrency": "model_concurrency",
    "timeout": "model_timeout",
}


def is_ollama(model: str | None) -> bool:
    return (model or "").startswith(tuple(f"{prefix}/" for prefix in OLLAMA))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    jobs: Annotated[int, Meta(ge=1, le=1024)] = msgspec.field(default_factory=usable_cores)
    timeout: Seconds = RunOptions().timeout
    memory_limit_mb: Annotated[int, Meta(ge=64, le=2**40)] = 4096
    order: Order = RunOptions().order
    ocr_pictures: bool = RunOptions().ocr_pictures
    cluster: str | None = None
    cluster_patience: Seconds = 15.0

    model: Annotated[str, Meta(pattern=r"^[!-~]{1,200}\Z")] | None = None
    model_concurrency: Annotated[int, Meta(ge=1, le=256)] = RunOptions().model_concurrency
    model_context: Annotated[int, Meta(ge=4096, le=2**40)] | None = None
    model_timeout: Seconds = 300.0
    model_patience: Annotated[float, Meta(ge=0, le=1e6)] = 60.0
    daily_token_budget: Count | None = None
    language: Annotated[str, Meta(min_length=1, max_length=60)] = "en"
    entity_types: Annotated[
        tuple[Annotated[str, Meta(max_length=30)], ...], Meta(max_length=30)
    ] = ENTITY_TYPES

    embeddings: Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{1,1000}\Z")] | None = None

    min_sources: Count = PageSettings().min_sources
    aliases: dict[str, str] = {}
    blocked_terms: tuple[str, ...] = ()

    on_delete: Literal["keep", "remove"] = "keep"
    settle: Annotated[float, Meta(ge=0, le=1e6)] = SETTLE_SECONDS
    poll: Seconds | None = None
    rescan: Seconds | None = None

    max_depth: Annotated[int, Meta(ge=0, le=2**62)] = defaults.MAX_DEPTH
    min_demand: Count = defaults.MIN_DEMAND
    max_docs: Count = defaults.MAX_DOCS  # of a crawl
    per_host_cap: Count = defaults.PER_HOST_CAP
    crawl_delay: Annotated[float, Meta(ge=0, le=3600)] = 0.5
    crawl_timeout: Seconds = 60.0
    crawl_max_mb: Annotated[int, Meta(ge=1, le=500)] = 100
    doi_url: Template = "https://doi.org/{id}"
    arxiv_url: Template = "https://arxiv.org/pdf/{id}"
    rfc_url: Template = "https://www.rfc-editor.org/rfc/rfc{id}.txt"

    def __post_init__(self) -> None:
        if self.cluster and not _CLUSTER_ADDRESS.fullmatch(self.cluster):
            raise UsageError(
                f"{self.cluster} is no cluster address; write it as tcp://HOST:PORT or tls://HOST:PORT"
            )

    def templates(self) -> dict[str, str]:
        return {"doi": self.doi_url, "arxiv": self.arxiv_url, "rfc": self.rfc_url}

    def crawl_options(self, allow_hosts: Iterable[str], *, retry: bool) -> CrawlOptions:
        hosts = tuple(map(typed_host, allow_hosts))
        return CrawlOptions(self.max_depth, self.min_demand, self.per_host_cap, hosts, retry)

    def style(self) -> PageSettings:
        return PageSettings(self.min_sources, self.aliases, self.blocked_terms, RENDERER_VERSION)

    def run_options(self) -> RunOptions:
        return RunOptions(
            timeout=self.timeout,
            compiler=self.model if self.model and self.has_model else EMBEDDED,
            model=self.model,
            model_concurrency=self.model_concurrency,
            ocr_pictures=self.ocr_pictures,
        )

    @property
    def has_model(self) -> bool:
        return self.model not in (None, NO_MODEL)


def load_settings(layout: Layout | None, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    if layout is None:
        return _check(_usual_with(_check(given, None)) | given, None)
    try:
        _check(stored := _read_file(layout), str(layout.path(SETTINGS)))
    except UsageError:
        if layout.good_settings is None:
            raise
        stored = layout.good_settings
    if not (settings := _check(stored | given, None)).has_model:
        return settings
    config = read_openkb_config(layout)
    adopted = {ours: config[key] for key, ours in _FROM_OPENKB.items() if config.get(key)}
    _check(adopted, str(layout.path(OPENKB_CONFIG)))
    return _check(_usual_with(settings) | adopted | stored | given, None)


def _usual_with(settings: Settings) -> dict[str, Any]:
    """Return the defaults that depend on the model."""
    usual = {"settle": MODEL_SETTLE_SECONDS} if settings.has_model else {}
    if (settings.model or "").startswith(_ONE_AT_A_TIME):
        usual["model_concurrency"] = 1
    return usual


def keep_settings(layout: Layout) -> None:
    """Have them stay in force for this process, should the file go bad. Raise if it is bad now."""
    _check(stored := _read_file(layout), str(layout.path(SETTINGS)))
    layout.good_settings = stored


def read_openkb_config(layout: Layout) -> dict[str, Any]:
    import yaml

    path = layout.path(OPENKB_CONFIG)
    try:
        config = yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"cannot read {path}: {describe(error)}") from None
    except yaml.YAMLError as error:
        problem = " ".join(str(error).split())
        raise UsageError(f"{path} is not valid YAML: {problem}; correct it") from None
    return config if isinstance(config, dict) else {}


def _read_file(layout: Layout) -> dict[str, Any]:
    import tomllib

    path = layout.path(SETTINGS)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"cannot read {path}: {describe(error)}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8; save it again in that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}; correct it") from None
    return {name.replace("-", "_"): value for name, value in table.items()}


def _check(values: dict[str, Any], file: str | None) -> Settings:
    if unknown := [name for name in values if name not in Settings.__struct_fields__]:
        import difflib

        close = difflib.get_close_matches(unknown[0], Settings.__struct_fields__, n=1)
        advice = f"did you mean `{close[0]}`?" if close else "remove it"
        raise UsageError(f"there is no setting `{unknown[0]}`, named in {file}; {advice}")
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        name, problem = name.rstrip("`"), problem[:1].lower() + problem[1:]
        where = f"`{name}` in {file}" if file else f"--{name.replace('_', '-')}"
        raise UsageError(f"bad value for {where} ({problem}); correct it") from None
