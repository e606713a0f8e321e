"""Keys, outages and rate limits. None of them is a document's fault."""

import itertools
import signal
import threading
import time

import pytest

from tests.harness import note, outcomes, tree, wait_for, write, write_notes
from tests.model_server import KEY, MODEL, failure


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (failure(401, f"bad key {KEY}"), "OPENAI_API_KEY"),
        (failure(404), "has no model"),
        (failure(503, f"down, {KEY}"), "unavailable"),
        (failure(429, Retry_After=3000), "pause"),
        (failure(400), "refuses every request"),
    ],
    ids=["key", "model", "outage", "long pause", "refusal"],
)
def test_a_server_that_does_not_work_fails_no_document(kb, docs, model, response, advice):
    kb.configure("model_patience = 0")
    model.respond = lambda call: response
    run = kb.run("add", write_notes(docs, 3), *MODEL, "--json", expect=1)
    assert run.json()["stop_reason"] == "blocked"
    assert set(kb.states().values()) == {"queued"}
    assert advice in run.stderr
    assert KEY not in run.stdout + run.stderr
    model.respond = lambda call: None
    assert kb.json("resume")["counts"]["added"] == 3
    assert "The model says" in kb.page("summaries/note-0000")


def test_an_unreachable_server_is_never_replaced_by_the_embedded_compiler(kb, docs, model):
    kb.configure("model_patience = 0")
    model.server_close()
    assert "cannot reach" in kb.run("add", write_notes(docs, 2), *MODEL, expect=1).stderr
    assert set(kb.states().values()) == {"queued"}


def test_a_rate_limit_pauses_every_call_for_as_long_as_it_asks(kb, docs, model):
    arrivals = []

    def respond(call):
        arrivals.append(time.monotonic())
        return failure(429, Retry_After=1) if len(arrivals) <= 2 else None

    model.respond = respond
    report = kb.json("add", write_notes(docs, 3), *MODEL, "--model-concurrency", 1)
    assert report["counts"]["added"] == 3
    assert min(b - a for a, b in itertools.pairwise(arrivals[:3])) >= 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_request_that_the_server_rejects_fails_alone(kb, docs, model, status):
    kb.configure("model_patience = 0")
    model.respond = lambda call: failure(status, "too long") if "trial 1," in call.prompt else None
    report = kb.json("add", write_notes(docs, 3), *MODEL, expect=1)
    assert list(outcomes(report).values()) == ["added", "failed", "added"]


def test_a_key_comes_from_the_env_file_and_is_stored_nowhere(kb, docs, model, processes):
    del processes.env["OPENAI_API_KEY"]
    write(kb.root, {".env": f'\ufeffLLM_API_KEY="{KEY}"\r\n'})
    kb.run("add", write_notes(docs, 1), *MODEL)
    assert model.calls[0].headers["Authorization"] == f"Bearer {KEY}"
    holders = [path for path, data in tree(kb.root).items() if KEY.encode() in (data or b"")]
    assert holders == [".env"]


def test_ollama_is_reached_at_its_own_variable(kb, docs, model):
    env = {"OLLAMA_API_BASE": model.url.removesuffix("/v1")}
    kb.run("add", write_notes(docs, 1), "--model", "ollama/qwen3:8b", env=env)
    assert (model.calls[0].path, model.calls[0].body["model"]) == (
        "/v1/chat/completions",
        "qwen3:8b",
    )


def test_a_signal_does_not_wait_for_a_call(kb, docs, model):
    release = threading.Event()
    model.respond = lambda call: release.wait(60) and None
    add = kb.start("add", write(docs, {"a.md": note(0)}), *MODEL)
    wait_for(lambda: model.calls)
    add.stop(signal.SIGINT, 130)
    release.set()
    assert kb.states() == {"a.md": "queued"}
    assert not kb.staging()


def test_inspect_asks_the_model_without_a_knowledge_base(docs, model, kb):
    write(docs, {"a.md": note(0)})
    assert kb.json("inspect", docs / "a.md", *MODEL)["summary"].startswith("The model says")
    assert not kb.root.exists()


def test_a_missing_key_is_not_called_a_refused_one(kb, docs, model, processes):
    del processes.env["OPENAI_API_KEY"]
    model.respond = lambda call: failure(401)
    run = kb.run("add", write_notes(docs, 1), *MODEL, expect=1)
    assert "needs a key; set OPENAI_API_KEY" in run.stderr
