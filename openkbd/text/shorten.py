"""Shortening text."""


def shorten(text: str, limit: int = 200) -> str:
    """Cut to `limit` characters, between words where it can, and leave no code span open."""
    if len(text) <= limit:
        return text
    start = text[: limit - 1]
    if " " in start[limit // 2 :]:
        start = start.rpartition(" ")[0]
    if start.count("`") % 2:
        start = "".join(start.rsplit("`", 1))
    return start.rstrip(" ,;:") + "…"
