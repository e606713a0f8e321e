"""Models behind LiteLLM."""

import importlib.util
import sys

import pytest

from tests.harness import write, write_notes
from tests.model_server import KEY, failure
from tests.needs import need

MODEL = ("--model", "deepinfra/stand-in")


@pytest.fixture
def litellm():
    need(importlib.util.find_spec("litellm"), "the litellm extra is not installed")


@pytest.fixture
def provider(model, processes):
    processes.env |= {"DEEPINFRA_API_BASE": model.url, "DEEPINFRA_API_KEY": KEY}
    return model


def test_without_the_extra_it_says_what_to_install(kb, docs, provider):
    without = "import sys; sys.modules['litellm'] = None; from openkbd.cli import main; main()"
    arguments = ("--kb-dir", kb.root, "add", write_notes(docs, 1), *MODEL)
    assert (
        "[litellm]" in kb.processes.start(sys.executable, "-c", without, *arguments).wait(1).stderr
    )
    assert kb.states() == {"note-0000.md": "queued"}


@pytest.mark.usefixtures("litellm")
def test_it_writes_the_wiki_with_a_key_from_the_env_file(kb, docs, provider, processes):
    del processes.env["DEEPINFRA_API_KEY"]
    write(kb.root, {".env": f"DEEPINFRA_API_KEY={KEY}\n"})
    assert kb.json("add", write_notes(docs, 1), *MODEL)["counts"]["added"] == 1
    assert "The model says" in kb.page("summaries/note-0000")
    assert provider.calls[0].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.usefixtures("litellm")
def test_each_blockage_is_named_for_what_it_is(kb, docs, provider):
    def error(*arguments, **options):
        return kb.run("add", docs, *arguments, expect=1, **options).stderr

    write_notes(docs, 1)
    typo = error("--model", "typo/big", env={"TYPO_API_BASE": provider.url})
    assert "there is no provider typo" in typo
    provider.respond = lambda call: failure(429, Retry_After=3000)
    assert "pause of 3000 s" in error(*MODEL)
    provider.server_close()
    assert "cannot reach the model" in error(*MODEL)
    assert kb.states() == {"note-0000.md": "queued"}
