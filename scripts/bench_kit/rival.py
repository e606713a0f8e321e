"""OpenKB and openkbd on the same documents, with the same stand-in for a model."""

import contextlib
import json
import shlex
import subprocess
import urllib.request
from typing import NamedTuple

from bench_kit.bench import wait_for_output

CONCURRENCY = 5


class Import(NamedTuple):
    seconds: float
    prompt_characters: float  # a document


def measure_speed(bench):
    documents = bench.corpus(400)
    with _stand_in(bench, latency=0) as model:
        theirs, ours = _openkb(bench, model, documents), _openkbd(bench, model, documents)
    embedded = bench.run(bench.openkbd(bench.new_path(), "add", documents)).seconds
    bench.judge("times as fast, with the stand-in", theirs.seconds / ours.seconds, at_least=20)
    figure = f"times as fast, with the embedded compiler ({embedded:.2f} s)"
    bench.judge(figure, theirs.seconds / embedded, at_least=50)


def measure_cost(bench):
    documents = bench.corpus(100)
    with _stand_in(bench, latency=0.5) as model:
        theirs, ours = _openkb(bench, model, documents), _openkbd(bench, model, documents)
    with _stand_in(bench, latency=0) as model:
        more = _openkbd(bench, model, bench.corpus(1000))
    bench.judge("times as fast", theirs.seconds / ours.seconds, at_least=10)
    saving = theirs.prompt_characters / ours.prompt_characters
    bench.judge("times fewer prompt characters", saving, at_least=20)
    growth = more.prompt_characters / ours.prompt_characters
    bench.judge("prompt characters a document, 1,000 to 100", growth, at_most=1.2)


@contextlib.contextmanager
def _stand_in(bench, latency):
    with bench.started([*shlex.split(bench.options.stand_in), "--latency", latency]) as server:
        port = wait_for_output(server, r"^(\d+)\n")[1]
        yield f"http://127.0.0.1:{port}"


def _openkbd(bench, model, documents):
    kb, flags = bench.new_path(), ("--model", "openai/stand-in", "--model-concurrency", CONCURRENCY)
    return _timed(bench, "openkbd", model, kb, bench.openkbd(kb, "add", documents, *flags))


def _openkb(bench, model, documents):
    (kb := bench.new_path()).mkdir()
    subprocess.run(
        [bench.options.openkb.absolute(), "init"],
        input=b"\n",
        cwd=kb,
        env=bench.env | _environment(model),
        capture_output=True,
        start_new_session=True,  # or it asks the terminal for a key
        check=True,
    )
    with (kb / ".openkb/config.yaml").open("a") as config:
        config.write(f"concurrency: {CONCURRENCY}\n")
    command = [bench.options.openkb.absolute(), "add", documents]
    return _timed(bench, "OpenKB", model, kb, command, cwd=kb)


def _timed(bench, tool, model, kb, command, **options):
    _ask(f"{model}/reset", data=b"")
    usage = bench.run(command, env=_environment(model), **options)
    stats = _ask(f"{model}/stats")
    count = len(json.loads((kb / ".openkb/hashes.json").read_bytes()))
    pages = sum(len(list(kb.glob(f"wiki/{kind}/*.md"))) for kind in ("concepts", "entities"))
    characters = stats["prompt_chars"] / count
    bench.say(
        f"{tool}: {count:,} documents in {usage.seconds:.2f} s, {pages:,} shared pages, "
        f"{stats['calls']:,} calls, {characters:,.0f} prompt characters a document, "
        f"{usage.peak_mib:.0f} MiB"
    )
    return Import(usage.seconds, characters)


def _environment(model):
    return {
        "OPENAI_BASE_URL": f"{model}/v1",
        "OPENAI_API_BASE": f"{model}/v1",
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # these two keep OpenKB off the network
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }


def _ask(url, data=None):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data) as reply:
        return json.load(reply)
