"""Two-KB documents whose terms follow Zipf's law: a few are everywhere, and most are rare."""

import random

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


def document(number):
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


def _word(number):
    rest, first = divmod(number, len(_SYLLABLES))
    third, second = divmod(rest, len(_SYLLABLES))
    return "".join(_SYLLABLES[n % len(_SYLLABLES)] for n in (first, second + first, third)) + "n"
