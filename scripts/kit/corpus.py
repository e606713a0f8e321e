"""Generated documents, which are the same in every run."""

import datetime
import random

from tests import samples

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
_FIELDS = ("drainage", "storage", "survey", "welding", "dredging", "pricing", "transport", "repair")
_BODIES = ("Institute", "Council", "Foundation", "Society", "University")
_HEADINGS = ("Aims", "Trials", "Results", "Costs", "Doubts", "Next steps")
_SENTENCES = (
    "The {body} spent {n} weeks on {topic} before it published anything.",
    "Nobody at the {body} expected {topic} to matter as much as the {word}.",
    "With {topic}, the {own} lost {n} tonnes less in one season.",
    "A visitor to the {body} will hear more about the {own} than about {other}.",
    "Of {n} proposals for a new {own}, half were about {topic}.",
    "The {body} now regards {topic} as the cheapest way to support the {word}.",
    "Each {own} needs a {word}, which is kept beside the {another}.",
    "In the wet months the {word} was checked twice, and so was the {own}.",
    "Whether the {own} can replace the {word} is not known.",
)
_WORDS, _SUBJECTS, _OWN_WORDS = 30_000, 20, 12
_MEDIAN_SENTENCES, _SPREAD, _MOST_SENTENCES = 22, 0.75, 600
_PICTURED = 20  # one report in so many


def report(number):
    """Return a document's files, by name."""
    files = {f"report-{number:06}.md": document(number)}
    if number % _PICTURED == 1:
        files[f"figure-{number:06}.png"] = samples.png(number % 256, 64 + number % 199)
    return files


def document(number):
    """Return a note of 2 KB on average, with a log-normal spread.

    Its terms, words, authors and links follow Zipf's law: a few are everywhere, and most are rare.
    It has some words of one subject, which it shares with its nine neighbours.
    """
    chance = random.Random(number)

    def rank(most=10 + 6 * number**0.75):
        return int(most ** chance.random())

    topics = [f"{_word(n)} {_FIELDS[n % len(_FIELDS)]}" for n in (rank(), rank(), rank())]
    bodies = [f"{_word(n + 7).title()} {_BODIES[n % 5]}" for n in (rank(), rank(), rank())]
    subject = 100_000 + _OWN_WORDS * (number // 10 % _SUBJECTS)

    def sentence(position):
        return chance.choice(_SENTENCES if position else _SENTENCES[:1]).format(
            body=chance.choice(bodies),
            topic=topics[position % 3],
            other=topics[(position + 1) % 3],
            own=_word(subject + chance.randrange(_OWN_WORDS)),
            word=_word(200_000 + rank(_WORDS)),
            another=_word(200_000 + rank(_WORDS)),
            n=chance.randrange(2, 900),
        )

    count = min(_MOST_SENTENCES, 3 + int(_MEDIAN_SENTENCES * chance.lognormvariate(0, _SPREAD)))
    sentences, lines = list(map(sentence, range(count))), [f"# Report {number} on {topics[0]}"]
    for section, start in enumerate(range(0, count, 6)):
        lines += [f"## {_HEADINGS[section % 6]}", " ".join(sentences[start : start + 6])]
    if number % _PICTURED == 1:
        lines.append(f"![The site](figure-{number:06}.png)")
    for _ in range(chance.randrange(4) if number else 0):
        name = f"report-{rank(number + 1) - 1:06}"
        lines.append(chance.choice([f"See [[{name}]].", f"It follows [a report]({name}.md)."]))
    if chance.random() < 0.7:
        day = datetime.date(2005, 1, 1) + datetime.timedelta(chance.randrange(7000))
        author = " ".join(_word(first + rank(300)).title() for first in (50_000, 60_000))
        tag = chance.choice(_FIELDS)
        lines.insert(0, f"---\ndate: {day}\nauthor: {author}\ntags: [{tag}]\n---")
    return "\n\n".join(lines) + "\n"


def paragraphs(numbers):
    """Return the prose of some documents, without markup."""
    blocks = (block for number in numbers for block in document(number).split("\n\n"))
    return [block for block in blocks if block[0].isalpha() and "[" not in block]


def _word(number):
    rest, first = divmod(number, len(_SYLLABLES))
    third, second = divmod(rest, len(_SYLLABLES))
    return "".join(_SYLLABLES[n % len(_SYLLABLES)] for n in (first, second + first, third)) + "n"
