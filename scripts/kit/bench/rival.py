"""Imports with the stand-in for a model: openkbd's, and OpenKB's if it is at hand."""

import json
import subprocess

from .. import stand_in
from ..checks import require
from .bench import timed

CONCURRENCY = 5


def measure_speed(bench):
    if not bench.options.openkb:
        bench.say("not measured, for want of --openkb")
        return
    documents = bench.corpus(bench.size(400, 4))
    theirs, ours = (_import(bench, tool, documents)[0] for tool in ("OpenKB", "openkbd"))
    embedded = timed(bench.new_base().start, "add", documents).seconds
    bench.judge("times as fast, with the stand-in", theirs / ours, at_least=25)
    figure = f"times as fast, with the embedded compiler ({embedded:.2f} s)"
    bench.judge(figure, theirs / embedded, at_least=100)


def measure_cost(bench):
    count, latency = bench.size((100, 0.5), (2, 0))
    seconds, prompt = _import(bench, "openkbd", documents := bench.corpus(count), latency)
    _, more = _import(bench, "openkbd", bench.corpus(10 * count))
    bench.judge("prompt characters a document, at ten times as many", more / prompt, at_most=1.2)
    if bench.options.openkb:
        their_seconds, their_prompt = _import(bench, "OpenKB", documents, latency)
        bench.judge("times as fast", their_seconds / seconds, at_least=10)
        bench.judge("times fewer prompt characters", their_prompt / prompt, at_least=20)


def _import(bench, tool, documents, latency=0):
    """Return the seconds that it took, and the prompt characters for each document."""
    kb = bench.new_base()
    with stand_in.serving(latency) as model:
        if tool == "OpenKB":
            usage = _openkb(bench, kb.root, documents, model.env)
        else:
            flags = ("--model", "openai/stand-in", "--model-concurrency", CONCURRENCY)
            usage = timed(kb.start, "add", documents, *flags, env=model.env)
    count = len(json.loads((kb.root / ".openkb/hashes.json").read_bytes()))
    pages = sum(len(list(kb.wiki.glob(f"{kind}/*.md"))) for kind in ("concepts", "entities"))
    characters = sum(model.prompts) / count
    bench.say(
        f"{tool}: {count:,} documents in {usage.seconds:.2f} s, {pages:,} shared pages, "
        f"{len(model.prompts):,} calls, {characters:,.0f} prompt characters a document, "
        f"{usage.peak_mib:.0f} MiB"
    )
    return usage.seconds, characters


def _openkb(bench, root, documents, env):
    root.mkdir()
    subprocess.run(
        [openkb := bench.options.openkb.absolute(), "init"],
        input=b"\n",
        cwd=root,
        env=bench.processes.env | env,
        capture_output=True,
        start_new_session=True,  # or it asks the terminal for a key
        check=True,
    )
    with (root / ".openkb/config.yaml").open("a") as config:
        config.write(f"concurrency: {CONCURRENCY}\n")
    usage = timed(bench.processes.start, openkb, "add", documents, env=env, cwd=root)
    require("[ERROR]" not in usage.stdout, f"OpenKB failed:\n{usage.stdout[-2000:]}")  # it exits 0
    return usage
