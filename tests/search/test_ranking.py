"""Passing over pages unscored never changes the order."""

import itertools
import random

from openkbd.kb.layout import Layout
from openkbd.search import ranking
from openkbd.search.index.access import consult
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.query import parse
from openkbd.search.scoring import Scorer
from tests.harness import write

WORDS = ("ferry", "harbour", "gull", "rope", "tide", "keel")


def test_the_first_hits_are_those_of_scoring_every_page(kb):
    chance = random.Random(1)
    kb.run("init")

    def page():
        words = chance.choices(
            WORDS, [chance.random() ** 4 for _ in WORDS], k=chance.randint(3, 60)
        )
        return "# Log\n\nThe " + " ".join(words + ["and so on"] * chance.randint(0, 200))

    write(kb.wiki, {f"logs/{n}.md": page() for n in range(3 * ranking.LISTED // 2)})

    def compare(db):
        vocabulary, pages = Vocabulary(db), [n for (n,) in db.execute("SELECT id FROM pages")]
        for text in ("ferry", "ferry gull", "rope tide keel", '"harbour gull"', "kee*"):
            query = parse(vocabulary, text)._replace(as_title=[])
            scores = {n: score for score, n in Scorer(vocabulary, query).scores(pages)}
            first = list(itertools.islice(ranking.ranked(vocabulary, query), 30))
            assert [scores[n] for n in first] == sorted(scores.values(), reverse=True)[:30], text
            assert len(first) == 30

    consult(Layout(kb.root), compare)
