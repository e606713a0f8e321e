import pytest

from openkbd.kb.settings import usable_cores
from tests.harness import Base, Processes
from tests.model_server import KEY, ModelServer

pytest_plugins = ["tests.wikis"]


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="start every command in a new interpreter")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, since many tests wait for a daemon."""
    return usable_cores() + 2


@pytest.fixture
def processes(request, tmp_path):
    is_cold = request.config.getoption("cold") or "cold" in request.keywords
    with Processes(tmp_path, is_cold=is_cold) as started:
        yield started


@pytest.fixture
def new_base(tmp_path, processes):
    """Return a function that names a knowledge base that does not exist yet."""
    return lambda name: Base(tmp_path / name, processes)


@pytest.fixture
def kb(new_base):
    return new_base("kb")


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    return folder


@pytest.fixture
def model(processes):
    """A model's server, which every command of the test is pointed at."""
    with ModelServer() as server:
        processes.env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY}
        yield server
