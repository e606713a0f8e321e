"""A command's result as JSON: the same for the command line, Python and MCP."""

from typing import Any

import msgspec


def as_json(result: object) -> Any:
    """Return dicts, lists and scalars. A file name that is not UTF-8 keeps its surrogates."""
    return _with_lists(msgspec.to_builtins(result))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [*map(_with_lists, value)] if isinstance(value, list | tuple) else value
