from random import Random

import openkbd
from openkbd.catalog.snapshot import scratch_catalog
from openkbd.kb.stored import Content, Published
from openkbd.prepare.profile import text_sketch
from tests.harness import note, write


def words(seed, count):
    return " ".join(f"w{n}" for n in Random(seed).choices(range(5000), k=count))


def test_versions_point_to_each_other_and_are_one_source(kb, docs):
    plan, page = f"{note(1, 'tidal power')}\n```\n{words(0, 400)}\n```\n", "concepts/tidal-power"
    write(docs, {"plan-v9.md": plan, "plan-v10.md": plan.replace("by half", "by a third")})
    (base := openkbd.open(kb.root, create=True)).add(docs)
    assert "## Near-copies\n\n- [[summaries/plan-v10|" in kb.page("summaries/plan-v9")
    assert "## Near-copies\n\n- [[summaries/plan-v9|" in kb.page("summaries/plan-v10")
    assert not kb.has(page)

    base.add(write(docs, {"study.md": note(2, "tidal power")}))
    assert sorted(base.show(page)["mentions"]) == ["plan-v10", "plan-v9", "study"]
    assert "plan-v10" in kb.page(page)
    assert "plan-v9" not in kb.page(page)
    assert "tidal power]], in 2 documents" in kb.page("overview")
    kb.assert_sound()

    base.remove("plan-v10")
    assert "Near-copies" not in kb.page("summaries/plan-v9")
    assert "plan-v9" in kb.page(page)
    kb.assert_sound()


def test_near_copies_do_not_depend_on_history_and_a_change_touches_few():
    def published(name, seed):
        sketch = text_sketch(f"{words(seed % 2, 300)} {words(seed, 10)}")
        return Published(name, b"", b"", None, Content("", 0, b"", sketch=sketch))

    random, catalog, held = Random(0), scratch_catalog(), {}
    for seed in range(2, 150):
        name = str(random.randrange(80))
        held[name] = published(name, seed) if random.random() < 0.8 else None
        assert len(catalog.near_copies.update({name: held[name]})) < 25
    (fresh := scratch_catalog()).near_copies.update(held)
    assert fresh.checksum("near_copies") == catalog.checksum("near_copies")
    assert len(catalog.near_copies.distinct([name for name in held if held[name]])) == 2
