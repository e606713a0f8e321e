"""Each mock behaves as its server's documentation or source says."""

import json
import re
import threading

import pytest

from openkbd.kb.layout import Layout
from openkbd.kb.settings import load_settings
from tests.harness import note, write, write_notes
from tests.model_server import KEY, MODEL, completion, failure

BOUNDS = re.compile('"(?:maxLength|maxItems|minItems|minimum|maximum)"')
PAIR = {"a.md": note(0), "b.md": note(12)}


@pytest.fixture
def model(model, processes):
    processes.env |= {"OLLAMA_API_BASE": model.url, "OPENROUTER_API_BASE": model.url}
    processes.env |= {"OPENROUTER_API_KEY": KEY}
    return model


def has_bounds(call):
    return bool(BOUNDS.search(json.dumps(call.body["response_format"])))


def test_the_defaults_suit_ollama(kb, docs, model):
    busy, queued = threading.Lock(), []

    def ollama(call):
        if not busy.acquire(blocking=False):
            return queued.append(call)
        threading.Event().wait(0.01)
        busy.release()
        thinks = call.body.get("reasoning_effort") != "none"
        return completion("", "length") if thinks else None

    model.respond = ollama
    rows = "".join(f"{n * 7919},{n * 104729},{n / 7:.6f}\n" for n in range(300))
    write(docs, PAIR | {"table.csv": f"a,b,c\n{rows}", "greek.md": "Η θάλασσα ανεβαίνει. " * 300})
    assert kb.json("add", docs, "--model", "ollama/qwen3")["counts"]["added"] == 4
    assert not queued
    assert max(call.tokens for call in model.calls) <= 4096 - 1200
    assert all(call.body["temperature"] < 1 and has_bounds(call) for call in model.calls)


@pytest.mark.parametrize(("name", "calls"), [("ollama", 1), ("llamacpp", 1), ("vllm", 5)])
def test_a_server_that_queues_gets_one_call_at_a_time(tmp_path, name, calls):
    layout, model = Layout(tmp_path), f"{name}/x"
    assert load_settings(layout, model=model).model_concurrency == calls
    assert load_settings(None, model=model).model_concurrency == calls
    assert load_settings(layout, model=model, model_concurrency=3).model_concurrency == 3


def test_thoughts_are_dropped_even_if_only_their_end_is_marked(kb, docs, model):
    forms = {"0": "{Hm} so.\n</think>\n\n%s", "1": "<think>Hm</think>```json\n%s```", "2": "%s"}

    def think(call):
        reply = json.dumps(call.answer() | {"description": "It quotes </think> too."})
        return completion(forms[re.search(r"trial (\d)", call.material)[1]] % reply)

    model.respond = think
    assert kb.json("add", write_notes(docs, 3), *MODEL)["counts"]["added"] == 3


@pytest.mark.parametrize(("name", "refusals"), [("openrouter/anthropic/x", 0), ("openai/x", 2)])
def test_anthropic_and_azure_get_schemas_without_bounds(kb, docs, model, name, refusals):
    def strict(call):
        is_azure = name == "openai/x"
        if has_bounds(call) or (is_azure and "max_tokens" in call.body):
            return failure(400, "Invalid request")
        return None

    model.respond = strict
    flags = ("--model", name, "--model-concurrency", 1, "--token-budget", 10**6)
    assert kb.json("add", write(docs, PAIR), *flags)["overviews"]["written"] == 2
    assert len(model.calls) == 4 + refusals
    assert model.digests()[-1].fields["title"]["description"] == "at most 120 characters"
    kb.run("rebuild", "--model", name)  # neither the form nor the cap is part of a cached request
    assert len(model.calls) == 4 + refusals


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ({"error": {"code": 429, "message": "Slow down"}}, "status 429: Slow down"),
        ({"error": {"code": 402, "message": "Pay up"}}, "out of credit"),
        ({"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}, "unavailable"),
    ],
    ids=["rate", "credit", "outage"],
)
def test_an_error_inside_a_200_blocks_the_run(kb, docs, model, body, advice):
    kb.configure("model_patience = 0")
    model.respond = lambda call: (200, {}, body)
    run = kb.run("add", write_notes(docs, 1), "--model", "openrouter/x/y", expect=1)
    assert advice in run.stderr
    assert set(kb.states().values()) == {"queued"}


def reasoner(model, thoughts):
    """It reasons at length, as far as it is let. Return the list of what it has billed."""
    bills = []

    def respond(call):
        used = min(thoughts, call.body.get("max_tokens", thoughts))
        bills.append(call.tokens + used)
        reply = {"statements": []} if "statements" in call.fields else call.answer()
        return completion(reply, "stop" if used == thoughts else "length", (call.tokens, used))

    model.respond = respond
    return bills


def test_a_budget_holds_against_long_reasoning(kb, docs, model):
    bills = reasoner(model, 9000)
    report = kb.json("add", write_notes(docs, 6), *MODEL, "--token-budget", 25_000)
    assert report["stop_reason"] == "token_budget"
    assert 20_000 < report["tokens"] == sum(bills) <= 25_000
    assert set(kb.states().values()) <= {"committed", "queued"}
    assert kb.json("resume", "--token-budget", 10**6)["stop_reason"] == "drained"


def test_calls_that_time_out_count_against_a_budget(kb, docs, model):
    model.respond = lambda call: failure(408, "Your request timed out")
    report = kb.json("add", write_notes(docs, 1), *MODEL, "--token-budget", 25_000)
    assert report["stop_reason"] == "token_budget"
    assert len(model.calls) > 1
    assert sum(call.tokens + call.body["max_tokens"] for call in model.calls) <= 25_000
    assert set(kb.states().values()) == {"queued"}


def test_an_answer_keeps_to_its_budget(kb, docs, model):
    kb.run("add", write_notes(docs, 1))
    bills = reasoner(model, 5000)
    run = kb.run("ask", "What fell by half?", *MODEL, "--token-budget", 3000, expect=None)
    assert "more than --token-budget leaves" in run.stderr
    assert 0 < sum(bills) <= 3000
