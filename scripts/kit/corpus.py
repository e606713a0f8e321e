"""Generated documents, which are the same in every run."""

import json
import random

from tests import samples

_WORDS = "the harbour café sold fresh bread to every crew that came in before dawn and after"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
_FIELDS = ("drainage", "storage", "survey", "welding", "dredging", "pricing", "transport", "repair")
_BODIES = ("Institute", "Council", "Foundation", "Society", "University")
_HEADINGS = ("Aims", "Trials", "Results", "Next steps")
_SENTENCES = (
    "The {body} spent {n} weeks on {topic} before it published anything.",
    "Nobody at the {body} expected {topic} to matter as much as {other}.",
    "With {topic}, the {body} cut its losses by {n} tonnes in one season.",
    "A visitor to the {body} will hear more about {topic} than about {other}.",
    "Of {n} proposals that the {body} received, half were about {topic}.",
    "The {body} now regards {topic} as the cheapest way to support {other}.",
)
FORMATS = {  # each makes a file of some paragraphs
    "notes.md": lambda texts: "\n\n".join(texts).encode(),
    "one-line.txt": lambda texts: " ".join(texts).encode(),
    "cp1252.txt": lambda texts: "\r\n".join(texts).encode("cp1252"),
    "manual.rst": lambda texts: "\n\n".join(texts).encode(),
    "table.csv": lambda texts: "\n".join(map(",".join, _rows(texts))).encode(),
    "one-line.json": lambda texts: json.dumps([{"text": text} for text in texts]).encode(),
    "one-line.html": lambda texts: "".join(f"<p>{text}</p>" for text in texts).encode(),
    "report.docx": samples.docx,
    "sheet.xlsx": lambda texts: samples.xlsx({"Data": _rows(texts)}),
    "book.pdf": lambda texts: samples.text_pdf(
        ["\n\n".join(texts[start : start + 6]) for start in range(0, len(texts), 6)]
    ),
}


def document(number):
    """Return 2 KB whose terms follow Zipf's law: a few are everywhere, and most are rare."""
    chance = random.Random(number)

    def rank():
        return int((10 + 6 * number**0.75) ** chance.random())

    topics = [f"{_word(n)} {_FIELDS[n % len(_FIELDS)]}" for n in (rank(), rank(), rank())]
    bodies = [f"{_word(n + 7).title()} {_BODIES[n % 5]}" for n in (rank(), rank(), rank())]
    lines = [f"# Report {number} on {topics[0]}"]
    for heading in _HEADINGS:
        sentences = (
            sentence.format(
                body=chance.choice(bodies),
                topic=topics[position % 3],
                other=topics[(position + 1) % 3],
                n=chance.randrange(2, 900),
            )
            for position, sentence in enumerate(chance.sample(_SENTENCES, len(_SENTENCES)))
        )
        lines += [f"## {heading}", " ".join(sentences)]
    return "\n\n".join(lines) + "\n"


def on_subject(number, subjects):
    """Return a `document` with some of its subject's own nouns. Without them, none form groups."""
    first = 100_000 + 12 * (number % subjects)
    nouns = map(_word, random.Random(number).choices(range(first, first + 12), k=50))
    return f"{document(number)}\nIt lists the {', the '.join(nouns)}.\n"


def office_files(count):
    """Yield the suffix and bytes of PDF, Word and Excel files, of 1, 2, 3... documents each."""
    for number in range(count):
        name = ("book.pdf", "report.docx", "sheet.xlsx")[number % 3]
        reports = (document(number * count + n) for n in range(number + 1))
        texts = [text.lstrip("# ") for report in reports for text in report.strip().split("\n\n")]
        yield name[name.index(".") :], FORMATS[name](texts)


def prose(size):
    """Return paragraphs of about 500 bytes, with accents."""
    pick = random.Random(0).choices
    stock = [" ".join(pick(_WORDS.split(), k=95)).capitalize() + "." for _ in range(1000)]
    return pick(stock, k=int(size / 500))


def _rows(texts):
    return ([str(n), text[:60], text[60:250], text[250:]] for n, text in enumerate(texts))


def _word(number):
    rest, first = divmod(number, len(_SYLLABLES))
    third, second = divmod(rest, len(_SYLLABLES))
    return "".join(_SYLLABLES[n % len(_SYLLABLES)] for n in (first, second + first, third)) + "n"
