"""Finding a page by what a link calls it."""

import posixpath

from openkbd.kb.names import name_candidates
from openkbd.kb.wiki_files import WikiFiles
from openkbd.text.terms import slug


def find_page(wiki_files: WikiFiles, target: str, origin: str = "") -> str | None:
    """People's notes link by bare names, which are tried as documents and then as terms."""
    if wiki_files.has(target):
        return target
    guesses = [beside(origin, target)]
    if "/" not in target:
        name, term = next(name_candidates(f"{target}.md".encode())), slug(target)
        guesses += [f"sources/{name}", f"concepts/{term}", f"entities/{term}"]
    return next(filter(wiki_files.has, guesses), None)


def beside(origin: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), relative))
