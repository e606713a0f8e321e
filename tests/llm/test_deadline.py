"""A call ends at `model_timeout`, however the server spends the time."""

import importlib.util
import sys

import pytest

from tests.harness import PATIENCE, write_notes
from tests.model_server import KEY, MODEL
from tests.slow_server import BODY, HEADERS, WITH_STUCK_RESOLVER, SlowServer

IMPATIENT = "model_timeout = 2\nmodel_patience = 0\n"


@pytest.mark.parametrize("opening", [HEADERS, BODY], ids=["headers", "body"])
@pytest.mark.parametrize(
    ("provider", "variable"), [("openai", "OPENAI_BASE_URL"), ("deepinfra", "DEEPINFRA_API_BASE")]
)
def test_an_answer_that_trickles_is_cut_off(kb, docs, opening, provider, variable):
    if provider != "openai" and importlib.util.find_spec("litellm") is None:
        pytest.skip("the litellm extra is not installed")
    kb.configure(IMPATIENT)
    with SlowServer(opening) as server:
        env = {variable: f"http://{server.address}/v1", "LLM_API_KEY": KEY}
        adding = kb.start("add", write_notes(docs, 1), "--model", f"{provider}/stand-in", env=env)
        assert server.hung_up.wait(PATIENCE)
        assert adding.popen.poll() is None  # it closed the connection, and is trying again
        assert "no answer within 2 s" in adding.wait(1).stderr
    assert kb.states() == {"note-0000.md": "queued"}


def test_a_resolver_that_never_answers_delays_neither_the_call_nor_the_exit(kb, docs):
    kb.configure(IMPATIENT)
    arguments = ("--kb-dir", kb.root, "add", write_notes(docs, 1), *MODEL)
    env = {"OPENAI_BASE_URL": "http://model.invalid/v1", "no_proxy": "*"}
    adding = kb.processes.start(sys.executable, "-c", WITH_STUCK_RESOLVER, *arguments, env=env)
    assert "no answer within 2 s" in adding.wait(1).stderr
