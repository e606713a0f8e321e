from scripts.kit.order.batches import scramble
from scripts.kit.order.measures import Wiki, kendall_tau
from scripts.kit.order.trial import BASELINE, _blocked, _peak_staging, run_trial
from tests.harness import write, write_notes


def test_agreement():
    assert [kendall_tau(order, "abc") for order in ("abc", "cba", "bac")] == [1, -1, 1 / 3]


def test_blocked_time_and_staging_follow_from_the_events():
    seen = {
        "prepared": [("b", 1, 10), ("c", 2, 20), ("a", 4, 5), ("d", 7, 30)],
        "commits": [(["a", "b", "c"], 5, 6), (["d"], 8, 9)],
    }
    assert _blocked(seen, collects=False) == 3
    assert _peak_staging(seen) == 35


def test_scrambled_copies_still_link_to_each_other(docs, tmp_path):
    write(docs, {"one.md": "See [one more](two.html#top).", "two.md": "The end."})
    one, two = scramble([docs / "one.md", docs / "two.md"], tmp_path / "copy", seed=0)
    assert one.read_text() == f"See [one more]({two.stem}.html#top)."
    assert two.stem != "two"


def test_the_baseline_holds_everything_back_and_builds_the_same_wiki(docs, tmp_path):
    write_notes(docs, 12)
    kb = tmp_path / "kb"
    streamed, collected = (run_trial(kb, docs, mode, 1, ()) for mode in ("path", BASELINE))
    assert streamed.blocked == 0 < collected.blocked
    assert streamed.wiki_hash == collected.wiki_hash
    wiki = Wiki(kb / "wiki", collected.names)
    assert wiki.touched(collected.names)[-1] == len(list(kb.glob("wiki/concepts/*"))) > 0
