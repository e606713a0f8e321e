import contextlib

import pytest

from tests.crawl.sites import Site


@pytest.fixture
def new_site():
    with contextlib.ExitStack() as sites:
        yield lambda: sites.enter_context(Site())


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def new_base(new_base):
    def unhurried(name):
        (kb := new_base(name)).configure("crawl_delay = 0\n")
        return kb

    return unhurried
