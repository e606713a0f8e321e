"""Settings: a flag, else `openkbd.toml`, else the one default given here."""

import os
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from openkbd.errors import UsageError, describe
from openkbd.kb import layout
from openkbd.kb.digest import EMBEDDED
from openkbd.kb.records import Order, RunOptions, Style

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    jobs: Annotated[int, Meta(ge=1, le=1024)] = msgspec.field(default_factory=usable_cores)
    timeout: Seconds = RunOptions().timeout
    memory_limit_mb: Annotated[int, Meta(ge=64)] = 4096
    order: Order = RunOptions().order

    min_sources: Count = Style().min_sources
    aliases: dict[str, str] = {}
    blocked_terms: tuple[str, ...] = ()

    on_delete: Literal["keep", "remove"] = "keep"
    settle: Annotated[float, Meta(ge=0, le=1e6)] = 0.2
    poll: Seconds | None = None
    rescan: Seconds | None = None

    def style(self) -> Style:
        return Style(self.min_sources, self.aliases, self.blocked_terms)

    def run_options(self) -> RunOptions:
        return RunOptions(timeout=self.timeout, compiler=EMBEDDED)


def load_settings(kb: layout.Layout, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    stored = _read_file(kb)
    _check(stored, str(kb.path(layout.SETTINGS)))
    given = {name: value for name, value in flags.items() if value is not None}
    return _check(stored | given, None)


def _read_file(kb: layout.Layout) -> dict[str, Any]:
    import tomllib

    path = kb.path(layout.SETTINGS)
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
