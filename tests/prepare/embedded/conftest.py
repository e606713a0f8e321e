import pytest

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded import compile_digest


@pytest.fixture
def digest():
    return lambda markdown: compile_digest(Converted(markdown))


@pytest.fixture
def pages(digest):
    """The terms of a text that count towards pages, by name."""

    def terms(markdown):
        result = digest(markdown)
        return {t.name: t for t in result.concepts + result.entities if not t.incidental}

    return terms
