"""Seeded folders of documents, and surveys, made for the evaluation."""

import itertools
import random
import re
import string

from openkbd.prepare.survey import MAX_HEADINGS, MAX_WORDS, OrderingFacts

_SENTENCE = re.compile(r"[A-Z][^.!?<>#|\[\]]{30,300}[.!?]")


def sentences_of(texts):
    return [" ".join(found.split()) for text in texts for found in _SENTENCE.findall(text)]


def write_batch(folder, sentences, sizes):
    """Write a document of each size, in path order, from runs of five consecutive sentences."""
    chance = random.Random(0)
    folder.mkdir()
    for number, size in enumerate(sizes):
        paragraphs = [f"# Note {number}"]
        while size > 0:
            start = chance.randrange(len(sentences))
            paragraphs.append(" ".join(sentences[start : start + 5]))
            size -= len(paragraphs[-1])
        (folder / f"note-{number:05d}.md").write_text("\n\n".join(paragraphs) + "\n")
    return folder


def scramble(paths, folder, seed):
    """Copy the files under random names, with their links following. Return the new paths."""
    chance = random.Random(seed)
    stems = {path.stem: "".join(chance.choices(string.ascii_lowercase, k=10)) for path in paths}
    link = re.compile(rb"(?<=[(/ \"])([\w-]+)(?=\.(?:md|html)\b)")
    folder.mkdir()

    def rename(match):
        return stems.get(match[0].decode(), match[0].decode()).encode()

    copies = [folder / (stems[path.stem] + path.suffix) for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        data = path.read_bytes()
        copy.write_bytes(link.sub(rename, data) if path.suffix in (".md", ".html") else data)
    return copies


def surveys(count, vocabulary, skew):
    """Yield paths with surveys of full size. With a skew of 1, words follow Zipf's law."""
    chance = random.Random(0)
    words = [f"word{number}" for number in range(vocabulary)]
    odds = list(itertools.accumulate(rank**-skew for rank in range(1, vocabulary + 1)))
    for number in range(count):
        drawn = list(dict.fromkeys(chance.choices(words, cum_weights=odds, k=40)))
        yield (
            b"/docs/chapter-%d.md" % number,
            OrderingFacts(
                title=f"On {drawn[0]}",
                headings=tuple(f"About {word}" for word in drawn[:MAX_HEADINGS]),
                links=tuple(f"chapter-{chance.randrange(count)}.md" for _ in range(10)),
                timestamp=None,
                embedding={word: chance.uniform(50, 900) for word in drawn[:MAX_WORDS]},
                entities=(),
                terms=tuple(drawn),
            ),
        )
