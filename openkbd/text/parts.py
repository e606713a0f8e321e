"""Cutting a long text into parts, without holding all of it."""

from collections.abc import Callable, Iterable, Iterator


def parts(
    chunks: Iterable[str], most: int, cut: Callable[[str, int], str] | None = None
) -> Iterator[str]:
    """Each has at most `most` characters, and ends with a paragraph or sentence if it can.

    `cut` gives the beginning of a text that fits `most` by some other measure.
    """

    def room(text: str, start: int) -> int:
        return max(1, len(cut(text[start : start + most], most))) if cut else most

    text = ""
    for chunk in chunks:
        text, start = text + chunk, 0
        while len(text) - start > (size := room(text, start)):
            from semantic_text_splitter import TextSplitter

            # It sees only the second half, or it would leave a heading alone above a long table.
            middle, splitter = start + size // 2, TextSplitter(size - size // 2, trim=False)
            end = middle + len(splitter.chunks(text[middle : start + size + 1])[0])
            yield text[start:end]
            start = end
        text = text[start:]
    yield text
